/*
 * The simple way gives each thread an equal number of the caller's rows. Here each thread gets an
 * equal share of the work, so that none waits for another, and writes its own copy of that share,
 * which Linux places in the thread's memory node.
 */
#include "kernels/cpu/spmv/family.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "kernels/cpu/spmv/packed.h"

#include <stdio.h>
#include <stdlib.h>

extern const spmv_method cpu_csr_method, cpu_bsr_method, cpu_tuned_method, cpu_packed_method;

static const spmv_method *const methods[FORMAT_COUNT] = {[SPB_CSR] = &cpu_csr_method,
                                                         [SPB_BSR] = &cpu_bsr_method,
                                                         [SPB_TUNED] = &cpu_tuned_method,
                                                         [SPB_PACKED] = &cpu_packed_method};

typedef struct {
    const spmv_method *method;
    submatrix_loop *loop;
    int partition_count;
    partition *partitions;
} spmv_state;

typedef struct {
    const spmv_state *state;
    submatrix_step *step;
    void *values;
    spb_status status;
    spb_error *error;
} step_call;

static void step_partition(const void *context, int part, int parts) {
    step_call *call = (step_call *)context;
    partition *share = &call->state->partitions[part];
    submatrix *halves[] = {&share->owned, &share->carry};
    spb_status status = SPB_OK;
    spb_error error;
    (void)parts;
    for (int i = 0; i < COUNT_OF(halves) && status == SPB_OK; i++)
        if (halves[i]->rows > 0)
            status = call->step(halves[i], call->values, &error);
    if (status != SPB_OK) {
#pragma omp critical
        call->status = FAIL(call->error, status, "%s", error.message);
    }
}

/* Runs the step for each submatrix that has rows, on the thread that will multiply it. */
static spb_status for_each_submatrix(const spmv_state *state, submatrix_step *step, void *values,
                                     spb_error *error) {
    step_call call = {.state = state, .step = step, .values = values, .error = error};
    threads_run(state->partition_count, step_partition, &call);
    return call.status;
}

/* In BSR a row of a submatrix is a block row, which has several values of y. */
static size_t y_bytes_per_row(const spb_matrix *a) {
    return block_side(a) * type_size(type_of_result(a->type));
}

/* Each thread chooses its own coding, and the variant names the one with the most entries. */
static void describe_packing(const spmv_state *state, const char *alg, spb_plan *plan) {
    int64_t most_entries = 0;
    for (int at = 0; at < 2 * state->partition_count; at++) {
        const partition *share = &state->partitions[at / 2];
        const coded_part *part = at % 2 ? share->carry.coded : share->owned.coded;
        if (!part || part->stream.entries <= most_entries)
            continue;
        most_entries = part->stream.entries;
        plan->depends_on_values = true;
        snprintf(plan->variant, sizeof plan->variant, "%s+%s", alg, part->label);
    }
}

static spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                          spb_error *error) {
    const spb_matrix *a = problem->a, *stored_a = narrowest_a(problem);
    cpu_isa isa = kernel->parameter;
    RETURN_IF_FAILED(isa_require(kernel, error));
    RETURN_IF_FAILED(
        memory_require(matrix_bytes(stored_a), "the threads' copy of the matrix", error));
    spmv_state *state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state, 1, error));
    plan->state = state;
    RETURN_IF_FAILED(ALLOC_ZEROED(state->partitions, problem->threads, error));
    state->partition_count = problem->threads;
    state->method = methods[kernel->format];
    state->loop = state->method->loops[isa][a->type][a->index];
    for (int part = 0; part < problem->threads; part++) {
        partition *share = &state->partitions[part];
        *share = partition_of(stored_a, part, problem->threads);
        share->owned.x_size = share->carry.x_size = type_size(a->type);
        share->carry_y = memory_alloc(1, y_bytes_per_row(a), error);
        if (!share->carry_y)
            return SPB_NO_MEMORY;
    }
    RETURN_IF_FAILED(for_each_submatrix(state, state->method->build, stored_a->values, error));
    if (state->method->prefetches_x)
        RETURN_IF_FAILED(for_each_submatrix(state, prefetch_list_build, NULL, error));
    describe_packing(state, kernel->alg, plan);
    plan->holds_values = !problem->narrow_a;
    plan->bytes = 0;
    for (int part = 0; part < problem->threads; part++)
        plan->bytes += state->partitions[part].owned.bytes + state->partitions[part].carry.bytes;
    return SPB_OK;
}

