/* Packed kernels must give every value back bit for bit, whatever they make of the others. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "check/meshes.h"
#include "check/readback.h"
#include "check/trial.h"

#include <stdlib.h>

/* The meshes, and a wide shape that no symmetry suits. */
enum { WIDE_SHAPE = MESH_SHAPES, PACKED_SHAPES, USUAL_DICTIONARY = 9 };

typedef struct {
    suite *tally;
    test_shape shapes[PACKED_SHAPES];
    colouring colours[PACKED_SHAPES];
    int count; /* of the trials so far */

    spb_op op; /* SpMM gets one column, since decoding does not depend on their number */
    packable kind;
    int shape_number;
    int64_t lone_column;
} packing_run;

static spb_status examine(const trial *with, int kernel, runnable *ready, spb_error *error) {
    const packing_run *run = with->context;
    const char *plus = strchr(ready->plan->variant, '+');
    if (plus && strcmp(plus + 1, packing_names[run->kind.packing]) == 0 &&
        run->kind.flaw != FLAW_NONE)
        run->tally->packed_types[kernel][run->kind.packing] |= SPB_BIT(with->of.type);
    const char *damage;
    RETURN_IF_FAILED(
        read_values_back(ready, &run->colours[run->shape_number], run->lone_column, error));
    RETURN_IF_FAILED(runnable_find_damage(ready, &damage, error));
    return damage ? FAIL(error, SPB_FAILED, "%s", damage) : SPB_OK;
}

/* Mostly 32 bits, but none that a packed kernel lacks: it would miss these values. */
static spb_index choose_index(const suite *tally, int variation) {
    spb_index index = variation % 5 == 0 ? SPB_I64 : SPB_I32;
    for (int i = 0; i < tally->kernels.count; i++) {
        const spb_kernel *kernel = tally->kernels.items[i];
        if (kernel->format == SPB_PACKED && !(kernel->indices & SPB_BIT(index)))
            return !index;
    }
    return index;
}

static void try_values(packing_run *run, packable kind, spb_type type, int shape_number) {
    int variation = run->count++;
    trial with = {.tally = run->tally,
                  .pattern = &run->shapes[shape_number],
                  .of = {.op = run->op, .type = type, .index = choose_index(run->tally, variation)},
                  .variation = variation,
                  .data_name = text_printf("%s%.0d with %s", packing_names[kind.packing],
                                           kind.packing == PACKING_DICT ? kind.distinct : 0,
                                           flaw_names[kind.flaw]),
                  .only_packed = true,
                  .examine = examine,
                  .context = run};
    if (!trial_is_due(&with))
        return;
    bool scales = variation / 2 % 2;
    settings wanted = {.op = run->op, .alpha.re = scales ? -2 : 1, .beta.re = scales ? 3 : 0};
    op_inputs inputs = {.a = &with.pattern->csr, .x_name = "zeros", .y_name = "zeros"};
    spb_error error;
    spb_status status = operands_make(
        &inputs, &wanted, (operand_kind){.type = type, .index = with.of.index, .nrhs = 1}, NAN,
        NULL, &with.data, &error);
    run->kind = kind;
    run->shape_number = shape_number;
    if (status == SPB_OK)
        run->lone_column =
            matrix_col(with.data.problem.a, packable_fill(kind, variation, with.data.problem.a));
    trial_run(&with, status, &error);
}

/* The small shapes take turns, so that each flaw meets each of them in one type or another. */
static int small_shape(packing_kind packing, int turn) {
    int number = turn % (packing >= PACKING_SYM ? IRREGULAR_MESHES : IRREGULAR_MESHES + 1);
    return number == IRREGULAR_MESHES ? WIDE_SHAPE : number;
}

static void try_packing(packing_run *run, packing_kind packing, spb_type type, bool quick) {
    packable kind = {.packing = packing, .distinct = USUAL_DICTIONARY};
    int turn = (int)packing + (int)type;
    for (kind.flaw = 0; kind.flaw <= FLAW_NONE; kind.flaw++) {
        bool is_sampled = kind.flaw == FLAW_ONE_BIT || (int)kind.flaw == 1 + turn % FLAW_NONE;
        packable banded = kind;
        banded.by_diagonal = packing == PACKING_CONST && (turn + kind.flaw) % 2;
        if (is_sampled || !quick)
            try_values(run, kind, type, small_shape(packing, turn + (int)kind.flaw));
        if ((packing == PACKING_CONST || packing >= PACKING_SYM) &&
            (kind.flaw == FLAW_ONE_BIT ||
             (!quick && (is_sampled || kind.flaw == FLAW_SPECIALS || type == SPB_F64))))
            try_values(run, banded, type, STENCIL_MESH);
    }
    kind.flaw = FLAW_NONE;
    for (kind.distinct = 255; packing == PACKING_DICT && kind.distinct <= 257; kind.distinct++)
        if (!quick || kind.distinct == 256)
            try_values(run, kind, type, small_shape(packing, turn + kind.distinct));
    kind.distinct = USUAL_DICTIONARY;
    if (!quick && type == (packing_suits(packing, SPB_F64) ? SPB_F64 : SPB_C128))
        for (kind.flaw = FLAW_SMALL_CLUSTER; kind.flaw < FLAWS; kind.flaw++)
            try_values(run, kind, type, LARGE_MESH);
}

static spb_status build_shape(int number, test_shape *built, spb_error *error) {
    if (number != WIDE_SHAPE)
        return mesh_build(number, built, error);
    *built = (test_shape){.name = text_printf("uniform,rows=2000,cols=40000,degree=9")};
    return shape_generate(built->name.text, 1, &built->csr, error);
}

static bool has_packed_kernel(const suite *tally, spb_op op) {
    for (int i = 0; i < tally->kernels.count; i++)
        if (tally->kernels.items[i]->format == SPB_PACKED && tally->kernels.items[i]->op == op)
            return true;
    return false;
}

spb_status check_packings(suite *tally, bool quick, spb_error *error) {
    spb_status status = SPB_OK;
    packing_run run = {.tally = tally};
    if (!has_packed_kernel(tally, SPB_SPMV) && !has_packed_kernel(tally, SPB_SPMM))
        return SPB_OK;
    for (int i = 0; i < PACKED_SHAPES; i++) {
        TRY(build_shape(i, &run.shapes[i], error));
        TRY(colour_columns(&run.shapes[i].csr, &run.colours[i], error));
    }
    for (run.op = SPB_SPMV; run.op <= SPB_SPMM; run.op++)
        for (packing_kind packing = 0; packing < PACKINGS; packing++)
            for (int type = 0; type < TYPE_COUNT; type++)
                if (packing_suits(packing, type))
                    try_packing(&run, packing, type, quick || run.op == SPB_SPMM);
done:
    for (int i = 0; i < PACKED_SHAPES; i++) {
        matrix_free(&run.shapes[i].csr);
        free(run.colours[i].of_column);
    }
    return status;
}
