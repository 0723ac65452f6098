/* The option table drives parsing, --help, the manual page and completion. */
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
    COMMAND_HELP,
    /* The rest are the library's functions that take options. */
    CALL_READ,
    CALL_WRAP,
    CALL_PREPARE,
    CALL_SPGEMM,
    CALL_SPSV,
    CALL_GAUSS_SEIDEL,
    CALL_RUN,
    CALL_RUN_ON_ARRAYS
} command_kind;
typedef enum { OUTPUT_TABLE, OUTPUT_CSV, OUTPUT_JSON, OUTPUT_JUNIT, OUTPUT_MARKDOWN } output_kind;

typedef struct {
    command_kind command;
    char **operands;
    int operand_count;
    int trailing_count; /* So many of the operands came after "--". */
    struct {
        const char *results, *shard;
        double timeout;
        bool retry, dies_with_parent, shares_process;
    } sweep;
    struct {
        double threshold, drift, cpu_drift, mean;
        number_list metrics;
        bool strict;
        const char *failure, *old, *new;
    } compare;
    name_list fields;
    const char *save_permutation;
    settings options;
    int output;
    bool help, version;
} invocation;

typedef struct option_row {
    const char *heading; /* The first row of each section of the help has one. */
    const char *name;
    const char *placeholder;   /* A flag has none. */
    const char *default_value; /* Any default is parsed before the command line. */
    const char *help;          /* It is in sentences, of which the last lacks its full stop. */
    const char *brief;         /* Only the options in the overview have this line. */
    unsigned commands;         /* Each command that takes the option has its SPB_BIT set. */
    size_t offset;             /* The value goes to this offset in an `invocation`. */
    spb_status (*parse)(const struct option_row *option, const char *text, void *target,
                        spb_error *error);
    const char *const *choices;
    int64_t least, most;
} option_row;

/* The names go up to COMMAND_HELP, and end with NULL. Only the help takes "run" as a name. */
extern const char *const command_names[];

/* The table ends with an empty row. */
extern const option_row option_table[];

/* Returns "--name" or "--name=PLACEHOLDER". */
short_text option_usage(const option_row *option);

/* Moves the operands to the front of `argv`, which `request` then points into. */
spb_status parse_arguments(int argc, char **argv, invocation *request, spb_error *error);

/* Parses a library call's `words`, which are NULL or end with NULL. `request` points into them. */
spb_status parse_options(const char *const *words, command_kind call, invocation *request,
                         spb_error *error);

#endif
