#include "bench/cases.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"
#include "kernels/registry/plugin.h"
#include "matrix/formats/bsr.h"
#include "matrix/formats/csc.h"
#include "matrix/formats/csr.h"
#include "matrix/formats/sell.h"

#include <omp.h>
#include <string.h>

typedef struct {
    const settings *options;
    const char *first_alg; /* Records point to it, so it outlives the options of one method. */
    const platform *machine;
    const record *matrix_description;
    const spb_matrix *csr, *op_a; /* These are the same unless A is transposed. */
    const spb_matrix *b;          /* This is A, unless the operation has a B. */
    spb_index needed_index;
    case_list *cases;
    spb_error *error;
} case_lister;

static record describe_case(const case_lister *lister, const bench_case *draft) {
    const kernel_query *query = &draft->selection.query;
    unsigned takes = operations[query->op]->takes;
    record description = *lister->matrix_description;
    description.backend = query->backend;
    description.format = format_names[query->format];
    description.alg = query->alg;
    description.block = query->format == SPB_BSR ? draft->block : NO_COUNT;
    description.slice = query->format == SPB_SELL ? draft->block : NO_COUNT;
    description.type = type_names[draft->kind.type];
    description.storage = type_names[draft->kind.storage];
    description.index = index_bits(draft->kind.index);
    description.nrhs = takes & OP_TAKES_X ? draft->kind.nrhs : NO_COUNT;
    description.layout = takes & OP_TAKES_COLUMNS ? layout_names[draft->kind.layout] : NULL;
    description.threads = case_runs_in(draft, SPB_HOST) ? draft->threads : NO_COUNT;
    description.device = case_runs_in(draft, SPB_DEVICE) ? lister->options->device : NO_COUNT;
    if (lister->options->trans != SPB_N)
        description.transpose = draft->transposes_natively ? "native" : "explicit";
    return description;
}

static spb_status append(const case_lister *lister, bench_case draft) {
    case_list *cases = lister->cases;
    draft.description = describe_case(lister, &draft);
    for (int i = 0; i < cases->count; i++)
        if (records_agree(&cases->items[i].description, &draft.description, MARK_IDENTITY))
            return SPB_OK;
    RETURN_IF_FAILED(MAKE_ROOM(cases, 1, lister->error));
    cases->items[cases->count++] = draft;
    return SPB_OK;
}

/* Every kernel gets the explicit transpose, so that each has a fair rival. */
static spb_status append_for_transposes(const case_lister *lister, bench_case draft) {
    int mode = lister->options->trans == SPB_N ? TRANSPOSE_EXPLICIT : lister->options->transpose;
    bench_case native = draft;
    native.transposes_natively = true;
    if (mode != TRANSPOSE_EXPLICIT && (draft.selection.kernels[0]->flags & SPB_KERNEL_TRANSPOSES))
        RETURN_IF_FAILED(append(lister, native));
    return mode == TRANSPOSE_NATIVE ? SPB_OK : append(lister, draft);
}

static spb_status append_for_threads(const case_lister *lister, bench_case draft) {
    const number_list *threads = &lister->options->threads;
    bool is_threaded = draft.selection.kernels[0]->flags & SPB_KERNEL_THREADED;
    draft.threads = is_threaded ? omp_get_max_threads() : 1;
    if (!is_threaded || threads->count == 0)
        return append_for_transposes(lister, draft);
    for (int i = 0; i < threads->count; i++) {
        draft.threads = (int)threads->items[i];
        RETURN_IF_FAILED(append_for_transposes(lister, draft));
    }
    return SPB_OK;
}

/* Gives a draft, whose query lacks only the algorithm, its kernels. */
static bench_case case_with_alg(const case_lister *lister, bench_case draft, const char *alg) {
    draft.selection.query.alg = alg;
    draft.selection = select_kernels(&lister->machine->kernels, draft.selection.query);
    return draft;
}

