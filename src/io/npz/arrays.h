/* The arrays in an .npz file that a sparse matrix can have. */
#ifndef IO_NPZ_ARRAYS_H
#define IO_NPZ_ARRAYS_H

#include "io/npz/npy.h"
#include "io/stream/seekable.h"

typedef enum {
    NPZ_FORMAT,
    NPZ_SHAPE,
    NPZ_DATA,
    NPZ_INDICES,
    NPZ_INDPTR,
    NPZ_ROW,
    NPZ_COL,
    NPZ_COORDS,
    NPZ_OFFSETS,
    NPZ_COMPRESSED_AXES,
    NPZ_FILL_VALUE,
    NPZ_SOURCES,
    NPZ_TARGETS,
    NPZ_VERTEX_COUNT,
    NPZ_SOURCE_COUNT,
    NPZ_TARGET_COUNT,
    NPZ_ARRAYS
} npz_name;

extern const char *const npz_names[NPZ_ARRAYS];

typedef struct {
    int64_t member; /* its place in the archive, from 1; 0 if it is absent */
    int64_t offset; /* in the file, if it is not compressed and can be read from there; else 0 */
    uint32_t crc;   /* if it has an offset */
    npy_header header;
} npz_array;

typedef struct {
    const seekable_file *zip;
    npz_array arrays[NPZ_ARRAYS];
    bool is_adjacency; /* The arrays' names have a graph data set's prefix, as in adj_data. */
    char listing[256]; /* the names of its first members, whatever they are */
} npz_file;

/* Reads each array's header, and checks it against the sizes of the member and of the file. */
spb_status npz_open(const seekable_file *zip, npz_file *file, spb_error *error);

typedef struct {
    npz_name name;
    decode_target to; /* with room for all of the array's numbers */
} npz_load;

/* Reads the arrays, on all threads, and verifies their check sums. */
spb_status npz_load_all(const npz_file *file, const npz_load *loads, int count, spb_error *error);

#endif
