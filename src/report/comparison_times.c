/* Judges whether two times of a case differ by more than chance. */
#include "record/doubt.h"
#include "report/comparison.h"

#include <math.h>

/* The cost of starting a kernel or threads differs between processes by this much. */
static const double LAUNCH_DRIFT_US = 0.5;

/* Noise excuses no more than this between one side's fastest sample and the other's median. */
static const double MOST_EXCUSED_NOISE = 0.25;

/*
 * Each process places its arrays and code elsewhere, which no calibration sees. That moves most CPU
 * cases by less than the first share, and a rare one by up to the second.
 */
static const double USUAL_PLACEMENT_EFFECT = 0.1, RARE_PLACEMENT_EFFECT = 0.4;

/*
 * A call that is shorter than a scheduler's time slice can run without an interruption. A longer
 * one may have stalled for several slices on a thread without a core, and a short one for a
 * wake-up.
 */
static const double SHORTEST_SLICE_US = 1000, LONGEST_STALL_US = 50000, WAKE_UP_US = 50;

/*
 * Sides that alternate share their operands, but their code and own arrays still lie apart. That
 * moves a rare case by the first share, and by the second if it is steady in several processes.
 */
static const double RARE_PAIRED_EFFECT = 0.2, REPEATED_PAIRED_EFFECT = 0.05;
enum { CONVINCING_RUNS = 3 };

static bool exceeds(double one_us, double other_us, double allowance) {
    return one_us > other_us * (1 + allowance);
}

static bool agree(double one_us, double other_us, double allowance) {
    return !exceeds(one_us, other_us, allowance) && !exceeds(other_us, one_us, allowance);
}

static bool is_in_doubt(case_times times) {
    return is_noisy(times.noise) || is_cpu_busy(times.cpu_wait);
}

static bool may_have_stalled(case_times times) {
    return is_cpu_busy(times.cpu_wait) && times.threads > 1 && times.min_us > SHORTEST_SLICE_US;
}

/* Gives the least that the times could have been, had no thread waited for a core. */
static case_times without_waiting(case_times times) {
    bool ran_undisturbed =
        times.calibration_us > 0 && times.threads == 1 && times.min_us < SHORTEST_SLICE_US;
    if (!is_cpu_busy(times.cpu_wait) || ran_undisturbed)
        return times;
    double stall_us = may_have_stalled(times) ? LONGEST_STALL_US
                      : times.threads > 1     ? WAKE_UP_US
                                              : 0;
    /* The wait is a mean over the whole case, so the samples may have had a smaller share. */
    double running_share = (1 - times.cpu_wait) / 2;
    times.time_us = (times.time_us - stall_us) * running_share;
    times.min_us = (times.min_us - stall_us) * running_share;
    return times;
}

/* Whether the median and the minimum both exceed the other side's. A missing minimum agrees. */
static bool both_exceed(case_times slow, case_times fast, double allowance) {
    return exceeds(slow.time_us, fast.time_us, allowance) &&
           (isnan(slow.min_us + fast.min_us) || exceeds(slow.min_us, fast.min_us, allowance));
}

/* On a GPU, and in records without a calibration, the medians decide, within their noise. */
static void judge_by_noise(case_change *change, case_times slow, case_times fast,
                           tolerances tolerance) {
    double drift =
        change->record->on_gpu ? tolerance.gpu_drift + LAUNCH_DRIFT_US / fast.time_us : 0;
    double noise = slow.noise + fast.noise, quiet = fmax(tolerance.threshold, drift);
    double capped = fmax(tolerance.threshold, drift + fmin(noise, MOST_EXCUSED_NOISE));
    change->allowance = fmax(tolerance.threshold, drift + noise);
    bool medians_differ = exceeds(slow.time_us, fast.time_us, change->allowance);
    if (is_in_doubt(slow) || is_in_doubt(fast)
            ? agree(slow.time_us, fast.time_us, quiet) && agree(slow.min_us, fast.min_us, quiet)
            : !medians_differ)
        change->kind = CHANGE_SAME;
    else if (is_cpu_busy(slow.cpu_wait) && !both_exceed(without_waiting(slow), fast, capped))
        change->doubt = "the CPU was busy";
    else if (!medians_differ && !exceeds(slow.min_us, fast.time_us, capped))
        change->doubt = "the noise is too high";
    else if (slow.min_us > 0 && fast.min_us > 0 && !exceeds(slow.min_us, fast.min_us, quiet))
        change->doubt = "the minima do not bear it out";
}

/*
 * On a CPU, the fastest samples decide. A kernel may follow the core's speed wholly, or not at all
 * if it waits for memory, so a change must show both with and without the calibration.
 */
