// The kernels of the `cuda` back end: one for each layout, and for each format one that chooses.
#include "kernels/cuda/layout/layout.h"

#include <cstdio>
#include <memory>

extern "C" {
#include "base/text.h"
#include "base/value.h"
#include "device/runtime/small_kernels.h"
}

namespace {

// A kernel's parameter is its layout_kind, or one of these.
enum { AUTOMATIC = -1, SPMV_FOR_ONE_COLUMN = -2 };

Layout *(*const create_layout[LAYOUT_COUNT])() = {
#define LAYOUT(op, name, family, ...) op::family::create,
#include "kernels/cuda/layout/layouts.def"
};

// A plan's state is its layout, with what an update needs. A matrix without entries has no state.
struct State {
    matrix_survey survey;
    std::unique_ptr<Layout> layout{create_layout[survey.layout]()};
    value_map origins = {};
    Arena origin_memory{};
};

// A variant is the layout's name and then its packing, as in "patch+dict".
void name_variant(const matrix_survey &survey, spb_plan *plan) {
    const layout_row &row = layout_rows[survey.layout];
    const char *label =
        !layout_packs(survey.layout, &survey)  ? coding_label(plain_coding(&survey), survey.type)
        : row.traits & USES_CONSTANT_DIAGONALS ? "const"
        : row.traits & CODES_EXPONENTS         ? "exp"
        : row.traits & USES_SYMMETRY           ? symmetry_label(survey.values.symmetry)
                                               : coding_label(survey.values.coding, survey.type);
    snprintf(plan->variant, sizeof plan->variant, "%s%s%s", row.name, *label ? "+" : "", label);
}

const spb_matrix &source_of(layout_kind kind, const spb_problem &problem) {
    return *(layout_rows[kind].traits & COPIES_STORAGE ? narrowest_a(&problem) : problem.a);
}

void build(layout_kind kind, const spb_problem &problem, const matrix_survey &survey,
           spb_plan *plan) {
    const spb_matrix &a = source_of(kind, problem);
    std::unique_ptr<State> state(new State{survey_for(kind, &survey)});
    Layout &layout = *state->layout;
    name_variant(state->survey, plan);
    layout.build(a, state->survey);
    plan->deterministic = !(layout_rows[kind].traits & ADDS_ATOMICALLY);
    plan->bytes = layout.bytes;
    plan->stored = layout.stored_values ? layout.stored_values : a.stored;
    plan->workspace = layout.workspace_bytes;
    plan->storage = state->survey.storage;
    plan->holds_values = layout.value_copy.start && !layout.needs_matrix_values &&
                         plan->storage == survey.type && !layout_packs(kind, &state->survey);
    plan->state = state.release();
}

void build_named(layout_kind kind, const spb_problem &problem, matrix_survey survey,
                 spb_plan *plan) {
    const layout_row &row = layout_rows[kind];
    survey.is_layout_named = true;
    if (!row.estimate(&survey).applies)
        decline(text_printf("the %s layout does not apply to this matrix", row.name).text);
    plan->depends_on_values = layout_packs(kind, &survey);
    if (survey.format == SPB_PACKED && !plan->depends_on_values)
        decline(text_printf("the %s layout finds nothing to pack in these values", row.name).text);
    build(kind, problem, survey, plan);
}

// Where a layout declines, the next one stands in. Where memory is short, the layouts of `csr` do,
// because they copy no values.
void build_first_possible(const spb_problem &problem, matrix_survey survey, spb_plan *plan) {
    layout_ranking ranking = rank_layouts(&survey, problem.deterministic);
    for (int rank = 0;;)
        try {
            return build(ranking.kinds[rank], problem, survey, plan);
        } catch (const Failure &failure) {
            bool lacks_memory = failure.status == SPB_NO_MEMORY;
            plan->candidates = 1;
            if (lacks_memory && (survey.format == SPB_TUNED || survey.format == SPB_PACKED)) {
                survey.format = SPB_CSR;
                survey.values = {};
                ranking = rank_layouts(&survey, problem.deterministic);
                rank = 0;
            } else if (++rank == ranking.count ||
                       (!lacks_memory && failure.status != SPB_UNSUPPORTED)) {
                throw;
            }
        }
}

void build_candidate(const spb_problem &problem, const matrix_survey &survey, spb_plan *plan) {
    layout_ranking ranking = rank_layouts(&survey, problem.deterministic);
    // Even if a plain layout wins, the values have decided that.
    plan->depends_on_values = ranking.can_pack;
    plan->candidates = ranking.candidates;
    if (problem.candidate >= ranking.candidates)
        decline(text_printf("there is no candidate %d", problem.candidate).text);
    if (problem.candidate > 0)
        build(ranking.kinds[problem.candidate], problem, survey, plan);
    else
        build_first_possible(problem, survey, plan);
}

spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                   spb_error *error) {
    bool is_spmv = kernel->parameter == SPMV_FOR_ONE_COLUMN;
    if (is_spmv && problem->nrhs != 1)
        return FAIL(error, SPB_UNSUPPORTED, "it takes only one column");
    plan->deterministic = true;
    if (problem->a->nnz == 0)
        return SPB_OK;
    return status_of(error, [&] {
        matrix_survey survey =
            take_survey(*problem, is_spmv ? SPB_SPMV : kernel->op, kernel->format);
        if (kernel->parameter < 0)
            build_candidate(*problem, survey, plan);
        else
            build_named(layout_kind(kernel->parameter), *problem, survey, plan);
    });
}

spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    if (state)
        return status_of(error, [&] { static_cast<State *>(state)->layout->run(*problem); });
    // A has no entries. A y of one column without gaps is scaled as a vector.
    if (problem->nrhs > 1 || problem->ldy > 1)
        return status_of(error, [&] { spmm::scale_columns(*problem); });
    return gpu_scale_y(problem, error);
}

void release(void *state) {
    delete static_cast<State *>(state);
}

spb_status update(const spb_problem *problem, void *plan_state, spb_error *error) {
    auto *state = static_cast<State *>(plan_state);
    if (state && layout_packs(state->survey.layout, &state->survey))
        return FAIL(error, SPB_UNSUPPORTED, "the packing depends on the values");
    if (!state || !state->layout->value_copy.start)
        return SPB_OK;
    return status_of(error, [&] {
        layout_kind kind = state->survey.layout;
        if (!state->origins.origins)
            state->origins = find_origins(create_layout[kind], source_of(kind, *problem),
                                          state->survey, state->origin_memory);
        spb_problem stored_problem = *problem;
        if (state->survey.storage != state->survey.type)
            stored_problem.a = problem->narrow_a;
        gather_values(state->origins, state->layout->value_copy, stored_problem);
    });
}

spb_status read_values(const spb_problem *problem, void *plan_state, void *values,
                       spb_error *error) {
    const auto *state = static_cast<State *>(plan_state);
    return status_of(error, [&] {
        scatter_values(state->origins, state->layout->value_copy, *problem, values);
    });
}

spb_kernel make_kernel(spb_op op, spb_format format, const char *alg, int parameter) {
    layout_row row = {op, alg, 0, SPB_ALL_TYPES, 0, nullptr};
    if (parameter >= 0)
        row = layout_rows[parameter];
    spb_kernel kernel = {};
    kernel.backend = "cuda";
    kernel.alg = alg;
    kernel.op = op;
    kernel.format = format;
    kernel.place = SPB_DEVICE;
    kernel.types = row.types;
    kernel.indices = row.traits & NEEDS_32_BITS ? SPB_BIT(SPB_I32) : SPB_ALL_INDICES;
    kernel.flags = (parameter < 0 ? SPB_KERNEL_DEFAULT : 0) |
                   (row.traits & ADDS_ATOMICALLY ? 0 : SPB_KERNEL_DETERMINISTIC) |
                   (format == SPB_BSR ? SPB_KERNEL_COLUMN_BLOCKS : 0);
    if (op == SPB_SPMM && parameter != SPMV_FOR_ONE_COLUMN)
        kernel.flags |= SPB_KERNEL_ANY_COLUMNS;
    if ((format == SPB_TUNED || format == SPB_PACKED) &&
        (parameter < 0 || (row.traits & TAKES_STORAGE)))
        kernel.flags |= CLAIMS_REAL_STORAGES;
    kernel.parameter = parameter;
    kernel.prepare = prepare;
    kernel.run = run;
    kernel.release = release;
    kernel.update = update;
    kernel.read_values = read_values;
    return kernel;
}

} // namespace

// The list ends with an empty kernel. Of two defaults, the first that accepts a problem runs.
extern "C" const spb_kernel *cuda_kernels(void) {
    static spb_kernel kernels[4 * LAYOUT_COUNT];
    spb_kernel *end = kernels;
    for (spb_op op : {SPB_SPMV, SPB_SPMM})
        for (spb_format format : {SPB_CSR, SPB_BSR, SPB_TUNED, SPB_PACKED}) {
            if (op == SPB_SPMM)
                *end++ = make_kernel(op, format, "spmv", SPMV_FOR_ONE_COLUMN);
            spb_kernel *automatic = end++;
            for (int kind = 0; kind < LAYOUT_COUNT; kind++)
                if (layout_rows[kind].op == op && (layout_rows[kind].formats & SPB_BIT(format)))
                    *end++ = make_kernel(op, format, layout_rows[kind].name, kind);
            // A format with one layout has nothing to choose, so its default has the layout's name.
            const char *alg = end - automatic == 2 ? (--end)->alg : "auto";
            *automatic = make_kernel(op, format, alg, AUTOMATIC);
        }
    *end = {};
    return kernels;
}
