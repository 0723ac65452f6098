/*
 * PETSc's MatView writes these to a binary viewer, big-endian: a class id, the rows, columns and
 * entries, each row's length, the columns and the values. Other objects may follow. The width of an
 * integer shows in the class id. The file records neither the type of its values nor whether it
 * holds only the upper triangle of a symmetric matrix.
 */
#ifndef IO_PETSC_PETSC_H
#define IO_PETSC_PETSC_H

#include "io/binary/decode.h"
#include "io/file_format.h"
#include "io/stream/seekable.h"

enum {
    FIRST_CLASS = 1211211,
    VECTOR_CLASS = 1211214,
    MATRIX_CLASS = 1211216,
    LAST_CLASS = 1211230
};
enum { CLASS, ROWS, COLS, ENTRIES, HEADER_INTEGERS };

typedef struct {
    seekable_file file;
    number_type integer;
    int64_t header[HEADER_INTEGERS];
    int64_t values_at;
} petsc_file;

/* A real value has one part, and a complex value has two. */
typedef struct {
    number_type part;
    int parts;
} petsc_scalar;

/* Returns -1 if the file ends before the integer. */
int64_t petsc_integer_at(const petsc_file *input, int64_t offset);

/* Follows --petsc-scalar. Without that option, it refuses values that fit several types. */
spb_status petsc_choose_scalar(const petsc_file *input, reading *job, petsc_scalar *scalar);

/* Checks the CSR arrays, and follows --petsc-storage. Without it, an upper triangle is refused. */
spb_status petsc_apply_storage(spb_matrix *matrix, storage_choice storage, spb_error *error);

/* Writes doubles and the narrowest integers, which is what PETSc's default build reads. */
spb_status petsc_write(output *file, const spb_matrix *csr, spb_error *error);

#endif
