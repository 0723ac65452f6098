// The `cuda` back end's SpMV: a kernel for each layout, and one for each format that chooses.
#include "kernels/cuda/spmv/values/origins.cuh"

#include <cstdio>
#include <memory>

extern "C" {
#include "device/runtime/small_kernels.h"
}

namespace {

constexpr int AUTOMATIC = -1;

Layout *(*const new_layout[LAYOUT_COUNT])() = {
#define LAYOUT(name, ...) new_##name##_layout,
#include "kernels/cuda/spmv/choice/layouts.def"
};

// A layout, with what an update needs to know of its making.
struct State {
    Layout *(*make)();
    survey found;
    bool packs;
    std::unique_ptr<Layout> layout{make()};
    Origins origins{};
};

void release(void *state) {
    delete static_cast<State *>(state);
}

spb_status build(State *state, const spb_matrix &a, spb_plan *plan, spb_error *error) {
    release(plan->state);
    plan->state = state;
    RETURN_IF_FAILED(state->layout->build(a, state->found, error));
    plan->bytes = state->layout->bytes;
    plan->holds_values = state->layout->stored.start && !state->packs;
    return SPB_OK;
}

// The layout's name, then what it packs: "patch+dict".
void name_variant(layout_kind kind, const survey &found, spb_plan *plan) {
    const layout_row &row = layout_rows[kind];
    const char *packed = !layout_packs(kind, &found)            ? ""
                         : row.traits & USES_CONSTANT_DIAGONALS ? "const"
                         : row.traits & USES_SYMMETRY
                             ? symmetry_label(found.values.symmetry)
                             : coding_label(found.values.coding, found.type);
    snprintf(plan->variant, sizeof plan->variant, "%s%s%s", row.name, *packed ? "+" : "", packed);
}

spb_status build_kind(layout_kind kind, const spb_matrix &a, const survey &found, spb_plan *plan,
                      spb_error *error) {
    survey own = survey_for(kind, &found);
    name_variant(kind, own, plan);
    plan->deterministic = layout_rows[kind].traits & REPEATS;
    return build(new State{new_layout[kind], own, layout_packs(kind, &own)}, a, plan, error);
}

spb_status build_named(layout_kind kind, const spb_matrix &a, survey found, spb_plan *plan,
                       spb_error *error) {
    const layout_row &row = layout_rows[kind];
    found.is_layout_named = true;
    if (!row.estimate(&found).applies)
        return FAIL(error, SPB_UNSUPPORTED, "the %s layout does not apply to this matrix",
                    row.name);
    plan->depends_on_values = layout_packs(kind, &found);
    if (found.format == SPB_PACKED && !plan->depends_on_values)
        return FAIL(error, SPB_UNSUPPORTED, "the %s layout finds nothing to pack in these values",
                    row.name);
    return build_kind(kind, a, found, plan, error);
}

// Building sees the whole matrix, and may refute what the samples suggested. The next layout then
// stands in, or `tile` if memory is short, since that copies no values.
spb_status build_chosen(const spb_problem &problem, const survey &found, spb_plan *plan,
                        spb_error *error) {
    layout_ranking ranking = rank_layouts(&found, problem.deterministic);
    // Even if a plain layout then wins, the values have decided that.
    plan->depends_on_values = ranking.can_pack;
    plan->candidates = ranking.worth_timing;
    if (problem.candidate >= ranking.worth_timing)
        return FAIL(error, SPB_UNSUPPORTED, "there is no candidate %d", problem.candidate);
    spb_status status =
        build_kind(ranking.kinds[problem.candidate], *problem.a, found, plan, error);
    if (status == SPB_OK || problem.candidate > 0)
        return status;
    plan->candidates = 1;
    for (int i = 1; status == SPB_UNSUPPORTED && i < ranking.count; i++)
        status = build_kind(ranking.kinds[i], *problem.a, found, plan, error);
    return status == SPB_NO_MEMORY ? build_kind(LAYOUT_tile, *problem.a, found, plan, error)
                                   : status;
}

spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                   spb_error *error) {
    const spb_matrix &a = *problem->a;
    if (a.nnz == 0) {
        plan->deterministic = true;
        return SPB_OK;
    }
    survey found;
    RETURN_IF_FAILED(take_survey(a, kernel->format, &found, error));
    if (kernel->format == SPB_BSR)
        return build(new State{new_bsr_layout, found, false}, a, plan, error);
    if (kernel->parameter == AUTOMATIC)
        return build_chosen(*problem, found, plan, error);
    return build_named(layout_kind(kernel->parameter), a, found, plan, error);
}

spb_status run(const spb_problem *problem, void *state, spb_error *error) {
    return state ? static_cast<State *>(state)->layout->run(*problem, error)
                 : gpu_scale_y(problem, error);
}

spb_status update(const spb_problem *problem, void *opaque, spb_error *error) {
    auto *state = static_cast<State *>(opaque);
    if (state && state->packs)
        return FAIL(error, SPB_UNSUPPORTED, "the packing depends on the values");
    if (!state || !state->layout->stored.start)
        return SPB_OK;
    if (!state->origins.are_known())
        RETURN_IF_FAILED(state->origins.find(state->make, *problem->a, state->found, error));
    return state->origins.store(*problem->a, state->layout->stored, problem->stream, error);
}

spb_status read_values(const spb_problem *problem, void *opaque, void *values, spb_error *error) {
    const auto *state = static_cast<State *>(opaque);
    spb_matrix csr = *problem->a;
    csr.values = values;
    return state->origins.read_back(state->layout->stored, csr, problem->stream, error);
}

// A list of kernels that ends with an empty one.
struct KernelList {
    spb_kernel kernels[3 * (LAYOUT_COUNT + 1) + 2] = {};
    int count = 0;

    constexpr KernelList() {
        constexpr unsigned USUAL = SPB_KERNEL_DEFAULT | SPB_KERNEL_DETERMINISTIC;
        for (spb_format format : {SPB_CSR, SPB_TUNED, SPB_PACKED}) {
            add(format, "auto", AUTOMATIC, USUAL);
#define LAYOUT(name, formats, traits, types)                                                       \
    if ((formats)&SPB_BIT(format))                                                                 \
        add(format, #name, LAYOUT_##name, (traits)&REPEATS ? SPB_KERNEL_DETERMINISTIC : 0, types,  \
            (traits)&NEEDS_32_BITS ? SPB_BIT(SPB_I32) : SPB_ALL_INDICES);
#include "kernels/cuda/spmv/choice/layouts.def"
        }
        add(SPB_BSR, "teams", 0, USUAL | SPB_KERNEL_COLUMN_BLOCKS);
    }

    constexpr void add(spb_format format, const char *alg, int layout, unsigned flags,
                       unsigned types = SPB_ALL_TYPES, unsigned indices = SPB_ALL_INDICES) {
        spb_kernel &kernel = kernels[count++];
        kernel.backend = "cuda";
        kernel.alg = alg;
        kernel.op = SPB_SPMV;
        kernel.format = format;
        kernel.place = SPB_DEVICE;
        kernel.types = types;
        kernel.indices = indices;
        kernel.flags = flags;
        kernel.parameter = layout;
        kernel.prepare = prepare;
        kernel.run = run;
        kernel.release = release;
        kernel.update = update;
        kernel.read_values = read_values;
    }
};

constexpr KernelList list;

} // namespace

extern "C" const spb_kernel *cuda_spmv_kernels(void) {
    return list.kernels;
}
