#include "kernels/common/gustavson.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "matrix/matrix.h"
#include "matrix/product.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNKS_PER_THREAD = 64, LONGEST_CHUNK = 256 };

typedef struct {
    const gustavson_method *method;
    int threads;
    row_scratch *scratch;
    int64_t *lengths;
    spb_matrix c;
} gustavson;

spb_status gustavson_prepare(const gustavson_method *method, int threads,
                             const spb_problem *problem, spb_plan *plan, spb_error *error) {
    const spb_matrix *c = problem->c;
    int64_t words = ceil_div(c->cols, 64);
    int64_t sum_bytes = c->cols * max64((int64_t)type_size(c->type), (int64_t)index_size(c->index));
    gustavson *state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    plan->workspace = threads * (sum_bytes + 2 * words * 8) + (c->rows + 1) * 8;
    RETURN_IF_FAILED(memory_require((double)plan->workspace, "the workspace", error));
    RETURN_IF_FAILED(ALLOC_ZEROED(state->scratch, threads, error));
    state->method = method;
    state->threads = threads;
    state->c = *c;
    for (row_scratch *scratch = state->scratch; scratch < state->scratch + threads; scratch++) {
        scratch->sums = memory_zeroed(sum_bytes, 1, error);
        if (!scratch->sums)
            return SPB_NO_MEMORY;
        RETURN_IF_FAILED(ALLOC_ZEROED(scratch->marks, words, error));
        RETURN_IF_FAILED(ALLOC(scratch->list, words + 1, error));
    }
    return ALLOC(state->lengths, c->rows + 1, error);
}

/* Rows differ widely in cost, so in each pass a thread takes the next free chunk of them. */
typedef struct {
    const spb_problem *problem;
    const gustavson *state;
    row_filler *fill; /* The first pass has none, and only counts. */
    _Atomic int64_t next_row;
} row_pass;

static void take_chunks(const void *context, int part, int parts) {
    row_pass *pass = (row_pass *)context;
    const gustavson *state = pass->state;
    const spb_matrix *a = pass->problem->a;
    const row_scratch *scratch = &state->scratch[part];
    int64_t chunk = min64(1 + a->rows / parts / CHUNKS_PER_THREAD, LONGEST_CHUNK);
    for (int64_t top; (top = atomic_fetch_add(&pass->next_row, chunk)) < a->rows;)
        for (int64_t row = top; row < min64(top + chunk, a->rows); row++)
            if (pass->fill)
                pass->fill(pass->problem, row, scratch);
            else
                state->lengths[row] =
                    state->method->count[a->type][a->index](pass->problem, row, scratch);
    if (!pass->fill)
        memset(scratch->sums, 0, state->c.cols * index_size(state->c.index));
}

spb_status gustavson_run(const spb_problem *problem, void *opaque, spb_error *error) {
    gustavson *state = opaque;
    row_filler *fill = state->method->fill[problem->a->type][problem->a->index];
    threads_run(state->threads, take_chunks, &(row_pass){.problem = problem, .state = state});
    RETURN_IF_FAILED(product_make_room(&state->c, state->lengths, error));
    *problem->c = state->c;
    threads_run(state->threads, take_chunks,
                &(row_pass){.problem = problem, .state = state, .fill = fill});
    return SPB_OK;
}

spb_status gustavson_refill(const spb_problem *problem, void *opaque, spb_error *error) {
    const gustavson *state = opaque;
    row_filler *refill = state->method->refill[problem->a->type][problem->a->index];
    (void)error;
    *problem->c = state->c;
    threads_run(state->threads, take_chunks,
                &(row_pass){.problem = problem, .state = state, .fill = refill});
    return SPB_OK;
}

void gustavson_release(void *opaque) {
    gustavson *state = opaque;
    for (int i = 0; i < state->threads; i++) {
        free(state->scratch[i].sums);
        free(state->scratch[i].marks);
        free(state->scratch[i].list);
    }
    free(state->scratch);
    free(state->lengths);
    matrix_free(&state->c);
    free(state);
}
