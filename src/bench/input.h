/* From a MATRIX argument to CSR on the host. */
#ifndef BENCH_INPUT_H
#define BENCH_INPUT_H

#include "base/observer.h"
#include "bench/settings.h"

typedef struct {
    const char *name;
    bool was_read;
    spb_matrix csr;             /* f64 or c128; the caller frees it with matrix_free */
    spb_matrix b;               /* SpGEMM: B, unless that is A itself */
    double parse_us, to_csr_us; /* the first is the time to generate, if it was generated */
    double upload_us;           /* of the COO arrays, if the GPU converted them */
} input;

/* The platform must be open if the settings convert on the GPU. */
spb_status input_load(const char *name, const settings *wanted, const observer *watcher,
                      input *loaded, spb_error *error);

/* The same from a program's own CSR on the host, of any type. */
spb_status input_copy(const char *name, const spb_matrix *given, const settings *wanted,
                      input *loaded, spb_error *error);

/* Adds the B that the settings ask for. The caller frees it, also after a failure. */
spb_status input_load_b(input *loaded, const settings *wanted, const observer *watcher,
                        spb_error *error);

static inline const spb_matrix *input_b(const input *loaded) {
    return loaded->b.offsets ? &loaded->b : &loaded->csr;
}

#endif