/* A back end that was named says so if it lacks a format that was, or CSR. */
static bool lack_gets_a_row(const settings *options, const bench_case *draft) {
    const kernel_query *query = &draft->selection.query;
    return name_list_has(&options->backends, query->backend) &&
           (!backend_named(query->backend)->is_plain_loop || options->methods.count > 0) &&
           (options->formats.count > 0 || query->format == SPB_CSR) &&
           !case_is_optional(draft, options);
}

static spb_status add_algorithms(const case_lister *lister, bench_case draft) {
    const name_list *algs = &lister->options->algs;
    bool wants_all = name_list_has(algs, "all");
    bench_case usual = case_with_alg(lister, draft, DEFAULT_ALG);
    const spb_kernel *usual_kernel = usual.selection.kernels[0];
    bool has_case = usual_kernel && (wants_all || name_list_has(algs, DEFAULT_ALG));
    if (has_case)
        RETURN_IF_FAILED(append_for_threads(lister, usual));
    for (int i = 0; i < lister->machine->kernels.count; i++) {
        const spb_kernel *kernel = lister->machine->kernels.items[i];
        bool is_wanted = name_list_has(algs, kernel->alg) || (wants_all && kernel != usual_kernel);
        if (!is_wanted || !kernel_suits(kernel, &draft.selection.query))
            continue;
        has_case = true;
        RETURN_IF_FAILED(append_for_threads(lister, case_with_alg(lister, draft, kernel->alg)));
    }
    if (has_case || !lack_gets_a_row(lister->options, &draft))
        return SPB_OK;
    return append(lister, case_with_alg(lister, draft, lister->first_alg));
}

static bool is_usable(const case_lister *lister, const spb_kernel *kernel) {
    return kernel && settings_want_backend(lister->options, kernel->backend) &&
           platform_can_run(lister->machine, kernel);
}

/* Leaves out those that the loaded library lacks. */
static spb_status add_other_algorithms(const case_lister *lister, bench_case usual) {
    const platform *machine = lister->machine;
    const backend_traits *backend = backend_named(usual.selection.query.backend);
    for (int i = 0; i < machine->kernels.count; i++) {
        const spb_kernel *kernel = machine->kernels.items[i];
        if (kernel == usual.selection.kernels[0] || !kernel_suits(kernel, &usual.selection.query))
            continue;
        if (!backend->is_missing ||
            !backend->is_missing(kernel, usual.kind.index, machine->cusparse.version,
                                 machine->gpu.capability))
            RETURN_IF_FAILED(append_for_threads(lister, case_with_alg(lister, usual, kernel->alg)));
    }
    return SPB_OK;
}

static spb_status add_baselines(const case_lister *lister, bench_case draft) {
    draft.selection.query.format = SPB_CSR;
    for (const backend_traits *backend = builtin_backends; backend->name; backend++) {
        draft.selection.query.backend = backend->name;
        bench_case baseline = case_with_alg(lister, draft, DEFAULT_ALG);
        if (backend->baseline_rank == 0 || !is_usable(lister, baseline.selection.kernels[0]))
            continue;
        RETURN_IF_FAILED(append_for_threads(lister, baseline));
        if (operations[lister->options->op]->tries_every_baseline)
            RETURN_IF_FAILED(add_other_algorithms(lister, baseline));
    }
    return SPB_OK;
}

/* SELL may be built from A or from its transpose. BSR is as large either way. */
static spb_status most_stored(const case_lister *lister, spb_format format, int64_t block,
                              int64_t *stored) {
    if (format == SPB_BSR)
        return bsr_stored(lister->csr, block, stored, lister->error);
    *stored = sell_stored(lister->csr, block);
    if (lister->op_a != lister->csr)
        *stored = max64(*stored, sell_stored(lister->op_a, block));
    return SPB_OK;
}

