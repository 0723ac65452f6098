/* scipy.sparse.save_npz writes a zip archive of NumPy arrays. */
#ifndef IO_NPZ_NPZ_H
#define IO_NPZ_NPZ_H

#include "io/file_format.h"
#include "io/npz/npy.h"
#include "io/stream/seekable.h"

/* These are the arrays that a sparse matrix can have. */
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
    int64_t member; /* Members count from 1, and 0 means that the array is absent. */
    int64_t offset; /* It is 0 unless the array can be read straight from the file. */
    uint32_t crc;   /* It is known only for an array that has an offset. */
    npy_header header;
} npz_array;

typedef struct {
    const seekable_file *zip;
    npz_array arrays[NPZ_ARRAYS];
    bool is_adjacency; /* The arrays' names have a graph data set's prefix, as in adj_data. */
    char listing[256]; /* It names the first members, for messages. */
} npz_file;

/* Reads each array's header, and checks it against the sizes of the member and of the file. */
spb_status npz_open(const seekable_file *zip, npz_file *file, spb_error *error);

typedef struct {
    npz_name name;
    decode_target target; /* It needs room for all of the array's numbers. */
} npz_load;

/* Reads the arrays, on all threads, and verifies their check sums. */
spb_status npz_load_all(const npz_file *file, const npz_load *loads, int count, spb_error *error);

spb_status npz_read(reading *job);

/* Tells whether the bytes are a sound .npz file that was never meant as a sparse matrix. */
bool npz_holds_other_arrays(byte_source *bytes);

/* Writes uncompressed CSR, which is read back with no sort and no second copy. */
spb_status npz_write(output *file, const spb_matrix *csr, spb_error *error);

#endif
