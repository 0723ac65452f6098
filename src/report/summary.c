#include "report/summary.h"

#include "kernels/registry/backend.h"
#include "plan/selection.h"
#include "report/baseline.h"
#include "report/paragraph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ROW_FORMAT "%-30s %14s %14s %11s %10s\n"

/*
 * The cases are gathered in one object for each setting. Its "methods" map a name to times, and its
 * "baseline" and "fastest" are times too. Times map a matrix to microseconds, or to null for a
 * failure. The baseline's "title" and "rank" stand beside them.
 */

/* Gives the fields that tell a method and a baseline. The texts lie in the pool. */
static record record_of(const stored_run *run) {
    record result = record_blank();
    result.op = stored_text(run->method, "op");
    result.backend = stored_text(run->method, "backend");
    result.format = stored_text(run->method, "format");
    result.alg = stored_text(run->method, "alg");
    result.block = json_integer_value(json_object_get(run->method, "block"));
    result.slice = json_integer_value(json_object_get(run->method, "slice"));
    result.threads = json_integer_value(json_object_get(run->method, "threads"));
    result.status = run->status;
    snprintf(result.variant, sizeof result.variant, "%s", run->variant);
    return result;
}

static phrase method_name(const record *result) {
    phrase name = {""};
    phrase_append(&name, " ", result->backend);
    phrase_append(&name, " ", result->format);
    phrase_append(&name, " ", strcmp(result->alg, DEFAULT_ALG) == 0 ? "" : result->alg);
    return name;
}

/* The faster index width stands for a method, but the two ways to transpose are kept apart. */
static phrase setting_name(const stored_run *run, const record *result) {
    json_t *setting = json_object();
    for (int i = 0; i < FIELD_COUNT; i++)
        if (((record_fields[i].marks & MARK_SETTING) && i != FIELD_index) || i == FIELD_transpose)
            json_object_set(setting, record_fields[i].name,
                            json_object_get(run->method, record_fields[i].name));
    phrase name = case_phrase(setting, setting);
    json_decref(setting);
    const char *kind = values_only_kind(result);
    phrase_append(&name, ", ", kind[0] ? text_printf("values only (%s)", kind).text : "");
    return name;
}

/* Returns the object under `key`, which starts empty, or NULL if memory runs out. */
static json_t *member(json_t *object, const char *key) {
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, json_object());
    return json_object_get(object, key);
}

/* A failure has a time of NaN, and any verified case replaces it. Returns false without memory. */
static bool keep_fastest(json_t *times, const char *matrix, double time_us) {
    double earlier_us = stored_number(times, matrix);
    if (!isnan(earlier_us) && !(time_us < earlier_us))
        return true;
    return json_object_set_new_nocheck(times, matrix,
                                       isnan(time_us) ? json_null() : json_real(time_us)) == 0;
}

static bool keep_if_baseline(json_t *setting, const char *matrix, const record *result,
                             const baseline_choice *choice) {
    json_int_t rank = baseline_rank(result, choice),
               highest_rank = json_integer_value(json_object_get(setting, "rank"));
    if (rank > highest_rank &&
        json_object_update_new(setting,
                               json_pack("{sI ss s{}}", "rank", rank, "title",
                                         baseline_title(result, choice).text, "baseline")) != 0)
        return false;
    return rank == 0 || rank < highest_rank ||
           keep_fastest(member(setting, "baseline"), matrix, result->time_us);
}

static spb_status add_case(json_t *sections, const stored_run *run, const baseline_choice *choice,
                           spb_error *error) {
    char *matrix = NULL;
    json_t *inputs = json_pack("{ss ss ss ss}", "matrix", run->matrix, "fingerprint",
                               run->fingerprint, "b", stored_text(run->method, "b"),
                               "b_fingerprint", stored_text(run->method, "b_fingerprint"));
    spb_status status =
        inputs ? stored_case_key(inputs, &matrix, error) : stored_enough_memory(false, error);
    json_decref(inputs);
    RETURN_IF_FAILED(status);
    record result = record_of(run);
    result.time_us = run->status == CASE_OK ? run->time_us : NAN;
    json_t *setting = member(sections, setting_name(run, &result).text);
    json_t *times = member(member(setting, "methods"), method_name(&result).text);
    bool has_memory = keep_fastest(times, matrix, result.time_us) &&
                      keep_fastest(member(setting, "fastest"), matrix, result.time_us) &&
                      keep_if_baseline(setting, matrix, &result, choice);
    free(matrix);
    return stored_enough_memory(has_memory, error);
}

static bool is_same_case(const stored_run *run, const stored_run *other) {
    return run->case_number == other->case_number && run->method == other->method;
}

/* One wrong or unverified run outweighs any number of right ones. */
static bool discredits_case(const stored_run *run) {
    return run->status == CASE_WRONG || run->status == CASE_UNVERIFIED;
}

static int gravity(const stored_run *run) {
    return (run->status != CASE_OK) + run->is_bad + discredits_case(run);
}

/* A case's verified runs come first, in the order of their times, and its gravest run is last. */
static int by_case_and_time(const void *left, const void *right) {
    const stored_run *a = left, *b = right;
    if (a->case_number != b->case_number)
        return a->case_number - b->case_number;
    if (a->method != b->method)
        return (uintptr_t)a->method < (uintptr_t)b->method ? -1 : 1;
    if (a->status != CASE_OK || b->status != CASE_OK)
        return gravity(a) - gravity(b);
    return (a->time_us > b->time_us) - (a->time_us < b->time_us);
}

