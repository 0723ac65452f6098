#include "bench/cases.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/value.h"
#include "matrix/formats/bsr.h"
#include "matrix/formats/csc.h"
#include "matrix/formats/csr.h"
#include "matrix/formats/sell.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const settings *wanted;
    const kernel_list *kernels;
    const platform *machine;
    const record *about_matrix;
    const spb_matrix *csr, *op_a; /* the same unless A is transposed */
    const spb_matrix *b;          /* A, unless the operation has another */
    spb_index needed;
    case_list *cases;
    spb_error *error;
} case_lister;

static bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static record describe_case(const case_lister *lister, const bench_case *which) {
    const kernel_query *query = &which->selection.query;
    unsigned takes = operations[query->op]->takes;
    record about = *lister->about_matrix;
    about.backend = query->backend;
    about.format = format_names[query->format];
    about.alg = query->alg;
    about.block = query->format == SPB_BSR ? which->block : NO_COUNT;
    about.slice = query->format == SPB_SELL ? which->block : NO_COUNT;
    about.type = type_names[which->kind.type];
    about.index = index_bits(which->kind.index);
    about.nrhs = takes & (OP_TAKES_VECTORS | OP_TAKES_COLUMNS) ? which->kind.nrhs : NO_COUNT;
    about.layout = takes & OP_TAKES_COLUMNS ? layout_names[which->kind.layout] : NULL;
    about.threads = case_runs_in(which, SPB_HOST) ? which->threads : NO_COUNT;
    about.device = case_runs_in(which, SPB_DEVICE) ? lister->wanted->device : NO_COUNT;
    if (lister->wanted->trans != SPB_N)
        about.transpose = which->transposes_natively ? "native" : "explicit";
    return about;
}

static spb_status append(const case_lister *lister, bench_case added) {
    case_list *cases = lister->cases;
    added.about = describe_case(lister, &added);
    for (const bench_case *old = cases->items; old && old < cases->items + cases->count; old++)
        if (records_agree(&old->about, &added.about, MARK_IDENTITY))
            return SPB_OK;
    if (!cases->items || cases->count == cases->capacity) {
        cases->capacity = 2 * cases->capacity + 16;
        bench_case *grown = realloc(cases->items, cases->capacity * sizeof *grown);
        if (!grown)
            return FAIL(lister->error, SPB_NO_MEMORY, "there are too many cases");
        cases->items = grown;
    }
    cases->items[cases->count++] = added;
    return SPB_OK;
}

/* Every kernel gets the explicit transpose, so that each has a fair rival. */
static spb_status append_for_transposes(const case_lister *lister, bench_case added) {
    int how = lister->wanted->trans == SPB_N ? TRANSPOSE_EXPLICIT : lister->wanted->transpose;
    bench_case native = added;
    native.transposes_natively = true;
    if (how != TRANSPOSE_EXPLICIT && (added.selection.kernels[0]->flags & SPB_KERNEL_TRANSPOSES))
        RETURN_IF_FAILED(append(lister, native));
    return how == TRANSPOSE_NATIVE ? SPB_OK : append(lister, added);
}

static spb_status append_for_threads(const case_lister *lister, bench_case added) {
    const number_list *threads = &lister->wanted->threads;
    bool threaded = added.selection.kernels[0]->flags & SPB_KERNEL_THREADED;
    added.threads = threaded ? omp_get_max_threads() : 1;
    if (!threaded || threads->count == 0)
        return append_for_transposes(lister, added);
    for (int i = 0; i < threads->count; i++) {
        added.threads = (int)threads->items[i];
        RETURN_IF_FAILED(append_for_transposes(lister, added));
    }
    return SPB_OK;
}

/* What a case is made from, while the settings' lists are being multiplied out. */
typedef struct {
    const char *backend;
    format_spec spec;
    operand_kind kind;
} case_draft;

static bench_case case_with_alg(const case_lister *lister, case_draft of, const char *alg) {
    kernel_query query = {.backend = of.backend,
                          .alg = alg,
                          .op = lister->wanted->op,
                          .format = of.spec.format,
                          .type = of.kind.type,
                          .index = of.kind.index,
                          .deterministic = lister->wanted->deterministic};
    return (bench_case){.selection = select_kernels(lister->kernels, query),
                        .block = of.spec.block,
                        .kind = of.kind,
                        .threads = 1};
}

