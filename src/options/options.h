/* The option table, which drives parsing, --help, the manual page and completion. */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "base/text.h"
#include "bench/settings.h"

#include <stddef.h>

typedef enum {
    COMMAND_RUN,
    COMMAND_INFO,
    COMMAND_CONVERT,
    COMMAND_SWEEP,
    COMMAND_COMPARE,
    COMMAND_CHECK,
    COMMAND_LIST,
    /* The library's functions that take options. */
    CALL_READ,
    CALL_WRAP,
    CALL_PREPARE,
    CALL_RUN
} command_kind;
typedef enum { OUTPUT_TABLE, OUTPUT_CSV, OUTPUT_JSON, OUTPUT_JUNIT } output_kind;

typedef struct {
    command_kind command;
    char **operands;
    int operand_count;
    int trailing_count; /* how many of the operands came after "--" */
    struct {
        const char *results, *shard;
        double timeout;
        bool retry, dies_with_parent;
    } sweep;
    struct {
        double threshold, drift, cpu_drift, mean;
        bool strict;
    } compare;
    const char *save_permutation;
    settings wanted;
    int output;
    bool help, version;
} invocation;

typedef struct option_row {
    const char *name;
    const char *placeholder; /* NULL for a flag */
    const char *preset;      /* parsed before the command line is, if not NULL */
    const char *help;
    unsigned commands; /* SPB_BIT of each command that takes it */
    size_t offset;     /* in an invocation */
    spb_status (*parse)(const struct option_row *option, const char *text, void *target,
                        spb_error *error);
    const char *const *choices;
    int64_t least, most;
} option_row;

/* Up to COMMAND_LIST, then NULL. */
extern const char *const command_names[];

/* Ends with an empty row. */
extern const option_row option_table[];

/* --name or --name=PLACEHOLDER */
short_text option_usage(const option_row *option);

/* Moves the operands to the front of `argv`, which `parsed` then points into. */
spb_status parse_arguments(int argc, char **argv, invocation *parsed, spb_error *error);

/* For a library call. `words` is NULL or ends with NULL, and `parsed` then points into them. */
spb_status parse_options(const char *const *words, command_kind call, invocation *parsed,
                         spb_error *error);

#endif
