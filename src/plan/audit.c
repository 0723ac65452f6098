#include "plan/audit.h"

#include "base/error.h"
#include "base/threads.h"
#include "base/value.h"
#include "device/place.h"
#include "device/runtime/small_kernels.h"

enum {
    DETERMINISM_REPEATS = 2,
    /* In the pause, work on another stream runs ahead of the change of x. */
    PAUSE_US = 300,
    PLUGIN_PAUSE_US = 3000,
    FINITE_BYTE = 0x4d, /* This byte makes a large number in every value type. */
    AS_LEFT = -1
};

static const char RETURNS_EARLY[] = "it returns before its result is complete, as if a thread "
                                    "were still at work";

/* A sample's result, negated again if x was, must be the reference's. */
typedef struct {
    audit *owner;
    bool negates;
    int y_byte; /* what the result is filled with if it is not read, or AS_LEFT */
} audit_sample;

static spb_status negate_result(const runnable *subject, spb_error *error) {
    return span_negate(subject->op->operands->result_values(subject->problem),
                       subject->problem->stream, error);
}

static spb_status set_sign_of_x(audit *self, bool is_negated, spb_error *error) {
    if (self->x_is_negated == is_negated)
        return SPB_OK;
    self->x_is_negated = is_negated;
    return span_negate(runnable_x(self->subject), self->subject->problem->stream, error);
}

/* Where there is no x to negate, the old result is negated instead, so that it is not right. */
static spb_status change_vectors(void *context, spb_error *error) {
    const audit_sample *sample = context;
    runnable *subject = sample->owner->subject;
    bool reads_y = !scalar_is_zero(subject->problem->beta);
    if (reads_y || sample->y_byte != AS_LEFT)
        RETURN_IF_FAILED(runnable_reset(subject, sample->y_byte, error));
    if (subject->kernel->place == SPB_DEVICE)
        RETURN_IF_FAILED(gpu_pause(kernel_is_plugin(subject->kernel) ? PLUGIN_PAUSE_US : PAUSE_US,
                                   subject->problem->stream, error));
    RETURN_IF_FAILED(set_sign_of_x(sample->owner, sample->negates, error));
    bool negates_y = sample->negates && (reads_y || !subject->problem->x);
    return negates_y ? negate_result(subject, error) : SPB_OK;
}

/* This runs as the timer stops, so that whatever the kernel writes later has the wrong sign. */
static spb_status seal_result(void *context, spb_error *error) {
    const audit_sample *sample = context;
    const runnable *subject = sample->owner->subject;
    RETURN_IF_FAILED(runnable_copy_result(subject, subject->problem, error));
    return sample->negates ? negate_result(subject, error) : SPB_OK;
}

static spb_status result_checksum(const runnable *subject, uint64_t *checksum, spb_error *error) {
    const spb_problem *problem = subject->problem;
    *checksum = 0;
    return problem->c
               ? matrix_checksum(problem->c, checksum, error)
               : span_checksum(subject->op->operands->result_values(problem), checksum, error);
}

/* Once the audit has its verdict, further results are not judged. */
static verdict verify(audit *self, const op_result *result) {
    if (!audit_is_open(self))
        return (verdict){.kind = VERDICT_RIGHT};
    verdict evidence = self->subject->op->verify(self->expected, result);
    self->outcome.max_rel_err = fmax(self->outcome.max_rel_err, evidence.max_rel_err);
    self->outcome.scaled_err = fmax(self->outcome.scaled_err, evidence.scaled_err);
    return evidence;
}

/* A result with the first one's checksum need be neither fetched nor verified. */
static spb_status judge(audit *self, bool is_repeat, verdict *evidence, spb_error *error) {
    uint64_t checksum;
    *evidence = (verdict){.kind = VERDICT_RIGHT};
    self->repeats += is_repeat;
    RETURN_IF_FAILED(result_checksum(self->subject, &checksum, error));
    if (checksum == self->first_checksum)
        return SPB_OK;
    op_result result = {0};
    spb_status status = runnable_fetch(self->subject, &result, error);
    if (status == SPB_OK && !op_result_same(self->first, &result)) {
        self->varies |= is_repeat;
        *evidence = verify(self, &result);
    }
    op_result_free(&result);
    return status;
}

static spb_status judge_sample(const audit_sample *sample, verdict *evidence, spb_error *error) {
    const runnable *subject = sample->owner->subject;
    RETURN_IF_FAILED(place_wait(subject->kernel->place, error));
    if (sample->negates && !subject->problem->x)
        RETURN_IF_FAILED(negate_result(subject, error));
    return judge(sample->owner, !sample->negates, evidence, error);
}

/* The likely mistake, if there is one, goes before the evidence of a wrong result. */
static void conclude(audit *self, const char *mistake, const verdict *evidence) {
    bool has_mistake = mistake && evidence->kind == VERDICT_WRONG;
    verdict_set(&self->outcome, evidence->kind, "%s%s%s", has_mistake ? mistake : "",
                has_mistake ? ": " : "", evidence->reason);
}

static spb_status wait_for_stragglers(const runnable *subject, spb_error *error) {
    if (subject->kernel->place == SPB_HOST)
        threads_wait_until_idle();
    return place_wait(subject->kernel->place, error);
}

/* Makes one plain call on a negated x, with all other work finished before and after it. */
static spb_status judge_lone_call(audit *self, int y_byte, verdict *evidence, spb_error *error) {
    audit_sample sample = {.owner = self, .negates = true, .y_byte = y_byte};
    RETURN_IF_FAILED(change_vectors(&sample, error));
    RETURN_IF_FAILED(place_wait(self->subject->kernel->place, error));
    RETURN_IF_FAILED(runnable_call(self->subject, self->subject->problem, error));
    RETURN_IF_FAILED(wait_for_stragglers(self->subject, error));
    RETURN_IF_FAILED(seal_result(&sample, error));
    return judge_sample(&sample, evidence, error);
}

