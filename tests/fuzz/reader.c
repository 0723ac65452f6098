/*
 * libFuzzer target for the format that $FUZZ_FORMAT names; "auto" covers signatures and archives.
 * Besides crashes, it looks for input whose outcome depends on the size of the chunks or on its
 * being a stream, for entries outside the matrix, and for CSR out of order.
 */
#include "base/random.h"
#include "io/file_format.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/matrix.h"
#include "support/read_outcome.h"

#include <assert.h>
#include <stdlib.h>

enum { MOST_ROWS = 1 << 16, LARGEST_SMALL_CHUNK = 23 };

static load_options options;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    const char *name = getenv("FUZZ_FORMAT");
    spb_error error;
    spb_status status = text_to_choice(name ? name : "auto", from_names, &options.from, &error);
    assert(status == SPB_OK);
    return 0;
}

static void check_csr(const spb_matrix *csr) {
    assert(matrix_offset(csr, 0) == 0 && matrix_offset(csr, csr->rows) == csr->nnz);
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t at = matrix_offset(csr, row), last = -1; at < matrix_offset(csr, row + 1);
             at++) {
            assert(matrix_col(csr, at) > last && matrix_col(csr, at) < csr->cols);
            last = matrix_col(csr, at);
        }
}

static void check_coo(const spb_matrix *coo) {
    for (int64_t at = 0; at < coo->nnz; at++) {
        assert(matrix_row(coo, at) >= 0 && matrix_row(coo, at) < coo->rows);
        assert(matrix_col(coo, at) >= 0 && matrix_col(coo, at) < coo->cols);
    }
    if (coo->rows > MOST_ROWS)
        return;
    spb_matrix csr;
    spb_error error;
    spb_status status = coo_to_csr(coo, &csr, &error);
    assert(status == SPB_OK);
    check_csr(&csr);
    matrix_free(&csr);
}

static size_t little_endian(const uint8_t *bytes, int size) {
    size_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

/* Nearly every change to a zip's stored member would otherwise end at its check sum. */
static void mend_zip_sums(uint8_t *bytes, size_t size) {
    enum { ENTRY_SUM = 16, ENTRY_SIZE = 20, ENTRY_OFFSET = 42, ENTRY_BYTES = 46 };
    enum { MEMBER_SUM = 14, MEMBER_NAME_LENGTH = 26, MEMBER_EXTRA_LENGTH = 28, MEMBER_BYTES = 30 };
    for (uint8_t *entry = bytes; entry + ENTRY_BYTES <= bytes + size; entry++) {
        size_t member = little_endian(entry + ENTRY_OFFSET, 4),
               length = little_endian(entry + ENTRY_SIZE, 4);
        if (memcmp(entry, "PK\1\2\x14\3\x14\0\0\0\0", 11) != 0 || member + MEMBER_BYTES > size)
            continue;
        size_t data = member + MEMBER_BYTES +
                      little_endian(bytes + member + MEMBER_NAME_LENGTH, 2) +
                      little_endian(bytes + member + MEMBER_EXTRA_LENGTH, 2);
        uLong sum = data + length <= size ? crc32_z(0, bytes + data, length) : 0;
        for (int i = 0; i < 4; i++)
            entry[ENTRY_SUM + i] = bytes[member + MEMBER_SUM + i] = (uint8_t)(sum >> 8 * i);
    }
}

static void check_other_ways(const read_outcome *whole, const uint8_t *bytes, size_t size) {
    load_options small = options;
    small.chunk_bytes = 1 + (int64_t)(size % LARGEST_SMALL_CHUNK);
    read_outcome pieces = outcome_of_file(bytes, size, small);
    read_outcome stream = outcome_of_pipe(bytes, size, small);
    assert(outcomes_agree(whole, &pieces));
    /* A stream has no size that would show a huge count to be false. */
    assert(stream.status == SPB_NO_MEMORY || outcomes_agree(whole, &stream));
    matrix_free(&pieces.matrix);
    matrix_free(&stream.matrix);
}

/* The input's size picks the options, so that a saved input fails again. */
static void choose_edge_options(size_t size) {
    static const char *const columns[] = {"2,1", "source,target,weight", "1,2,cost", "1,3,2"};
    uint64_t bits = random_bits(0, size);
    options.undirected = bits % 4 == 0;
    options.rectangular = (bits >> 2) % 4 == 0;
    options.renumber = (bits >> 4) % 4 == 0;
    options.base = (bits >> 6) % 4 == 0 ? BASE_1 : BASE_AUTO;
    options.columns = (bits >> 8) % 4 == 0 ? columns[(bits >> 10) % 4] : NULL;
    options.first_line = (bits >> 12) % 4 == 0 ? (int)(bits >> 14) & 3 : FIRST_LINE_AUTO;
}

int LLVMFuzzerTestOneInput(const uint8_t *given, size_t size) {
    const file_format *format = format_of_options(&options);
    uint8_t *bytes = memcpy(malloc(size + 1), given, size);
    if (format == &npz_format)
        mend_zip_sums(bytes, size);
    if (format == &edges_format)
        choose_edge_options(size);
    options.storage = format == &petsc_format && size % 8 == 1 ? STORAGE_SYMMETRIC : STORAGE_AUTO;
    options.scalar = format == &petsc_format && size % 4 ? (int)(size / 8 % 6) : SCALAR_AUTO;
    read_outcome whole = outcome_of_file(bytes, size, options);
    if (format == &mtx_format || format == &edges_format) /* those that are parsed in chunks */
        check_other_ways(&whole, bytes, size);
    if (whole.status == SPB_OK)
        (whole.matrix.format == SPB_CSR ? check_csr : check_coo)(&whole.matrix);
    matrix_free(&whole.matrix);
    free(bytes);
    return 0;
}
