/* A program's product of two sparse matrices, and new values for it. */
#include "api/call.h"
#include "api/held_matrix.h"
#include "api/lock.h"
#include "api/method.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/value.h"
#include "device/place.h"
#include "device/runtime/gpu.h"
#include "device/runtime/streams.h"
#include "device/runtime/user_arrays.h"
#include "matrix/matrix.h"
#include "matrix/product.h"
#include "plan/candidates.h"
#include "plan/selection.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FACTORS = 2 };
static const char *const factor_names[FACTORS] = {"left", "right"};

typedef struct {
    held_matrix matrix;
    spb_trans trans;
    spb_matrix operand;      /* The kernel reads this: op(matrix), perhaps with wider indices. */
    spb_matrix wide_indices; /* It owns those indices, and has no values. */
    bool update_failed;
} factor;

struct spb_spgemm_plan {
    plan_method method;
    factor factors[FACTORS];
    candidate_pair kernel;
    spb_csr c;      /* The kernel owns its arrays. */
    plan_lock lock; /* Every call that reads or changes the plan holds it. */
};

static spb_status check_factors(const spb_matrix *a, const spb_matrix *b, const settings *options,
                                spb_error *error) {
    int64_t inner = options->trans == SPB_N ? a->cols : a->rows;
    if (a->type != b->type)
        return FAIL(error, SPB_BAD_INPUT, "the factors need one type, but are %s and %s",
                    type_names[a->type], type_names[b->type]);
    if (b->rows != inner)
        return FAIL(error, SPB_BAD_INPUT,
                    "a %sfactor with %" PRId64 " columns cannot multiply one with %" PRId64 " rows",
                    options->trans == SPB_N ? "" : "transposed ", inner, b->rows);
    if (a->place != b->place && options->backends.count == 0)
        return FAIL(error, SPB_BAD_INPUT,
                    "one factor is on the host and one on the GPU: choose with --backend");
    if (options->indices.count > 1 || options->backends.count > 1 || options->algs.count > 1 ||
        options->threads.count > 1 || name_list_has(&options->algs, "all"))
        return FAIL(error, SPB_BAD_INPUT, "a product takes one value for each option");
    if (options->indices.items[0] == SPB_I32 && (a->index == SPB_I64 || b->index == SPB_I64))
        return FAIL(error, SPB_BAD_INPUT, "--index: a factor has 64-bit indices, and so has C");
    if (settings_name_cusparse(options))
        return FAIL(error, SPB_UNSUPPORTED, "--backend: a product runs on ref, cpu or cuda");
    return SPB_OK;
}

static spb_status hold_factor(factor *self, const spb_csr *csr, spb_trans trans, spb_place place,
                              spb_error *error) {
    self->trans = trans == SPB_H && !type_is_complex(csr->arrays.type) ? SPB_T : trans;
    RETURN_IF_FAILED(csr_wait(csr, error));
    RETURN_IF_FAILED(held_begin(&self->matrix, csr, place, error));
    RETURN_IF_FAILED(held_provide(&self->matrix, self->trans, error));
    self->operand = self->matrix.csr[self->trans];
    return SPB_OK;
}

static spb_status widen(factor *self, spb_error *error) {
    spb_matrix *operand = &self->operand, *wide = &self->wide_indices;
    if (operand->index == SPB_I64)
        return SPB_OK;
    wide->place = operand->place;
    RETURN_IF_FAILED(place_widened_indices(wide->place, operand->offsets, operand->rows + 1,
                                           &wide->offsets, error));
    RETURN_IF_FAILED(place_widened_indices(wide->place, operand->col_index, operand->nnz,
                                           &wide->col_index, error));
    operand->index = SPB_I64;
    operand->offsets = wide->offsets;
    operand->col_index = wide->col_index;
    return SPB_OK;
}

