/* This is all that `spbench info` says of a matrix, as text or as JSON. */
#ifndef REPORT_INFO_INFO_H
#define REPORT_INFO_INFO_H

#include "bench/settings.h"
#include "matrix/diagnosis/diagnosis.h"
#include "report/paragraph.h"

enum { MOST_SUGGESTIONS = 4 };

typedef struct {
    spb_type type;
    spb_format format;
    int64_t block;      /* This is BSR's block or SELL's slice, and otherwise 0. */
    double bytes, fill; /* `fill` is NaN if the matrix has no entries. */
    bool is_auto_block;
} format_size;

typedef struct {
    const char *reason;
    short_text options;
} suggestion;

/* It starts as zeros. The caller frees `sizes` and `command`, even after a failure. */
typedef struct {
    const char *name, *assumed;
    diagnosis findings;
    format_size *sizes; /* The sizes in one type are neighbours. */
    char *command;      /* This shell command loads the matrix. A suggestion adds its options. */
    suggestion advice[MOST_SUGGESTIONS];
    int size_count, advice_count;
} matrix_info;

/* Lists what the matrix would take in each format, for the settings' types, slices and blocks. */
spb_status list_format_sizes(matrix_info *info, const spb_matrix *csr, const settings *options,
                             spb_error *error);

/* Turns the findings into the commands that are worth trying, the most promising first. */
spb_status advise(matrix_info *info, const char *program, const load_options *loading,
                  spb_error *error);

/* Draws a small picture, in ASCII, of where a host CSR matrix has its entries. */
void print_pattern(FILE *out, const spb_matrix *csr);

void print_info_text(FILE *out, const matrix_info *info);
spb_status print_info_json(FILE *out, const matrix_info *info, spb_error *error);

#endif