static spb_status find_mistake(audit *self, const char **mistake, spb_error *error) {
    verdict over_nan, over_numbers;
    RETURN_IF_FAILED(wait_for_stragglers(self->subject, error));
    RETURN_IF_FAILED(set_sign_of_x(self, false, error));
    RETURN_IF_FAILED(runnable_find_damage(self->subject, mistake, error));
    if (*mistake)
        return SPB_OK;
    RETURN_IF_FAILED(judge_lone_call(self, POISON_BYTE, &over_nan, error));
    RETURN_IF_FAILED(judge_lone_call(self, FINITE_BYTE, &over_numbers, error));
    if (over_nan.kind == VERDICT_WRONG)
        *mistake = "it keeps an old x, or something else of an earlier call";
    else if (over_numbers.kind == VERDICT_WRONG)
        *mistake = "it is right only if y starts as NaN, or only in some calls";
    else if (self->subject->kernel->place == SPB_HOST)
        *mistake = RETURNS_EARLY;
    else
        *mistake = "the timer misses some of its work, which must all be on problem->stream";
    return SPB_OK;
}

static spb_status take_sample(audit_sample sample, timed_path *path, int64_t batch,
                              spb_error *error) {
    audit *self = sample.owner;
    sample_hooks hooks = {.before = {.call = change_vectors, .context = &sample},
                          .at_stop = {.call = seal_result, .context = &sample}};
    verdict evidence;
    const char *mistake = NULL;
    if (!audit_is_open(self))
        return SPB_OK;
    RETURN_IF_FAILED(timed_path_sample(path, batch, hooks, &self->after_change_us, error));
    RETURN_IF_FAILED(judge_sample(&sample, &evidence, error));
    if (evidence.kind == VERDICT_WRONG)
        RETURN_IF_FAILED(find_mistake(self, &mistake, error));
    conclude(self, mistake, &evidence);
    return SPB_OK;
}

spb_status audit_timed_path(audit *self, timed_path *path, spb_error *error) {
    audit_sample over_numbers = {.owner = self, .negates = true, .y_byte = FINITE_BYTE};
    audit_sample repeat = {.owner = self, .negates = false, .y_byte = FINITE_BYTE};
    audit_sample over_old_result = {.owner = self, .negates = true, .y_byte = AS_LEFT};
    /*
     * CUDA loads a kernel at its first launch, and may wait for the GPU to do so. If that launch
     * came in a sample, the host would sit out the pause, and work on another stream could hide.
     */
    if (self->subject->kernel->place == SPB_DEVICE) {
        RETURN_IF_FAILED(set_sign_of_x(self, true, error));
        RETURN_IF_FAILED(set_sign_of_x(self, false, error));
    }
    /* With a beta, each call of a batch builds on the last, and the reference is of one. */
    if (path->batch > 1 && scalar_is_zero(self->subject->problem->beta))
        RETURN_IF_FAILED(take_sample(over_numbers, path, path->batch, error));
    RETURN_IF_FAILED(take_sample(repeat, path, 1, error));
    RETURN_IF_FAILED(take_sample(over_old_result, path, 1, error));
    RETURN_IF_FAILED(set_sign_of_x(self, false, error));
    return place_wait(self->subject->kernel->place, error);
}

spb_status audit_begin(runnable *subject, const reference *expected, const op_result *first,
                       audit *self, spb_error *error) {
    spb_status status;
    op_result later_result = {0};
    const char *mistake = NULL;
    *self = (audit){.subject = subject, .expected = expected, .first = first};
    self->outcome.max_rel_err = self->outcome.scaled_err = NAN;
    if (expected->unverifiable[0])
        verdict_set(&self->outcome, VERDICT_UNDECIDED, "%s", expected->unverifiable);
    RETURN_IF_FAILED(result_checksum(subject, &self->first_checksum, error));
    verdict evidence = verify(self, first);
    if (evidence.kind == VERDICT_RIGHT)
        return SPB_OK;
    TRY(wait_for_stragglers(subject, error));
    TRY(runnable_fetch(subject, &later_result, error));
    TRY(runnable_find_damage(subject, &mistake, error));
    if (!op_result_same(first, &later_result))
        mistake = RETURNS_EARLY;
done:
    conclude(self, mistake, &evidence);
    op_result_free(&later_result);
    return status;
}

spb_status audit_end(audit *self, spb_error *error) {
    const spb_plan *plan = self->subject->plan;
    while (plan->deterministic && self->repeats < DETERMINISM_REPEATS && !self->varies) {
        verdict evidence;
        RETURN_IF_FAILED(runnable_run(self->subject, NULL, error));
        RETURN_IF_FAILED(judge(self, true, &evidence, error));
        if (evidence.kind != VERDICT_RIGHT)
            conclude(self, "it is right only in some calls", &evidence);
    }
    const char *mistake = NULL;
    if (self->outcome.kind != VERDICT_WRONG)
        RETURN_IF_FAILED(runnable_find_damage(self->subject, &mistake, error));
    if (mistake)
        verdict_set(&self->outcome, VERDICT_WRONG, "%s", mistake);
    if (audit_is_open(self) && self->subject->problem->deterministic &&
        (!plan->deterministic || self->varies))
        verdict_set(&self->outcome, VERDICT_WRONG, "the result changes from run to run");
    return SPB_OK;
}