/* By default a kernel that keeps the pattern goes first, as it makes the updates cheap. */
static spb_status find_kernel(const plan_method *method, const spb_matrix *a,
                              const spb_kernel **kernel, spb_error *error) {
    const char *const algs[] = {"reuse-nondet", "reuse-det", method->alg};
    kernel_query query = {.backend = method->backend,
                          .op = SPB_SPGEMM,
                          .format = SPB_CSR,
                          .type = a->type,
                          .index = a->index,
                          .deterministic = method->deterministic};
    int first = strcmp(method->alg, DEFAULT_ALG) == 0 ? 0 : COUNT_OF(algs) - 1;
    for (int i = first; i < COUNT_OF(algs); i++) {
        query.alg = algs[i];
        *kernel = select_kernels(&method->kernels, query).kernels[0];
        if (*kernel)
            return SPB_OK;
    }
    return explain_no_kernel(&query, error);
}

static spb_status run_kernel(spb_spgemm_plan *plan, void *stream, spb_error *error) {
    prepared_candidate *chosen = plan->kernel.chosen;
    chosen->problem.stream = stream;
    RETURN_IF_FAILED(chosen->kernel->run(&chosen->problem, chosen->plan.state, error));
    return plan->method.place == SPB_DEVICE ? gpu_wait_for_stream(stream, error) : SPB_OK;
}

/* Gives SPB_UNSUPPORTED if C has too many entries for 32-bit indices. */
static spb_status multiply_first(spb_spgemm_plan *plan, spb_index index, int threads,
                                 spb_error *error) {
    const spb_kernel *kernel;
    spb_problem problem = {.a = &plan->factors[0].operand,
                           .b = &plan->factors[1].operand,
                           .c = &plan->c.arrays,
                           .alpha = {.re = 1},
                           .threads = threads,
                           .deterministic = plan->method.deterministic};
    candidates_release(&plan->kernel);
    for (int i = 0; i < FACTORS && index == SPB_I64; i++)
        RETURN_IF_FAILED(widen(&plan->factors[i], error));
    plan->c.arrays = product_shaped(problem.a->rows, problem.b);
    RETURN_IF_FAILED(find_kernel(&plan->method, problem.a, &kernel, error));
    RETURN_IF_FAILED(candidates_prepare(kernel, &problem, 0, &plan->kernel, error));
    /* Our kernels that keep the pattern have found the values along with it. */
    if (!plan->kernel.chosen->plan.keeps_pattern)
        RETURN_IF_FAILED(run_kernel(plan, NULL, error));
    plan->c.value_count = plan->c.arrays.nnz;
    return SPB_OK;
}

/* Only the kernel counts C's entries, so 32-bit indices are tried unless they surely fall short. */
static spb_status multiply_in_narrowest(spb_spgemm_plan *plan, int64_t index_option,
                                        spb_error *error) {
    const spb_matrix *a = &plan->factors[0].operand, *b = &plan->factors[1].operand;
    product_bounds bounds = a->place == SPB_HOST ? product_measure(a, b) : (product_bounds){0};
    int threads = plan->method.threads > 0
                      ? plan->method.threads
                      : machine_threads_for(bounds.products + a->rows, machine_default_threads());
    if (index_option != INDEX_AUTO)
        return multiply_first(plan, (spb_index)index_option, threads, error);
    spb_status status = SPB_UNSUPPORTED;
    if (a->index == SPB_I32 && b->index == SPB_I32 && index_for(bounds.fewest_entries) == SPB_I32)
        status = multiply_first(plan, SPB_I32, threads, error);
    return status == SPB_UNSUPPORTED ? multiply_first(plan, SPB_I64, threads, error) : status;
}

static spb_status prepare(spb_spgemm_plan *plan, const spb_csr *a, const spb_csr *b,
                          const char *const *words, spb_error *error) {
    settings options;
    plan_lock_init(&plan->lock);
    RETURN_IF_FAILED(call_parse_options(words, CALL_SPGEMM, &options, error));
    RETURN_IF_FAILED(check_factors(&a->arrays, &b->arrays, &options, error));
    int64_t index_option = options.indices.items[0];
    options.indices.items[0] = INDEX_AUTO; /* The option is about C, and not about A. */
    options.op = SPB_SPGEMM;
    RETURN_IF_FAILED(method_choose(&options, &a->arrays, &plan->method, error));
    spb_place place = plan->method.place;
    if (place == SPB_DEVICE)
        RETURN_IF_FAILED(gpu_current(&plan->c.device, error));
    RETURN_IF_FAILED(hold_factor(&plan->factors[0], a, options.trans, place, error));
    RETURN_IF_FAILED(hold_factor(&plan->factors[1], b, SPB_N, place, error));
    return multiply_in_narrowest(plan, index_option, error);
}