/* The median of a case's verified runs stands for it. */
static spb_status gather(results *file, const baseline_choice *choice, json_t *sections,
                         spb_error *error) {
    qsort(file->runs, file->count, sizeof *file->runs, by_case_and_time);
    const stored_run *end = file->runs + file->count;
    for (const stored_run *first = file->runs, *next = first; first < end; first = next) {
        size_t verified = 0;
        for (; next < end && is_same_case(first, next); next++)
            verified += next->status == CASE_OK;
        const stored_run *gravest = next - 1;
        bool has_time = verified > 0 && !discredits_case(gravest);
        if (!first->is_about_matrix && (has_time || gravest->is_bad))
            RETURN_IF_FAILED(
                add_case(sections, has_time ? first + verified / 2 : gravest, choice, error));
    }
    return SPB_OK;
}

static void print_method(FILE *out, const char *name, json_t *times, const json_t *baseline,
                         const json_t *fastest) {
    int64_t compared = 0, wins = 0, fastest_count = 0, failures = 0;
    double log_sum = 0;
    const char *matrix;
    json_t *time;
    json_object_foreach(times, matrix, time) {
        double time_us = stored_number(times, matrix),
               speed_up = stored_number(baseline, matrix) / time_us;
        failures += json_is_null(time);
        fastest_count += time_us == stored_number(fastest, matrix);
        if (isfinite(speed_up) && speed_up > 0) {
            compared++;
            wins += speed_up > 1;
            log_sum += log(speed_up);
        }
    }
    short_text label = text_printf("%s", name);
    text_mask_controls(label.text);
    fprintf(out, ROW_FORMAT, label.text,
            compared
                ? text_printf("%s of %s", text_count(wins).text, text_count(compared).text).text
                : "-",
            figure(compared ? exp(log_sum / (double)compared) : NAN, "%.2fx").text,
            text_count(fastest_count).text, text_count(failures).text);
}

static bool has_any_time(json_t *times) {
    const char *matrix;
    json_t *time;
    json_object_foreach(times, matrix, time) {
        if (json_is_real(time))
            return true;
    }
    return false;
}

static void print_setting(FILE *out, const char *setting_title, const json_t *setting,
                          const baseline_choice *choice, phrase *stand_in) {
    json_t *methods = json_object_get(setting, "methods"), *times;
    const json_t *baseline = json_object_get(setting, "baseline"),
                 *fastest = json_object_get(setting, "fastest");
    const char *name, *title = stored_text(setting, "title");
    json_object_foreach(methods, name, times) {
        if (!baseline && !baseline_is_named(choice) && has_any_time(times)) {
            baseline = times;
            title = name;
            snprintf(stand_in->text, sizeof stand_in->text, "%s", name);
        }
    }
    size_t count = json_object_size(fastest);
    fputc('\n', out);
    print_wrapped(out, 0, 0, "%s on %s %s; %s%s", setting_title, text_count((int64_t)count).text,
                  count == 1 ? "matrix" : "matrices",
                  baseline ? "wins and speed-ups are over " : "the baseline has no verified case",
                  title);
    fprintf(out, ROW_FORMAT, "method", "wins", "mean speed-up", "fastest on", "failed on");
    json_object_foreach(methods, name, times) {
        print_method(out, name, times, baseline, fastest);
    }
}

/* Returns the title of a part of the platform in which records differ, or NULL. */
static const char *mixed_platform(const results *file) {
    for (const platform_field *field = platform_fields; field->name; field++) {
        const char *first = "";
        for (size_t i = 0; field->kind == PLATFORM_EXACT && i < file->count; i++) {
            const char *value = stored_text(file->runs[i].platform, field->name);
            first = first[0] ? first : value;
            if (value[0] && strcmp(value, first) != 0)
                return field->title;
        }
    }
    for (const stored_run *run = file->runs; run + 1 < file->runs + file->count; run++)
        if (run[0].case_number == run[1].case_number && !run->is_about_matrix &&
            backend_named(stored_text(run->method, "backend"))->is_plugin &&
            strcmp(run[0].plugins, run[1].plugins) != 0)
            return "build of a plug-in";
    return NULL;
}

spb_status print_summary(FILE *out, results *file, const baseline_choice *choice, phrase *stand_in,
                         spb_error *error) {
    *stand_in = (phrase){""};
    const char *mixed_part = mixed_platform(file), *title;
    if (mixed_part)
        fprintf(out, "\nThe records are from more than one %s, so they are not averaged here.\n",
                mixed_part);
    if (mixed_part || file->count == 0)
        return SPB_OK;
    json_t *sections = json_object(), *setting;
    spb_status status = gather(file, choice, sections, error);
    if (status == SPB_OK && json_object_size(sections) > 0) {
        json_object_foreach(sections, title, setting) {
            print_setting(out, title, setting, choice, stand_in);
        }
        fputs("\nA win is a matrix on which the method beats the baseline, and the means are "
              "geometric.\n"
              "Each method counts with its fastest block size, index width and number of threads.\n"
              "By default a format skips the matrices that it would mostly pad, so its mean may "
              "cover fewer\n"
              "of them. Compare only means that cover the same number.\n",
              out);
    }
    json_decref(sections);
    return status;
}
