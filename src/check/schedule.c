/* Which combinations and data each shape gets. All of them on every shape would take hours. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "base/random.h"
#include "check/test_case.h"

#include <math.h>

/* These number the random draws that a case makes from its key. */
enum { DRAW_VARIATION, DRAW_DATA, DRAW_COMBINATIONS, VARIATIONS = 100000 };

static combination draw_combination(spb_op op, uint64_t key) {
    for (int draw = DRAW_COMBINATIONS;; draw++) {
        combination setting = combination_at(op, (int)random_below(key, draw, COMBINATIONS));
        if (combination_exists(setting))
            return setting;
    }
}

/* A large shape gets only the exact kinds of data, which come first. */
static int count_data_kinds(const test_shape *shape, spb_op op) {
    if (shape->large)
        return EXACT_SCALED + 1;
    return operations[op]->conformance.infinity ? INFINITE_X + 1 : ROUNDED + 1;
}

/* `turn` counts the cases of this kind over all shapes. Only a varied case draws its data. */
static void run_case(suite *self, const test_shape *shape, spb_op op, int kind, int turn) {
    int data_kinds = count_data_kinds(shape, op);
    uint64_t key = random_bits(random_bits(op, kind), turn);
    data_kind data = kind == VARIED_CASES ? random_below(key, DRAW_DATA, data_kinds)
                                          : (turn + kind) % data_kinds;
    test_case test = {.owner = self,
                      .shape = shape,
                      .setting = draw_combination(op, key),
                      .filter = kind == USUAL_CASES ? IF_FIRST_CLAIM : ALL_KERNELS,
                      .variation = (int)random_below(key, DRAW_VARIATION, VARIATIONS),
                      .turn = 1 + kind + turn};
    if (kind == VARIED_CASES) {
        test_against_reference(test, data);
        return;
    }
    spb_layout layout = test.setting.layout;
    for (int number = 0; number < TYPES_AND_WIDTHS; number++) {
        test.setting = combination_at(op, number);
        test.setting.layout = layout;
        if (kind == USUAL_CASES || (test.setting.type == SPB_F32 && test.setting.index == SPB_I32))
            test_against_reference(test, data);
    }
}

/* A shape gets every pair of a type and a storage that narrows it, or else one pair in its turn. */
static void check_storages(suite *self, const test_shape *shape, spb_op op, int number,
                           bool tries_all) {
    static const spb_type pairs[][2] = {{SPB_F64, SPB_F32},  {SPB_F64, SPB_F16},
                                        {SPB_F32, SPB_BF16}, {SPB_F64, SPB_BF16},
                                        {SPB_F32, SPB_F16},  {SPB_C128, SPB_C64}};
    for (int pair = 0; pair < COUNT_OF(pairs) && (operations[op]->takes & OP_TAKES_STORAGE);
         pair++) {
        uint64_t key = random_bits(random_bits(op, CASE_KINDS + pair), number);
        test_case test = {.owner = self,
                          .shape = shape,
                          .setting = draw_combination(op, key),
                          .storage = pairs[pair][1],
                          .variation = (int)random_below(key, DRAW_VARIATION, VARIATIONS)};
        test.setting.type = pairs[pair][0];
        test.setting.index = tries_all ? (spb_index)(number % 2) : test.setting.index;
        test.setting.trans = test.setting.trans == SPB_T ? SPB_T : SPB_N;
        if (tries_all)
            test_against_reference(test, ROUNDED);
        else if (pair == number % COUNT_OF(pairs))
            test_against_reference(test, random_below(key, DRAW_DATA, count_data_kinds(shape, op)));
    }
}

/* A rate of 0.2 gives a case to every fifth shape. */
static void check_shape(suite *self, const test_shape *shape, int number, bool quick) {
    for (spb_op op = 0; operations[op]; op++) {
        const op_conformance *conformance = &operations[op]->conformance;
        const case_rates *rates = quick ? &conformance->quick : &conformance->full;
        for (int kind = 0; kind < CASE_KINDS; kind++) {
            double rate = shape->large ? rates->large[kind] : rates->small[kind];
            for (int turn = (int)ceil(number * rate); turn < (number + 1) * rate; turn++)
                run_case(self, shape, op, kind, turn);
        }
        if (!quick && !shape->large)
            check_storages(self, shape, op, number, false);
    }
    if (self->on_shape && !self->gpu_is_lost)
        self->on_shape(self, shape, number, quick);
}

spb_status check_shapes(suite *self, suite_scope scope, const observer *watcher, spb_error *error) {
    for (int64_t number = scope.part - 1; number < shape_count(); number += scope.parts) {
        test_shape shape;
        bool quick = scope.quick || (scope.quick_if_large && shape_is_large((int)number));
        if (quick && shape_is_large((int)number) && !shape_is_vital((int)number))
            continue;
        spb_status status = shape_build((int)number, &shape, error);
        observer_progress(watcher, (double)number / shape_count(), "checking %s", shape.name.text);
        if (status == SPB_OK)
            check_shape(self, &shape, (int)number, quick);
        matrix_free(&shape.csr);
        RETURN_IF_FAILED(status);
    }
    return SPB_OK;
}

/* The second round has other block sizes and only one column, since a kernel may decline those. */
static void try_the_rest(suite *self, const test_shape *shape, int round) {
    test_case test = {
        .owner = self, .shape = shape, .filter = IF_UNTRIED, .has_one_column = round > 0};
    for (spb_op op = 0; operations[op]; op++)
        for (int number = 0; number < COMBINATIONS; number++) {
            test.setting = combination_at(op, number);
            test.variation = number + round;
            test_against_reference(test, number % 3 ? EXACT_SCALED : EXACT_OVER_NAN);
        }
}

/* A kernel that declines a combination every time has shown nothing, unless the machine is why. */
static void report_gaps(suite *self, int number) {
    const spb_kernel *kernel = self->kernels.items[number];
    const backend_traits *backend = backend_named(kernel->backend);
    const kernel_results *results = &self->results[number];
    for (int at = 0; at < COMBINATIONS && !(self->seeks_smallest && results->failed_size); at++) {
        combination setting = combination_at(kernel->op, at);
        if (!kernel_claims(kernel, setting) || !(self->types & SPB_BIT(setting.type)) ||
            results->combinations[at] != UNTRIED)
            continue;
        finding gap = {.kernel = kernel, .number = number};
        gap.is_failure = !backend->is_missing ||
                         !backend->is_missing(kernel, setting.index, self->machine.cusparse.version,
                                              self->machine.gpu.capability);
        error_format(&gap.why, "it never ran in %s: %s", combination_name(setting).text,
                     results->last_refusal.message);
        self->failures += gap.is_failure;
        self->report(self->context, &gap);
    }
}

spb_status complete_coverage(suite *self, spb_error *error) {
    for (int number = 0; number < 2 * AGREEABLE_SHAPES; number++) {
        test_shape shape;
        spb_status status = shape_build_agreeable(number % AGREEABLE_SHAPES, &shape, error);
        if (status == SPB_OK)
            try_the_rest(self, &shape, number / AGREEABLE_SHAPES);
        for (spb_op op = 0; status == SPB_OK && number < AGREEABLE_SHAPES && operations[op]; op++)
            check_storages(self, &shape, op, number, true);
        matrix_free(&shape.csr);
        RETURN_IF_FAILED(status);
    }
    for (int i = 0; i < self->kernels.count && !self->gpu_is_lost; i++)
        report_gaps(self, i);
    return SPB_OK;
}