spb_status spb_spgemm_prepare(const spb_csr *a, const spb_csr *b, const char *const *options,
                              spb_spgemm_plan **plan, spb_error *error) {
    api_call call;
    spb_spgemm_plan *product = NULL;
    call_begin(&call, NULL);
    spb_status status = a && b && plan
                            ? ALLOC_ZEROED(product, 1, &call.error)
                            : FAIL(&call.error, SPB_BAD_INPUT, "`a`, `b` or `plan` is NULL");
    if (status == SPB_OK)
        status = prepare(product, a, b, options, &call.error);
    if (plan)
        *plan = status == SPB_OK ? product : NULL;
    if (status != SPB_OK)
        spb_spgemm_free(product);
    return call_end(&call, status, error);
}

void spb_spgemm_free(spb_spgemm_plan *plan) {
    if (!plan)
        return;
    candidates_release(&plan->kernel);
    for (int i = 0; i < FACTORS; i++) {
        matrix_release(&plan->factors[i].wide_indices);
        held_free(&plan->factors[i].matrix);
    }
    plan_lock_destroy(&plan->lock);
    free(plan);
}

/* Begins a call that holds the plan's lock. The call must be ended also after a failure. */
static spb_status begin(api_call *call, spb_spgemm_plan *plan) {
    call_begin(call, NULL);
    if (!plan)
        return FAIL(&call->error, SPB_BAD_INPUT, "`plan` is NULL");
    call_take_turn(call, &plan->lock.mutex, plan->method.threads);
    return plan->method.place == SPB_DEVICE ? check_current_gpu(plan->c.device, &call->error)
                                            : SPB_OK;
}

static spb_status check_result(const spb_spgemm_plan *plan, spb_error *error) {
    if (plan->factors[0].update_failed || plan->factors[1].update_failed)
        return FAIL(error, SPB_BAD_INPUT, "the product's last update failed: update it again");
    return SPB_OK;
}

/* A call waits for its stream if the plan or the program's array is on the GPU. */
static spb_status check_stream(const spb_spgemm_plan *plan, spb_place array_place, void *stream,
                               spb_error *error) {
    return refuse_capture(array_place == SPB_DEVICE ? SPB_DEVICE : plan->method.place, stream,
                          "a product of sparse matrices waits, so keep it outside the graph",
                          error);
}

spb_status spb_spgemm_result(spb_spgemm_plan *plan, const spb_csr **c, spb_error *error) {
    api_call call;
    spb_status status = begin(&call, plan);
    if (status == SPB_OK)
        status =
            c ? check_result(plan, &call.error) : FAIL(&call.error, SPB_BAD_INPUT, "`c` is NULL");
    if (c)
        *c = status == SPB_OK ? &plan->c : NULL;
    return call_end(&call, status, error);
}

static spb_status copy_result(spb_spgemm_plan *plan, spb_matrix *copy, void *stream,
                              spb_error *error) {
    static const char *const names[MATRIX_ARRAYS] = {"`offsets`", "", "`columns`", "`values`"};
    spb_place copier = copy->place == SPB_DEVICE ? SPB_DEVICE : plan->method.place;
    matrix_array sources[MATRIX_ARRAYS], targets[MATRIX_ARRAYS];
    if ((unsigned)copy->place > SPB_DEVICE)
        return FAIL(error, SPB_BAD_INPUT, "`place` has no such value");
    RETURN_IF_FAILED(check_result(plan, error));
    RETURN_IF_FAILED(check_stream(plan, copy->place, stream, error));
    matrix_arrays(&plan->c.arrays, sources);
    matrix_arrays(copy, targets);
    for (int i = 0; i < MATRIX_ARRAYS; i++) {
        void *target = *targets[i].data;
        size_t size = sources[i].item_size, bytes = sources[i].count * size;
        if (!target || bytes == 0)
            continue;
        if (copy->place == SPB_DEVICE)
            RETURN_IF_FAILED(gpu_check_array(target, size, names[i], stream, error));
        RETURN_IF_FAILED(place_copy_lines(copier, (strided){.start = target},
                                          (strided){.start = *sources[i].data}, bytes, 1, stream,
                                          error));
    }
    return copier == SPB_DEVICE ? gpu_wait_for_stream(stream, error) : SPB_OK;
}

