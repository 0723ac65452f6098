/*
 * Chunks of rows of like length, as kernels/cpu/spmv/chunks.h lays them out. Memory bandwidth is
 * the limit, and chunks take 2 bytes or fewer for most columns, where CSR takes 4. A chunk also
 * shares one loop, and its one unpredictable branch, among eight short rows.
 */
#include "base/error.h"
#include "kernels/cpu/spmv/chunks.h"
#include "kernels/cpu/spmv/threads/driver.h"
#include "kernels/cpu/spmv/threads/prefetch_list.h"

/* The next unread bytes of a submatrix's two arrays. */
typedef struct {
    const uint8_t *columns;
    const void *values;
} cursor;

#define LOOP "kernels/cpu/spmv/tuned_loop.h"
#include "kernels/cpu/common/each_isa.h"

static spb_status build(submatrix *sub, spb_error *error) {
    RETURN_IF_FAILED(chunks_build(sub, error));
    return prefetch_list_build(sub, error);
}

const spmv_method cpu_tuned_method = {
    .build = build, .find_origins = chunks_find_origins, .loops = ISA_TABLE(multiply)};