static void judge_by_calibration(case_change *change, case_times slow, case_times fast,
                                 tolerances tolerance) {
    double launch = slow.threads > 1 ? LAUNCH_DRIFT_US / fast.min_us : 0;
    double core_ratio = slow.calibration_us / fast.calibration_us;
    if (!isfinite(core_ratio))
        core_ratio = 1;
    double calibrated_us = fast.min_us * core_ratio;
    double excuse = fmax(1, core_ratio) * fmax(1, fast.threads / slow.threads);
    case_times excused = fast;
    excused.time_us *= excuse;
    excused.min_us *= excuse;
    change->allowance = fmax(tolerance.threshold, USUAL_PLACEMENT_EFFECT + launch);
    change->is_stalled = may_have_stalled(slow) || may_have_stalled(fast);
    change->needs_witnesses =
        !both_exceed(without_waiting(slow), excused, RARE_PLACEMENT_EFFECT + launch);
    if (agree(slow.min_us, calibrated_us, change->allowance) && !change->is_stalled &&
        (is_in_doubt(slow) ||
         agree(slow.time_us, fast.time_us * core_ratio, RARE_PLACEMENT_EFFECT)))
        change->kind = CHANGE_SAME;
    else if (both_exceed(without_waiting(slow), excused, change->allowance))
        return;
    else if (change->is_stalled || both_exceed(slow, excused, change->allowance))
        change->doubt = "the CPU was busy";
    else if (both_exceed(slow, fast, change->allowance) || !agree(core_ratio, 1, change->allowance))
        change->doubt = "the cores were not equally fast, or not equally many";
    else
        change->doubt = "the medians and the minima disagree";
}

void judge_times(case_change *change, case_times old, case_times new, tolerances tolerance) {
    bool on_gpu = change->record->on_gpu;
    bool is_calibrated = !on_gpu && (old.calibration_us > 0 || new.calibration_us > 0) &&
                         old.min_us > 0 && new.min_us > 0;
    change->old_us = old.time_us;
    change->new_us = new.time_us;
    change->min_ratio = new.min_us / old.min_us;
    change->calibration_ratio = new.calibration_us / old.calibration_us;
    change->kind = CHANGE_SAME;
    change->allowance = 0;
    if (old.time_us == 0 || new.time_us == 0) /* The calls were too short for the clock. */
        return;
    change->ratio = new.time_us / old.time_us;
    bool is_slower = (is_calibrated ? change->min_ratio : change->ratio) > 1;
    case_times slow = is_slower ? new : old, fast = is_slower ? old : new;
    change->kind = is_slower ? CHANGE_SLOWER : CHANGE_FASTER;
    (is_calibrated ? judge_by_calibration : judge_by_noise)(change, slow, fast, tolerance);
    if (change->kind != CHANGE_SAME && !change->doubt && !on_gpu && tolerance.cpu_drift > 0 &&
        !both_exceed(slow, fast, tolerance.cpu_drift + LAUNCH_DRIFT_US / fast.time_us))
        change->doubt = "the CPU may drift that far";
    if (change->doubt)
        change->kind = CHANGE_INCONCLUSIVE;
}

void judge_pairs(case_change *change, paired_times pairs, tolerances tolerance) {
    if (pairs.runs == 0)
        return;
    double sampling_error = pairs.error_sum / pow(pairs.runs, 1.5);
    double error = fmax(sampling_error, sqrt(pairs.most_ratio / pairs.least_ratio) - 1);
    change->is_paired = true;
    change->ratio = exp(pairs.log_ratio_sum / pairs.runs);
    change->allowance = tolerance.threshold + error;
    change->calibration_ratio = NAN;
    double chance = pairs.runs >= CONVINCING_RUNS && !is_noisy(error) ? REPEATED_PAIRED_EFFECT
                                                                      : RARE_PAIRED_EFFECT;
    change->needs_witnesses = agree(change->ratio, 1, chance + error) ||
                              agree(change->min_ratio, 1, chance) ||
                              (change->ratio > 1) != (change->min_ratio > 1);
    change->doubt = NULL;
    if (isnan(sampling_error))
        change->doubt = "the samples are too few";
    else if (!agree(change->ratio, 1, change->allowance))
        change->kind = change->ratio > 1 ? CHANGE_SLOWER : CHANGE_FASTER;
    else if (is_noisy(error) && error > tolerance.threshold)
        change->doubt = "the noise is too high";
    else
        change->kind = CHANGE_SAME;
    if (change->doubt)
        change->kind = CHANGE_INCONCLUSIVE;
    change->is_stalled = change->doubt != NULL;
}

bool judge_method(case_change *changes, size_t count) {
    enum { FEWEST_WITNESSES = 4 };
    size_t counts[CHANGE_KINDS] = {0}, slower = 0, suspects = 0;
    for (size_t i = 0; i < count; i++)
        counts[changes[i].kind]++;
    size_t conclusive = counts[CHANGE_SLOWER] + counts[CHANGE_FASTER] + counts[CHANGE_SAME];
    for (case_change *change = changes; change < changes + count; change++) {
        size_t witnesses = counts[change->kind];
        bool has_changed = change->kind == CHANGE_SLOWER || change->kind == CHANGE_FASTER;
        bool is_confirmed = witnesses >= FEWEST_WITNESSES && 2 * witnesses > conclusive;
        if (has_changed && change->needs_witnesses && !is_confirmed) {
            change->kind = CHANGE_INCONCLUSIVE;
            change->doubt = "chance can do that to one case, and too few others confirm it";
        }
        slower += change->kind == CHANGE_SLOWER;
        suspects += change->kind == CHANGE_INCONCLUSIVE &&
                    (change->ratio > 1 || change->ratio > change->calibration_ratio);
    }
    return slower > 0 || suspects < FEWEST_WITNESSES || 2 * suspects <= count;
}
