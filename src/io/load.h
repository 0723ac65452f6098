/* Turns a MATRIX argument (a path, "-", ss: or gen:) into a matrix on the host. */
#ifndef IO_LOAD_H
#define IO_LOAD_H

#include "base/observer.h"
#include "io/load_options.h"
#include "spbench.h"

enum { LONGEST_ASSUMPTION = 160 };

typedef struct {
    /*
     * The values are f64 or c128, and the indices as narrow as can be. The matrix is either COO in
     * any order, or CSR that is sorted and free of duplicates.
     */
    spb_matrix matrix;
    const char *reader; /* It is "fast", "mmio" or a format's name, or NULL if generated. */
    char assumed[LONGEST_ASSUMPTION]; /* It says how any open point was settled. */
    double load_us;                   /* The time to read or generate leaves out tiling. */
} loaded_matrix;

/* A failure's message starts with the name, and leaves no arrays. */
spb_status load_matrix(const char *name, const load_options *options, const observer *watcher,
                       loaded_matrix *loaded, spb_error *error);

/* Works as load_matrix does, but the result is always CSR, assembled on the host. */
spb_status load_csr(const char *name, const load_options *options, const observer *watcher,
                    loaded_matrix *loaded, spb_error *error);

/* Applies `tile` to a matrix like that of a loaded_matrix. A failure leaves no arrays. */
spb_status load_tile(spb_matrix *matrix, const load_options *options, spb_error *error);

#endif
