/* From a MATRIX argument to CSR on the host. */
#ifndef BENCH_INPUT_H
#define BENCH_INPUT_H

#include "base/observer.h"
#include "bench/settings.h"

typedef struct {
    const char *name;
    bool was_read;
    spb_matrix csr;             /* f64 or c128 */
    spb_matrix b;               /* SpGEMM: B, unless that is A itself */
    spb_matrix x, y;            /* those that come from files */
    double parse_us, to_csr_us; /* the first is the time to generate, if it was generated */
    double upload_us;           /* of the COO arrays, if the GPU converted them */
} input;

/* The platform must be open if the settings convert on the GPU. */
spb_status input_load(const char *name, const settings *wanted, const observer *watcher,
                      input *loaded, spb_error *error);

/* The same from a program's own CSR on the host, of any type. */
spb_status input_copy(const char *name, const spb_matrix *given, const settings *wanted,
                      input *loaded, spb_error *error);

/* Adds the B, or the x and y, that the settings ask for. A pipe can be read only once. */
spb_status input_load_operands(input *loaded, const settings *wanted, const observer *watcher,
                               spb_error *error);

/* Needed also after a failure to add operands. */
void input_free(input *loaded);

static inline const spb_matrix *input_b(const input *loaded) {
    return loaded->b.offsets ? &loaded->b : &loaded->csr;
}

#endif