/* A back end that was named says so if it lacks a format that was, or CSR. ref has only CSR. */
static bool lack_gets_a_row(const settings *wanted, const bench_case *lacking) {
    const kernel_query *query = &lacking->selection.query;
    return name_list_has(&wanted->backends, query->backend) && !same(query->backend, "ref") &&
           (wanted->formats.count > 0 || query->format == SPB_CSR) &&
           !case_is_optional(lacking, wanted);
}

static spb_status add_algorithms(const case_lister *lister, case_draft of) {
    const name_list *algs = &lister->wanted->algs;
    bool all = name_list_has(algs, "all"), any = false;
    bench_case usual = case_with_alg(lister, of, DEFAULT_ALG);
    const spb_kernel *usual_kernel = usual.selection.kernels[0];
    if (usual_kernel && (all || name_list_has(algs, DEFAULT_ALG))) {
        any = true;
        RETURN_IF_FAILED(append_for_threads(lister, usual));
    }
    for (int i = 0; i < lister->kernels->count; i++) {
        const spb_kernel *kernel = lister->kernels->items[i];
        bool is_wanted = name_list_has(algs, kernel->alg) || (all && kernel != usual_kernel);
        if (!is_wanted || !kernel_suits(kernel, &usual.selection.query))
            continue;
        any = true;
        RETURN_IF_FAILED(append_for_threads(lister, case_with_alg(lister, of, kernel->alg)));
    }
    if (any || !lack_gets_a_row(lister->wanted, &usual))
        return SPB_OK;
    return append(lister, case_with_alg(lister, of, algs->items[0]));
}

/* Whether the kernel at `at` is the first of a back end that is wanted and can run. */
static bool starts_backend(const case_lister *lister, int at) {
    const spb_kernel *kernel = lister->kernels->items[at];
    return kernels_starts_backend(lister->kernels, at) &&
           settings_want_backend(lister->wanted, kernel->backend) &&
           platform_can_run(lister->machine, kernel);
}

static spb_status add_baselines(const case_lister *lister, case_draft of) {
    static const char *const backends[] = {"ref", "cusparse"};
    of.spec = (format_spec){.format = SPB_CSR};
    for (int i = 0; i < COUNT_OF(backends); i++) {
        of.backend = backends[i];
        bench_case baseline = case_with_alg(lister, of, DEFAULT_ALG);
        if (baseline.selection.kernels[0] && settings_want_backend(lister->wanted, of.backend) &&
            platform_can_run(lister->machine, baseline.selection.kernels[0]))
            RETURN_IF_FAILED(append_for_threads(lister, baseline));
    }
    return SPB_OK;
}

static bool any_kernel_takes(const case_lister *lister, spb_format format) {
    for (int i = 0; i < lister->kernels->count; i++)
        if (lister->kernels->items[i]->format == format &&
            lister->kernels->items[i]->op == (spb_op)lister->wanted->op)
            return true;
    return false;
}

/* SELL may be built from A or from its transpose. BSR is as large either way. */
static spb_status most_stored(const case_lister *lister, format_spec spec, int64_t *stored) {
    if (spec.format == SPB_BSR)
        return bsr_stored(lister->csr, spec.block, stored, lister->error);
    *stored = sell_stored(lister->csr, spec.block);
    if (lister->op_a != lister->csr)
        *stored = max64(*stored, sell_stored(lister->op_a, spec.block));
    return SPB_OK;
}

static spb_status add_format(const case_lister *lister, case_draft of, bool index_is_auto) {
    bool is_auto_block = of.spec.format == SPB_BSR && of.spec.block == BLOCK_AUTO;
    bool is_sell = of.spec.format == SPB_SELL, is_asked_for = lister->wanted->formats.count > 0;
    if (!is_asked_for && !any_kernel_takes(lister, of.spec.format))
        return SPB_OK;
    spb_matrix typed = *lister->csr;
    typed.type = of.kind.type;
    if (is_auto_block)
        RETURN_IF_FAILED(bsr_best_block(&typed, &of.spec.block, lister->error));
    int64_t stored = 0;
    if (is_sell || (is_auto_block && !is_asked_for))
        RETURN_IF_FAILED(most_stored(lister, of.spec, &stored));
    if (!is_asked_for && stored > 2 * typed.nnz) /* mostly padding */
        return SPB_OK;
    if (is_sell && index_is_auto && of.kind.index == SPB_I32)
        of.kind.index = index_for(stored);
    for (int i = 0; i < lister->kernels->count; i++) {
        of.backend = lister->kernels->items[i]->backend;
        if (starts_backend(lister, i))
            RETURN_IF_FAILED(add_algorithms(lister, of));
    }
    return SPB_OK;
}