static spb_status add_format(const case_lister *lister, bench_case draft, bool index_is_auto) {
    const kernel_list *kernels = &lister->machine->kernels;
    kernel_query *query = &draft.selection.query;
    bool is_auto_block = query->format == SPB_BSR && draft.block == BLOCK_AUTO;
    bool is_sell = query->format == SPB_SELL, is_asked_for = lister->options->formats.count > 0;
    if (!is_asked_for && !(operations[query->op]->formats & SPB_BIT(query->format)))
        return SPB_OK;
    spb_matrix typed = *lister->csr;
    typed.type = query->type;
    if (is_auto_block)
        RETURN_IF_FAILED(bsr_best_block(&typed, &draft.block, lister->error));
    int64_t stored = 0;
    if (is_sell || (is_auto_block && !is_asked_for))
        RETURN_IF_FAILED(most_stored(lister, query->format, draft.block, &stored));
    if (!is_asked_for && stored > 2 * typed.nnz) /* It would be mostly padding. */
        return SPB_OK;
    if (is_sell && index_is_auto && query->index == SPB_I32)
        query->index = draft.kind.index = index_for(stored);
    for (int i = 0; i < kernels->count; i++) {
        query->backend = kernels->items[i]->backend;
        if (kernels_starts_backend(kernels, i) && is_usable(lister, kernels->items[i]))
            RETURN_IF_FAILED(add_algorithms(lister, draft));
    }
    return SPB_OK;
}

static spb_status add_formats(const case_lister *lister, bench_case draft, bool index_is_auto) {
    static const number_list usual_formats = {
        .count = 6, .items = {SPB_CSR, SPB_COO, SPB_SELL, SPB_BSR, SPB_TUNED, SPB_PACKED}};
    static const number_list no_blocks = {.count = 1};
    const settings *options = lister->options;
    const number_list *formats = options->formats.count ? &options->formats : &usual_formats;
    for (int i = 0; i < formats->count; i++) {
        spb_format format = draft.selection.query.format = formats->items[i];
        const number_list *sizes = format == SPB_BSR    ? &options->blocks
                                   : format == SPB_SELL ? &options->slices
                                                        : &no_blocks;
        for (int j = 0; j < sizes->count; j++) {
            draft.block = sizes->items[j];
            RETURN_IF_FAILED(add_format(lister, draft, index_is_auto));
        }
    }
    return SPB_OK;
}

static spb_status add_method(const case_lister *lister, const named_method *method,
                             bench_case draft, bool index_is_auto) {
    settings method_options = settings_for_method(lister->options, method);
    case_lister method_lister = *lister;
    method_lister.options = &method_options;
    method_lister.first_alg = method->alg;
    return add_formats(&method_lister, draft, index_is_auto);
}

static spb_status add_kind(const case_lister *lister, operand_kind kind, bool index_is_auto) {
    const settings *options = lister->options;
    bench_case draft = {.kind = kind, .threads = 1};
    draft.selection.query = (kernel_query){.op = options->op,
                                           .type = kind.type,
                                           .storage = kind.storage,
                                           .index = kind.index,
                                           .deterministic = options->deterministic};
    if (options->methods.count == 0) {
        RETURN_IF_FAILED(add_baselines(lister, draft));
        RETURN_IF_FAILED(add_formats(lister, draft, index_is_auto));
    }
    for (int i = 0; i < options->methods.count; i++)
        RETURN_IF_FAILED(add_method(lister, &options->methods.items[i], draft, index_is_auto));
    /* A named baseline runs too. If it is among the cases already, this adds nothing. */
    const named_method *baseline = &options->baseline.method;
    if (!baseline_is_named(&options->baseline) || baseline->format == FORMAT_ANY)
        return SPB_OK;
    return add_method(lister, baseline, draft, index_is_auto);
}

static spb_status check_type(const case_lister *lister, spb_type type) {
    if (type_is_complex(type))
        return SPB_OK;
    if (type_is_complex(lister->csr->type) || type_is_complex(lister->b->type))
        return FAIL(lister->error, SPB_BAD_INPUT, "%s is complex, and %s is not",
                    type_is_complex(lister->csr->type) ? "the matrix" : "B", type_names[type]);
    if (lister->options->alpha.im != 0 || lister->options->beta.im != 0)
        return FAIL(lister->error, SPB_BAD_INPUT,
                    "a complex alpha or beta needs --type=c128 or c64");
    return SPB_OK;
}