typedef struct {
    const spmv_state *state;
    const spb_problem *problem;
} product_call;

static void multiply_partition(const void *context, int part, int parts) {
    static const double empty_x; /* Idle lanes read column 0, even if x has no such column. */
    const product_call *call = context;
    const partition *share = &call->state->partitions[part];
    spb_problem problem = *call->problem;
    (void)parts;
    if (problem.a->cols == 0)
        problem.x = &empty_x;
    problem.y = (char *)problem.y + share->owned.first_row * y_bytes_per_row(problem.a);
    if (share->owned.rows > 0)
        call->state->loop(&share->owned, &problem);
    problem.y = share->carry_y;
    problem.beta = (spb_scalar){0, 0};
    if (share->carry.rows > 0)
        call->state->loop(&share->carry, &problem);
}

static void add_carry(const partition *share, const spb_problem *problem) {
    spb_type type = type_of_result(problem->a->type);
    int64_t side = block_side(problem->a), top = share->carry.first_row * side;
    for (int64_t i = 0; i < share->carry.rows * side; i++) {
        spb_scalar y = value_get(type, problem->y, top + i);
        spb_scalar carry = value_get(type, share->carry_y, i);
        value_set(type, problem->y, top + i, (spb_scalar){y.re + carry.re, y.im + carry.im});
    }
}

static spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    const spmv_state *state = opaque;
    (void)error;
    threads_run(state->partition_count, multiply_partition,
                &(product_call){.state = state, .problem = problem});
    for (int part = 0; part < state->partition_count - 1; part++)
        add_carry(&state->partitions[part], problem);
    return SPB_OK;
}

static spb_status update(const spb_problem *problem, void *opaque, spb_error *error) {
    const spmv_state *state = opaque;
    return for_each_submatrix(state, state->method->take_values, narrowest_a(problem)->values,
                              error);
}

static spb_status read_values(const spb_problem *problem, void *opaque, void *values,
                              spb_error *error) {
    const spmv_state *state = opaque;
    (void)problem;
    return for_each_submatrix(state, state->method->give_values, values, error);
}

static void release(void *opaque) {
    spmv_state *state = opaque;
    for (int part = 0; part < state->partition_count; part++) {
        submatrix_free(&state->partitions[part].owned);
        submatrix_free(&state->partitions[part].carry);
        free(state->partitions[part].carry_y);
    }
    free(state->partitions);
    free(state);
}

const spb_kernel *cpu_kernels(void) {
    static spb_kernel family[FORMAT_COUNT * ISA_COUNT + 1];
    static const unsigned flags[FORMAT_COUNT] = {[SPB_CSR] = CLAIMS_REAL_STORAGES,
                                                 [SPB_BSR] = SPB_KERNEL_COLUMN_BLOCKS,
                                                 [SPB_TUNED] = CLAIMS_REAL_STORAGES};
    spb_kernel *end = family;
    for (int format = 0; format < FORMAT_COUNT; format++) {
        if (!methods[format])
            continue;
        spb_kernel model = {.format = format,
                            .flags = flags[format],
                            .prepare = prepare,
                            .run = run,
                            .release = release};
        if (methods[format]->take_values) {
            model.update = update;
            model.read_values = read_values;
        }
        end = isa_list_kernels(model, end);
    }
    return family;
}