static spb_status add_kind(const case_lister *lister, operand_kind kind, bool index_is_auto) {
    static const number_list usual = {
        .count = 6, .items = {SPB_CSR, SPB_COO, SPB_SELL, SPB_BSR, SPB_TUNED, SPB_PACKED}};
    static const number_list unblocked = {.count = 1};
    const settings *wanted = lister->wanted;
    case_draft of = {.kind = kind};
    RETURN_IF_FAILED(add_baselines(lister, of));
    const number_list *formats = wanted->formats.count ? &wanted->formats : &usual;
    for (int i = 0; i < formats->count; i++) {
        of.spec.format = formats->items[i];
        const number_list *sizes = of.spec.format == SPB_BSR    ? &wanted->blocks
                                   : of.spec.format == SPB_SELL ? &wanted->slices
                                                                : &unblocked;
        for (int j = 0; j < sizes->count; j++) {
            of.spec.block = sizes->items[j];
            RETURN_IF_FAILED(add_format(lister, of, index_is_auto));
        }
    }
    return SPB_OK;
}

static spb_status check_type(const case_lister *lister, spb_type type) {
    if (type_is_complex(type))
        return SPB_OK;
    if (type_is_complex(lister->csr->type) || type_is_complex(lister->b->type))
        return FAIL(lister->error, SPB_BAD_INPUT, "%s is complex, and %s is not",
                    type_is_complex(lister->csr->type) ? "the matrix" : "B", type_names[type]);
    if (lister->wanted->alpha.im != 0 || lister->wanted->beta.im != 0)
        return FAIL(lister->error, SPB_BAD_INPUT,
                    "a complex alpha or beta needs --type=c128 or c64");
    return SPB_OK;
}

static spb_status add_type(const case_lister *lister, spb_type type, int64_t index) {
    const settings *wanted = lister->wanted;
    RETURN_IF_FAILED(check_type(lister, type));
    for (int i = 0; i < wanted->nrhs.count; i++)
        for (int j = 0; j < wanted->layouts.count; j++) {
            operand_kind kind = {.type = type,
                                 .index = index == INDEX_AUTO ? lister->needed : index,
                                 .nrhs = wanted->nrhs.items[i],
                                 .layout = wanted->layouts.items[j]};
            RETURN_IF_FAILED(add_kind(lister, kind, index == INDEX_AUTO));
        }
    return SPB_OK;
}

static spb_status find_needed_index(case_lister *lister) {
    lister->needed = index_for(max64(csr_largest_index(lister->csr), csr_largest_index(lister->b)));
    const operation *op = operations[lister->wanted->op];
    if (!op->result_index || lister->needed == SPB_I64)
        return SPB_OK;
    return op->result_index(lister->op_a, lister->b, &lister->needed, lister->error);
}

spb_status cases_list(const settings *wanted, const platform *machine, const op_inputs *inputs,
                      const record *about_matrix, case_list *cases, spb_error *error) {
    spb_status status;
    const spb_matrix *csr = inputs->a, *b = op_inputs_b(inputs);
    spb_matrix transpose = {0};
    case_lister lister = {.wanted = wanted,
                          .kernels = &machine->kernels,
                          .machine = machine,
                          .about_matrix = about_matrix,
                          .csr = csr,
                          .op_a = csr,
                          .b = b,
                          .cases = cases,
                          .error = error};
    number_list natural = {.count = 1, .items = {type_is_complex(b->type) ? b->type : csr->type}};
    const number_list *types = wanted->types.count ? &wanted->types : &natural;
    *cases = (case_list){0};
    if (wanted->trans != SPB_N) {
        lister.op_a = &transpose;
        TRY(csr_transpose(csr, &transpose, error));
    }
    TRY(find_needed_index(&lister));
    for (int i = 0; i < types->count; i++)
        for (int j = 0; j < wanted->indices.count; j++)
            TRY(add_type(&lister, types->items[i], wanted->indices.items[j]));
done:
    matrix_free(&transpose);
    return status;
}

bool case_is_optional(const bench_case *which, const settings *wanted) {
    return (which->transposes_natively && wanted->transpose != TRANSPOSE_NATIVE) ||
           (which->selection.query.format == SPB_PACKED &&
            !settings_name_format(wanted, SPB_PACKED));
}
