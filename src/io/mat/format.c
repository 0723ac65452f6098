#include "io/file_format.h"
#include "io/mat/mat.h"

/* The header ends with a version of 0x0100 or 0x0200, and "MI", both in the file's byte order. */
typedef struct {
    int version; /* It is 1 up to MATLAB 7, 2 for 7.3, which is HDF5, and 0 without a header. */
    bool is_big_endian;
} mat_header;

static mat_header header_of(span head) {
    if (span_length(head) < MAT_HEADER_BYTES)
        return (mat_header){0};
    const char *end = head.start + MAT_HEADER_BYTES - 4;
    bool is_big_endian = memcmp(end + 1, "\0MI", 3) == 0;
    int version = is_big_endian                                  ? end[0]
                  : end[0] == 0 && memcmp(end + 2, "IM", 2) == 0 ? end[1]
                                                                 : 0;
    return (mat_header){.version = version == 1 || version == 2 ? version : 0,
                        .is_big_endian = is_big_endian};
}

static bool has_header(span head) {
    return SPAN_HAS_MAGIC(head, "MATLAB 5.0 MAT-file") ||
           SPAN_HAS_MAGIC(head, "MATLAB 7.3 MAT-file") ||
           (header_of(head).version && !span_contains((span){head.start, head.start + 4}, '\0'));
}

static spb_status read_mat(reading *job) {
    span head = source_head(job->bytes);
    mat_header header = header_of(head);
    if (!header.version && has_header(head))
        return REFUSE(&job->why, 0, "its MATLAB header is incomplete: " FETCH_AGAIN);
    if (!header.version)
        return REFUSE(&job->why, 0,
                      "it has no header of MATLAB 5 or later. If it is of MATLAB version 4, load "
                      "it and save it again with save -v7; otherwise name its format with --from");
#ifdef SPB_HAVE_MATIO
    RETURN_IF_FAILED(mat_require(&job->why.error));
    spb_status status;
    seekable_file file;
    int64_t variable_count = 0;
    /* HDF5 resolves the path that it is given. */
    TRY(seekable_open(job->bytes, header.version == 2, &file, &job->why.error));
    if (header.version == 1)
        TRY(mat_verify(&file, header.is_big_endian, &variable_count, &job->why.error));
    TRY(header.version == 1 ? mat_read_variable(file.path, variable_count, job)
                            : mat_read_hdf5(&file, job));
done:
    seekable_close(&file);
    return status;
#else
    return FAIL(&job->why.error, SPB_UNAVAILABLE,
                "this is a MATLAB file, and this build has no libmatio: write the matrix as .npz "
                "or .mtx, or install libmatio-dev and run make");
#endif
}

const file_format mat_format = {
    .name = "mat",
    .title = "a MATLAB file",
    .endings = (const char *const[]){".mat", NULL},
    .heeds = HEEDS_VARIABLE,
    .has_signature = has_header,
    .read = read_mat,
};
