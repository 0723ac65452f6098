/*
 * A layout costs tens of products, and nobody says how many will follow. So AIJ goes on until the
 * products so far would have repaid one, as in the ski rental problem. Values that last get
 * `packed`, which must be built anew when they change. Others get `tuned`, which is updated.
 */
#include "policy.h"

#include "attachment.h"
#include "watch.h"

#include <math.h>

enum {
    DEFAULT_WAIT = 100,  /* products before the first layout */
    UPDATE_WAIT = 16,    /* products that repay an update */
    PASSING_VALUES = 4,  /* Values that serve fewer products say nothing about the next ones. */
    TRIAL_PRODUCTS = 16, /* The layout and AIJ take turns in pairs for this many. */
    LEAST_ENTRIES = 5000
};
static const double LEAST_SPEEDUP = 1.03;
static const int64_t NEVER = INT64_MAX;

typedef enum { TUNED, PACKED, FORMATS } layout_format;

typedef struct {
    int64_t wait; /* the products that repay its build */
    bool won_trial;
} format_history;

/* All of this starts again with a new pattern. */
typedef struct {
    int64_t nnz, products;
    format_history formats[FORMATS];
} pattern_history;

typedef struct {
    int products;
    double build_seconds, layout_seconds, aij_seconds;
} trial_times;

struct policy {
    attachment base;
    bool transposes;
    PetscInt first_wait, threads;
    PetscBool skips_trial;
    const char *blind_spot;

    pattern_history pattern;
    int64_t revision, products, earlier_products; /* of the present values, and of those before */

    layout current;
    layout_format format;
    int64_t layout_revision;
    trial_times trial;
};

static int ranks_on_node;
static PetscLogEvent build_event, update_event;

/* PetscInfo names the calling function, by which users find these lines. */
static PetscErrorCode spbench(const policy *self, Mat mat, const char *event, const char *detail) {
    return PetscInfo(mat, "%s, %" PetscInt_FMT " x %" PetscInt_FMT ": %s%s\n",
                     self->transposes ? "MatMultTranspose" : "MatMult", mat->rmap->n, mat->cmap->n,
                     event, detail);
}