spb_status spb_spgemm_copy_result(spb_spgemm_plan *plan, void *offsets, void *columns, void *values,
                                  spb_place place, void *stream, spb_error *error) {
    api_call call;
    spb_matrix copy = {.place = place, .offsets = offsets, .col_index = columns, .values = values};
    spb_status status = begin(&call, plan);
    if (status == SPB_OK)
        status = copy_result(plan, &copy, stream, &call.error);
    return call_end(&call, status, error);
}

/* Checks a factor's new values and describes them in `update`, without changing the factor. */
static spb_status check_values(const spb_spgemm_plan *plan, factor *self,
                               const spb_factor_values *request, void *stream, new_values *update,
                               spb_error *error) {
    if (!request)
        return self->update_failed
                   ? FAIL(error, SPB_BAD_INPUT, "its last update failed, so it needs values again")
                   : SPB_OK;
    const spb_matrix *arrays = spb_csr_arrays(request->matrix);
    *update = (new_values){.values = arrays ? arrays->values : request->values,
                           .place = arrays ? arrays->place : request->place,
                           .are_assembled = arrays != NULL,
                           .stream = stream};
    RETURN_IF_FAILED(check_stream(plan, update->place, stream, error));
    if (!arrays) {
        RETURN_IF_FAILED(held_check_values(&self->matrix, update, request->count, error));
        return held_check_sums(&self->matrix, update, error);
    }
    if (request->matrix == self->matrix.a)
        return SPB_OK;
    RETURN_IF_FAILED(csr_wait(request->matrix, error));
    return held_check_pattern(&self->matrix, arrays, error);
}

/* The factor's own array outlives the plan, so only another needs a copy. */
static spb_status take_values(factor *self, const new_values *update, spb_error *error) {
    held_matrix *matrix = &self->matrix;
    self->update_failed = true;
    RETURN_IF_FAILED(held_receive(matrix, update, error));
    if (matrix->csr[SPB_N].values != matrix->a->arrays.values)
        RETURN_IF_FAILED(held_own_values(matrix, update->stream, error));
    self->operand.values = matrix->csr[self->trans].values;
    return SPB_OK;
}

static spb_status update_product(spb_spgemm_plan *plan,
                                 const spb_factor_values *const requests[FACTORS], void *stream,
                                 spb_error *error) {
    new_values updates[FACTORS];
    for (int i = 0; i < FACTORS; i++) {
        spb_status status =
            check_values(plan, &plan->factors[i], requests[i], stream, &updates[i], error);
        if (status != SPB_OK) {
            error_prefix(error, "the %s factor", factor_names[i]);
            return status;
        }
    }
    if (plan->c.arrays.nnz == 0 || (!requests[0] && !requests[1]))
        return SPB_OK;
    for (int i = 0; i < FACTORS; i++)
        if (requests[i])
            RETURN_IF_FAILED(take_values(&plan->factors[i], &updates[i], error));
    RETURN_IF_FAILED(run_kernel(plan, stream, error));
    plan->factors[0].update_failed = plan->factors[1].update_failed = false;
    return SPB_OK;
}

spb_status spb_spgemm_update(spb_spgemm_plan *plan, const spb_factor_values *a,
                             const spb_factor_values *b, void *stream, spb_error *error) {
    api_call call;
    spb_status status = begin(&call, plan);
    if (status == SPB_OK)
        status = update_product(plan, (const spb_factor_values *[]){a, b}, stream, &call.error);
    return call_end(&call, status, error);
}
