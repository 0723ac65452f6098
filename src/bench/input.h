/* From a MATRIX argument to CSR on the host. */
#ifndef BENCH_INPUT_H
#define BENCH_INPUT_H

#include "base/observer.h"
#include "bench/settings.h"
#include "io/load.h"

typedef struct {
    const char *name;
    const char *reader; /* NULL unless it was read */
    char assumed[LONGEST_ASSUMPTION];
    spb_matrix csr;             /* f64 or c128, for matrix_free */
    double parse_us, to_csr_us; /* For a generated matrix, the first is the time to generate it. */
    double upload_us;           /* of the COO arrays, if the GPU converted them */
} input;

/* The platform must be open if the settings convert on the GPU. */
spb_status input_load(const char *name, const settings *options, const observer *watcher,
                      input *self, spb_error *error);

/* Does the same with a program's own CSR on the host, of any type. */
spb_status input_copy(const char *name, const spb_matrix *users_csr, const settings *options,
                      input *self, spb_error *error);

#endif
