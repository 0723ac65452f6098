/* Sets a run's types and storages side by side, to show what each gains and what it costs. */
#include "report/table.h"

#include <math.h>

#define ROW_FORMAT "%-5s %-8s %-33s %11s %7s %11s\n"

static bool differ_at_most_in_precision(const record *first, const record *other) {
    record example = *other;
    example.type = first->type;
    example.storage = first->storage;
    return records_are_comparable(first, &example);
}

static bool starts_group(const record *all, const record *result) {
    return group_of(all, result + 1, result).first == result;
}

static void print_precision(FILE *out, const record_group *group, const record *baseline) {
    const record *best = group->fastest;
    if (!best) {
        fprintf(out, ROW_FORMAT, group->first->type, group->first->storage, "none was verified",
                "- ", "-", "-");
        return;
    }
    bool is_uncertain = is_time_uncertain(best) || (baseline && is_time_uncertain(baseline));
    fprintf(out, ROW_FORMAT, best->type, best->storage,
            text_printf("%s %s (%s)", backend_label(best).text, format_label(best).text,
                        variant_label(best).text)
                .text,
            text_printf("%.2f%c", best->time_us, is_uncertain ? '?' : ' ').text,
            figure(baseline ? baseline->time_us / best->time_us : NAN, "%.2fx").text,
            figure(best->storage_err, "%.1e").text);
}

/* Prints nothing unless `first` is the first of several precisions in its setting. */
static void print_summary(FILE *out, const record *all, const record *end, const record *first) {
    int precisions = 0;
    for (const record *result = all; result < end; result++)
        if (differ_at_most_in_precision(first, result)) {
            if (result < first)
                return;
            precisions += starts_group(all, result);
        }
    if (precisions < 2)
        return;
    fputs("\nPrecisions with ", out);
    print_setting_beside_precision(out, first);
    fputs("; gain is over the first\n", out);
    fprintf(out, ROW_FORMAT, "type", "storage", "fastest", "time (us) ", "gain", "storage err");
    const record *baseline = group_of(all, end, first).fastest;
    for (const record *result = first; result < end; result++)
        if (differ_at_most_in_precision(first, result) && starts_group(all, result)) {
            record_group group = group_of(all, end, result);
            print_precision(out, &group, baseline);
        }
}

void print_precisions(FILE *out, const record *results, int count) {
    for (const record *result = results; result < results + count; result++)
        print_summary(out, results, results + count, result);
}
