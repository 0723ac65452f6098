// The `cuda` back end's SpMM: a kernel for each layout, and one for each format that chooses.
#include "kernels/cuda/spmm/block/condensed.cuh"
#include "kernels/cuda/spmm/passes.cuh"

#include <cstdio>
#include <memory>

extern "C" {
#include "matrix/formats/dense.h"

const spb_kernel *cuda_spmv_kernels(void);
}

namespace {

constexpr int AUTOMATIC = -1;

struct State {
    std::unique_ptr<Product> product;
    Passes passes{};
};

void release(void *state) {
    delete static_cast<State *>(state);
}

spb_status take_spmm_survey(const spb_problem &problem, spb_format format, spmm_survey *found,
                            spb_error *error) {
    const spb_matrix &a = *problem.a;
    *found = {};
    found->nrhs = problem.nrhs;
    found->by_columns = problem.layout == SPB_COLUMN_MAJOR;
    RETURN_IF_FAILED(take_survey(a, format, &found->matrix, error));
    const spmm_layout_row &tensor = spmm_layout_rows[SPMM_TENSOR];
    if (!(tensor.types & SPB_BIT(a.type)) || !(tensor.formats & SPB_BIT(format)))
        return SPB_OK;
    RETURN_IF_FAILED(has_tensor_kernel(&found->has_tensor_cores, error));
    if (format != SPB_BSR)
        return sample_window_density(a, &found->window_density, error);
    found->window_density = double(a.block) / round_up(a.block, CondensedWindows::HEIGHT);
    return SPB_OK;
}

spb_status build(const spb_problem &problem, const spmm_survey &found, const spmm_choice &how,
                 spb_plan *plan, spb_error *error) {
    release(plan->state);
    auto *state = new State{std::unique_ptr<Product>(new_product(how.layout))};
    plan->state = state;
    RETURN_IF_FAILED(state->product->build(*problem.a, found, how, error));
    RETURN_IF_FAILED(state->passes.reserve(problem, *state->product, how.stages_y, error));
    bool is_coded = how.coding != CODING_FULL;
    snprintf(plan->variant, sizeof plan->variant, "%s%s%s", spmm_layout_rows[how.layout].name,
             is_coded ? "+" : "", is_coded ? coding_label(how.coding, problem.a->type) : "");
    plan->bytes = state->product->bytes;
    plan->stored = state->product->stored;
    plan->workspace = state->passes.workspace_bytes;
    return SPB_OK;
}

spb_status build_named(spmm_layout layout, const spb_problem &problem, const spmm_survey &found,
                       spb_plan *plan, spb_error *error) {
    const spmm_layout_row &row = spmm_layout_rows[layout];
    if (row.prospect(&found) == PROSPECT_NONE)
        return FAIL(error, SPB_UNSUPPORTED, "the %s layout does not apply to this problem",
                    row.name);
    if (found.matrix.format == SPB_PACKED && !plan->depends_on_values)
        return FAIL(error, SPB_UNSUPPORTED, "the %s layout finds nothing to pack in these values",
                    row.name);
    return build(problem, found, spmm_settings(layout, &found), plan, error);
}

// If memory is short, a layout stands in that copies neither the matrix nor x.
spb_status build_chosen(const spb_problem &problem, spmm_survey found, spb_plan *plan,
                        spb_error *error) {
    spmm_candidates list = list_spmm_candidates(&found, problem.deterministic);
    plan->candidates = list.count;
    if (problem.candidate >= list.count)
        return FAIL(error, SPB_UNSUPPORTED, "there is no candidate %d", problem.candidate);
    spb_status status = build(problem, found, list.choices[problem.candidate], plan, error);
    if (status != SPB_NO_MEMORY || problem.candidate > 0 || found.matrix.format == SPB_BSR)
        return status;
    plan->candidates = 1;
    found.matrix.format = SPB_CSR;
    return build(problem, found, spmm_settings(found.by_columns ? SPMM_COLUMNS : SPMM_ROWS, &found),
                 plan, error);
}

spb_status prepare(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                   spb_error *error) {
    const spb_matrix &a = *problem->a;
    if (!spmm_takes_size(dense_y(problem).stored_rows, dense_x(problem).stored_rows))
        return FAIL(error, SPB_UNSUPPORTED, "its SpMM takes fewer than 2^31 rows and columns");
    if (a.nnz == 0)
        return SPB_OK;
    spmm_survey found;
    RETURN_IF_FAILED(take_spmm_survey(*problem, kernel->format, &found, error));
    // Even if a plain layout then wins, the values have decided that.
    plan->depends_on_values = found.matrix.values.coding != CODING_FULL;
    return kernel->parameter == AUTOMATIC
               ? build_chosen(*problem, found, plan, error)
               : build_named(spmm_layout(kernel->parameter), *problem, found, plan, error);
}

spb_status run(const spb_problem *problem, void *opaque, spb_error *error) {
    const auto *state = static_cast<State *>(opaque);
    return state ? state->passes.run(*problem, *state->product, error)
                 : scale_columns(*problem, error);
}

spb_status update(const spb_problem *, void *opaque, spb_error *error) {
    const auto *state = static_cast<State *>(opaque);
    if (state && state->product->copies_values)
        return FAIL(error, SPB_UNSUPPORTED, "the layout has its own copy of the values");
    return SPB_OK;
}

const spb_kernel *usual_spmv(spb_format format) {
    const spb_kernel *kernel = cuda_spmv_kernels();
    while (kernel->format != format || !(kernel->flags & SPB_KERNEL_DEFAULT))
        kernel++;
    return kernel;
}

spb_status prepare_one_column(const spb_kernel *kernel, const spb_problem *problem, spb_plan *plan,
                              spb_error *error) {
    if (problem->nrhs != 1)
        return FAIL(error, SPB_UNSUPPORTED, "it takes only one column");
    const spb_kernel *spmv = usual_spmv(kernel->format);
    return spmv->prepare(spmv, problem, plan, error);
}

// A list of kernels that ends with an empty one. Of two defaults, the first that accepts runs.
struct KernelList {
    spb_kernel kernels[4 * (SPMM_LAYOUT_COUNT + 2) + 1] = {};
    int count = 0;

