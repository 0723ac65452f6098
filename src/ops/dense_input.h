/* x and y, from "random", "ones", "zeros" or a file. */
#ifndef OPS_DENSE_INPUT_H
#define OPS_DENSE_INPUT_H

#include "base/observer.h"
#include "matrix/formats/dense.h"

bool vector_is_random(const char *source);
bool vector_is_file(const char *source);

/* Whether it is sure to have no zeros. */
bool vector_is_dense(const char *source);

/* Reads a file, dense or sparse, and leaves `csr` empty for the other sources. */
spb_status vector_read(const char *source, const observer *watcher, spb_matrix *csr,
                       spb_error *error);

/* SPB_BAD_INPUT if a file has another size. A single column may also come as a row. */
spb_status vector_check(const char *source, const spb_matrix *read, int64_t rows, int64_t cols,
                        spb_error *error);

/* On the host, for free(). A column is the same in any layout, and whatever follows it. */
spb_status vector_make(const char *source, const spb_matrix *read, dense_shape shape,
                       uint64_t random_key, void **vector, spb_error *error);

#endif
