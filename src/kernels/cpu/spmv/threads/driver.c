#include "kernels/cpu/spmv/threads/driver.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "kernels/cpu/spmv/threads/partition.h"

#include <stdlib.h>

typedef struct {
    partition part;
    void *carry_y; /* the product of part.carry, which is added to y after all threads end */
} thread_state;

typedef struct {
    const spmv_method *method;
    submatrix_loop loop;
    int count;
    thread_state *threads;
} driver;

typedef spb_status thread_task(driver *self, int number, const spb_matrix *a, spb_error *error);

static spb_status build_thread(driver *self, int number, const spb_matrix *a, spb_error *error) {
    const spmv_method *method = self->method;
    thread_state *thread = &self->threads[number];
    thread->part = partition_of(a, number, self->count);
    if (thread->part.owned.rows > 0)
        RETURN_IF_FAILED(method->build(&thread->part.owned, error));
    if (thread->part.carry.rows == 0)
        return SPB_OK;
    thread->carry_y = memory_alloc(block_side(a), type_size(type_of_result(a->type)), error);
    return thread->carry_y ? method->build(&thread->part.carry, error) : SPB_NO_MEMORY;
}

typedef struct {
    thread_task *task;
    driver *self;
    const spb_matrix *a;
    spb_status *status;
    spb_error *error;
} task_call;

static void call_task(const void *context, int part, int parts) {
    const task_call *call = context;
    spb_error own_error;
    spb_status status = call->task(call->self, part, call->a, &own_error);
    (void)parts;
    if (status != SPB_OK) {
#pragma omp critical
        *call->status = FAIL(call->error, status, "%s", own_error.message);
    }
}

static spb_status on_each_thread(thread_task *task, driver *self, const spb_matrix *a,
                                 spb_error *error) {
    spb_status status = SPB_OK;
    task_call call = {.task = task, .self = self, .a = a, .status = &status, .error = error};
    threads_run(self->count, call_task, &call);
    return status;
}

spb_status driver_prepare(const spmv_method *method, cpu_isa isa, const spb_problem *problem,
                          spb_plan *plan, spb_error *error) {
    const spb_matrix *a = problem->a;
    if (!isa_available(isa))
        return FAIL(error, SPB_UNSUPPORTED, "this processor lacks %s", isa_names[isa]);
    RETURN_IF_FAILED(memory_require(matrix_bytes(a), "the threads' copy of the matrix", error));
    driver *self;
    RETURN_IF_FAILED(ALLOC_ZEROED(self, 1, error));
    plan->state = self;
    RETURN_IF_FAILED(ALLOC_ZEROED(self->threads, problem->threads, error));
    self->count = problem->threads;
    self->loop = method->loops[isa][a->type][a->index];
    self->method = method;
    RETURN_IF_FAILED(on_each_thread(build_thread, self, a, error));
    plan->holds_values = true;
    plan->bytes = 0;
    for (int i = 0; i < self->count; i++)
        plan->bytes += self->threads[i].part.owned.bytes + self->threads[i].part.carry.bytes;
    return SPB_OK;
}

typedef struct {
    const driver *self;
    const spb_problem *problem;
} product;

static void multiply_part(const void *context, int part, int parts) {
    static const double no_columns; /* idle lanes read column 0 */
    const product *call = context;
    const thread_state *thread = &call->self->threads[part];
    submatrix_loop loop = call->self->loop;
    spb_problem own = *call->problem;
    (void)parts;
    if (own.a->cols == 0)
        own.x = &no_columns;
    size_t row_bytes = block_side(own.a) * type_size(type_of_result(own.a->type));
    own.y = (char *)own.y + thread->part.owned.first_row * row_bytes;
    if (thread->part.owned.rows > 0)
        loop(&thread->part.owned, &own);
    own.y = thread->carry_y;
    own.beta = (spb_scalar){0, 0};
    if (thread->part.carry.rows > 0)
        loop(&thread->part.carry, &own);
}

static void add_carry(const thread_state *thread, const spb_problem *problem) {
    spb_type type = type_of_result(problem->a->type);
    int64_t side = block_side(problem->a), top = thread->part.carry.first_row * side;
    for (int64_t i = 0; i < thread->part.carry.rows * side; i++) {
        spb_scalar y = value_get(type, problem->y, top + i);
        spb_scalar carried = value_get(type, thread->carry_y, i);
        value_set(type, problem->y, top + i, (spb_scalar){y.re + carried.re, y.im + carried.im});
    }
}

spb_status driver_run(const spb_problem *problem, void *state, spb_error *error) {
    const driver *self = state;
    (void)error;
    threads_run(self->count, multiply_part, &(product){.self = self, .problem = problem});
    for (int i = 0; i < self->count - 1; i++)
        add_carry(&self->threads[i], problem);
    return SPB_OK;
}

static spb_status update_submatrix(const spmv_method *method, submatrix *sub, const void *values,
                                   spb_error *error) {
    if (sub->entries == 0)
        return SPB_OK;
    if (method->find_origins && !sub->origins)
        RETURN_IF_FAILED(method->find_origins(sub, error));
    submatrix_take_values(sub, values);
    return SPB_OK;
}

static spb_status update_thread(driver *self, int number, const spb_matrix *a, spb_error *error) {
    partition *part = &self->threads[number].part;
    RETURN_IF_FAILED(update_submatrix(self->method, &part->owned, a->values, error));
    return update_submatrix(self->method, &part->carry, a->values, error);
}

spb_status driver_update(const spb_problem *problem, void *state, spb_error *error) {
    return on_each_thread(update_thread, state, problem->a, error);
}

static spb_status read_thread(driver *self, int number, const spb_matrix *a, spb_error *error) {
    const partition *part = &self->threads[number].part;
    (void)error;
    if (part->owned.entries > 0)
        submatrix_give_values(&part->owned, a->values);
    if (part->carry.entries > 0)
        submatrix_give_values(&part->carry, a->values);
    return SPB_OK;
}

spb_status driver_read_values(const spb_problem *problem, void *state, void *values,
                              spb_error *error) {
    spb_matrix target = *problem->a;
    target.values = values;
    return on_each_thread(read_thread, state, &target, error);
}

void driver_release(void *state) {
    driver *self = state;
    for (int i = 0; i < self->count; i++) {
        submatrix_free(&self->threads[i].part.owned);
        submatrix_free(&self->threads[i].part.carry);
        free(self->threads[i].carry_y);
    }
    free(self->threads);
    free(self);
}