    KernelList() {
        for (spb_format format : {SPB_CSR, SPB_BSR, SPB_TUNED, SPB_PACKED}) {
            add_spmv(format);
            add(format, "auto", AUTOMATIC, SPB_KERNEL_DEFAULT, SPB_ALL_TYPES);
            for (int layout = 0; layout < SPMM_LAYOUT_COUNT; layout++) {
                const spmm_layout_row &row = spmm_layout_rows[layout];
                if ((row.formats & SPB_BIT(format)) && (format != SPB_PACKED || row.codes_values))
                    add(format, row.name, layout, 0, row.types);
            }
        }
    }

    void add_spmv(spb_format format) {
        spb_kernel &kernel = kernels[count++] = *usual_spmv(format);
        kernel.alg = "spmv";
        kernel.op = SPB_SPMM;
        kernel.prepare = prepare_one_column;
    }

    void add(spb_format format, const char *alg, int layout, unsigned flags, unsigned types) {
        spb_kernel &kernel = kernels[count++];
        kernel.backend = "cuda";
        kernel.alg = alg;
        kernel.op = SPB_SPMM;
        kernel.format = format;
        kernel.place = SPB_DEVICE;
        kernel.types = types;
        kernel.indices = SPB_ALL_INDICES;
        kernel.flags = flags | SPB_KERNEL_DETERMINISTIC | SPB_KERNEL_ANY_COLUMNS |
                       (format == SPB_BSR ? SPB_KERNEL_COLUMN_BLOCKS : 0);
        kernel.parameter = layout;
        kernel.prepare = prepare;
        kernel.run = run;
        kernel.release = release;
        kernel.update = update;
    }
};

} // namespace

extern "C" const spb_kernel *cuda_spmm_kernels(void) {
    static const KernelList list;
    return list.kernels;
}