PetscErrorCode policy_initialise(void) {
    MPI_Comm node;
    PetscCallMPI(
        MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    PetscCallMPI(MPI_Comm_size(node, &ranks_on_node));
    PetscCallMPI(MPI_Comm_free(&node));
    PetscCall(PetscLogEventRegister("SpbenchBuild", MAT_CLASSID, &build_event));
    return PetscLogEventRegister("SpbenchUpdate", MAT_CLASSID, &update_event);
}

static void release(attachment *self) {
    layout_free(&((policy *)self)->current);
}

PetscErrorCode policy_find(Mat mat, bool transposes, policy **result) {
    PetscCall(attachment_find(mat, transposes ? "spbench_transposed" : "spbench_plain",
                              sizeof **result, (void **)result));
    policy *self = *result;
    if (self->base.release)
        return 0;
    *self = (policy){
        .transposes = transposes, .first_wait = DEFAULT_WAIT, .threads = 1, .pattern.nnz = -1};
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-mat_spbench_after", &self->first_wait, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-mat_spbench_threads", &self->threads, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-mat_spbench_always", &self->skips_trial, NULL));
    PetscCheck(self->first_wait >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "-mat_spbench_after must be 0 or more");
    PetscCheck(self->threads >= 1 && self->threads <= INT16_MAX, PETSC_COMM_SELF,
               PETSC_ERR_ARG_OUTOFRANGE, "-mat_spbench_threads must be from 1 to %d", INT16_MAX);
    self->base.release = release;
    return 0;
}

static void begin_pattern(policy *self, int64_t nnz) {
    format_history untried = {.wait = self->first_wait, .won_trial = self->skips_trial};
    layout_free(&self->current);
    self->pattern = (pattern_history){.nnz = nnz, .formats = {untried, untried}};
    self->products = self->earlier_products = 0;
}

static void begin_values(policy *self, int64_t revision) {
    if (self->products >= PASSING_VALUES)
        self->earlier_products = self->products;
    self->products = 0;
    self->revision = revision;
    if (self->format == PACKED)
        layout_free(&self->current);
}

/* Gives up this format and the plainer one, until the pattern changes. */
static PetscErrorCode stay_with_aij(policy *self, Mat mat, layout_format format,
                                    const char *reason) {
    layout_free(&self->current);
    self->pattern.formats[format].wait = self->pattern.formats[TUNED].wait = NEVER;
    return spbench(self, mat, "stays with AIJ: ", reason);
}

static PetscErrorCode build(policy *self, Mat mat, layout_format format) {
    int64_t nnz = self->pattern.nnz, y_length = self->transposes ? mat->cmap->n : mat->rmap->n;
    /* AIJ skips empty rows, of which the off-diagonal block of a parallel matrix has many. */
    if (!self->skips_trial && (nnz < LEAST_ENTRIES || nnz < y_length))
        return stay_with_aij(self, mat, PACKED, "it has too few entries");
    layout_request request = {.transposes = self->transposes,
                              .packs = format == PACKED,
                              .is_deterministic = self->skips_trial,
                              .threads = (int)self->threads,
                              .ranks_on_node = ranks_on_node};
    spb_error error;
    PetscCall(PetscLogEventBegin(build_event, mat, 0, 0, 0));
    double start = MPI_Wtime();
    spb_status status = layout_build(&self->current, mat, request, &error);
    if (status == SPB_UNSUPPORTED && format == PACKED) {
        self->pattern.formats[PACKED].wait = NEVER;
        format = TUNED;
        request.packs = false;
        status = layout_build(&self->current, mat, request, &error);
    }
    self->trial = (trial_times){
        .build_seconds = MPI_Wtime() - start, .layout_seconds = INFINITY, .aij_seconds = INFINITY};
    PetscCall(PetscLogEventEnd(build_event, mat, 0, 0, 0));
    if (status != SPB_OK)
        return stay_with_aij(self, mat, PACKED, error.message);
    self->format = format;
    self->layout_revision = self->revision;
    return spbench(self, mat, format == PACKED ? "built packed, " : "built tuned, ",
                   spb_spmv_variant(self->current.plan));
}

static PetscErrorCode update(policy *self, Mat mat) {
    spb_error error;
    if (!layout_has_pattern(&self->current, mat)) {
        begin_pattern(self, self->pattern.nnz);
        return 0;
    }
    PetscCall(PetscLogEventBegin(update_event, mat, 0, 0, 0));
    spb_status status = layout_update(&self->current, &error);
    PetscCall(PetscLogEventEnd(update_event, mat, 0, 0, 0));
    if (status != SPB_OK)
        return stay_with_aij(self, mat, PACKED, error.message);
    self->layout_revision = self->revision;
    return spbench(self, mat, "updated the values", "");
}

static bool has_present_values(const policy *self) {
    return self->current.plan && self->layout_revision == self->revision;
}

/* The present values are expected to last as long as the earlier ones did. */
static PetscErrorCode invest(policy *self, Mat mat) {
    const format_history *formats = self->pattern.formats;
    int64_t lifetime = PetscMax(self->products, self->earlier_products);
    if (self->products < PetscMin(PASSING_VALUES, self->first_wait) ||
        (self->current.plan && self->format == PACKED))
        return 0;
    if (lifetime >= formats[PACKED].wait)
        return build(self, mat, PACKED);
    if (has_present_values(self) || lifetime < PetscMin(UPDATE_WAIT, self->first_wait))
        return 0;
    if (self->current.plan)
        return update(self, mat);
    return self->pattern.products >= formats[TUNED].wait ? build(self, mat, TUNED) : 0;
}

static bool is_on_trial(const policy *self) {
    return has_present_values(self) && !self->pattern.formats[self->format].won_trial;
}

PetscErrorCode policy_choose(policy *self, Mat mat, spb_spmv_plan **plan) {
    matrix_status status;
    *plan = NULL;
    if (mat->rmap->n == 0 || mat->cmap->n == 0)
        return 0;
    PetscCall(watch_status(mat, &status));
    if (status.blind_spot && status.blind_spot != self->blind_spot)
        PetscCall(spbench(self, mat, "stays with AIJ: ", status.blind_spot));
    self->blind_spot = status.blind_spot;
    if (status.blind_spot) {
        layout_free(&self->current);
        return 0;
    }
    int64_t nnz = internals_arrays(mat).offsets[mat->rmap->n];
    if (nnz != self->pattern.nnz)
        begin_pattern(self, nnz);
    if (status.revision != self->revision)
        begin_values(self, status.revision);
    if (nnz > 0)
        PetscCall(invest(self, mat));
    self->products++;
    self->pattern.products++;
    bool is_turn_of_aij = is_on_trial(self) && self->trial.products % 4 >= 2;
    if (has_present_values(self) && !is_turn_of_aij)
        *plan = self->current.plan;
    return 0;
}

/* The trial times the program's own products, so both sides meet the caches that the solver leaves.
 */
PetscErrorCode policy_record(policy *self, Mat mat, bool used_plan, double seconds) {
    trial_times *trial = &self->trial;
    if (!is_on_trial(self))
        return 0;
    double *best_seconds = used_plan ? &trial->layout_seconds : &trial->aij_seconds;
    *best_seconds = fmin(*best_seconds, seconds);
    if (++trial->products < TRIAL_PRODUCTS)
        return 0;
    double speedup = trial->aij_seconds / trial->layout_seconds;
    char verdict[64];
    snprintf(verdict, sizeof verdict, "the layout has %.2f times AIJ's speed", speedup);
    if (!(speedup >= LEAST_SPEEDUP))
        return stay_with_aij(self, mat, self->format, verdict);
    double break_even = trial->build_seconds / (trial->aij_seconds - trial->layout_seconds);
    self->pattern.formats[self->format] = (format_history){
        .wait = PetscMax((int64_t)break_even, self->first_wait), .won_trial = true};
    return spbench(self, mat, verdict, "");
}