static spb_status add_shapes(const case_lister *lister, spb_type type, spb_type storage,
                             int64_t index) {
    const settings *options = lister->options;
    for (int i = 0; i < options->nrhs.count; i++)
        for (int j = 0; j < options->layouts.count; j++) {
            operand_kind kind = {.type = type,
                                 .storage = storage,
                                 .index = index == INDEX_AUTO ? lister->needed_index : index,
                                 .nrhs = options->nrhs.items[i],
                                 .layout = options->layouts.items[j]};
            RETURN_IF_FAILED(add_kind(lister, kind, index == INDEX_AUTO));
        }
    return SPB_OK;
}

static spb_status add_type(const case_lister *lister, spb_type type) {
    const number_list *indices = &lister->options->indices;
    number_list storages;
    RETURN_IF_FAILED(check_type(lister, type));
    RETURN_IF_FAILED(settings_storages(lister->options, type, &storages, lister->error));
    for (int i = 0; i < storages.count; i++)
        for (int j = 0; j < indices->count; j++)
            RETURN_IF_FAILED(add_shapes(lister, type, storages.items[i], indices->items[j]));
    return SPB_OK;
}

static spb_status find_needed_index(case_lister *lister) {
    lister->needed_index =
        index_for(max64(csr_largest_index(lister->csr), csr_largest_index(lister->b)));
    const operation *op = operations[lister->options->op];
    if (!op->result_index || lister->needed_index == SPB_I64)
        return SPB_OK;
    return op->result_index(lister->op_a, lister->b, &lister->needed_index, lister->error);
}

spb_status cases_list(const settings *options, const platform *machine, const op_inputs *inputs,
                      const record *matrix_description, case_list *cases, spb_error *error) {
    spb_status status;
    const spb_matrix *csr = inputs->a, *b = op_inputs_b(inputs);
    spb_matrix transpose = {0};
    case_lister lister = {.options = options,
                          .first_alg = options->algs.items[0],
                          .machine = machine,
                          .matrix_description = matrix_description,
                          .csr = csr,
                          .op_a = csr,
                          .b = b,
                          .cases = cases,
                          .error = error};
    number_list natural_type = {.count = 1,
                                .items = {type_is_complex(b->type) ? b->type : csr->type}};
    const number_list *types = options->types.count ? &options->types : &natural_type;
    *cases = (case_list){0};
    if (options->trans != SPB_N) {
        lister.op_a = &transpose;
        TRY(csr_transpose(csr, &transpose, error));
    }
    TRY(find_needed_index(&lister));
    for (int i = 0; i < types->count; i++)
        TRY(add_type(&lister, types->items[i]));
done:
    matrix_free(&transpose);
    return status;
}

static bool are_rivals(const bench_case *one, const bench_case *other) {
    const spb_kernel *kernel = one->selection.kernels[0], *rival = other->selection.kernels[0];
    if (!kernel || !rival || !kernel_is_renamed(kernel) || !kernel_is_renamed(rival))
        return false;
    record description = other->description;
    description.backend = one->description.backend;
    return kernel->place == rival->place &&
           records_agree(&one->description, &description, MARK_IDENTITY);
}

int cases_gather_rivals(case_list *cases, int first) {
    bench_case *items = cases->items;
    int end = first + 1;
    for (int i = end; i < cases->count && end - first < MOST_ALTERNATING; i++)
        if (are_rivals(&items[first], &items[i])) {
            bench_case rival = items[i];
            memmove(&items[end + 1], &items[end], (i - end) * sizeof rival);
            items[end++] = rival;
        }
    return end - first;
}

bool case_is_optional(const bench_case *draft, const settings *options) {
    return (draft->transposes_natively && options->transpose != TRANSPOSE_NATIVE) ||
           (draft->selection.query.format == SPB_PACKED &&
            !settings_name_format(options, SPB_PACKED));
}
