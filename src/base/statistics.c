#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare_samples(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, int count, double fraction) {
    double position = fraction * (count - 1);
    int below = (int)position, above = below + 1 < count ? below + 1 : below;
    return sorted[below] + (position - below) * (sorted[above] - sorted[below]);
}

sample_summary summarise(double *samples, int count) {
    qsort(samples, count, sizeof *samples, compare_samples);
    double median = quantile(samples, count, 0.5);
    double range = quantile(samples, count, 0.75) - quantile(samples, count, 0.25);
    return (sample_summary){
        .median = median, .minimum = samples[0], .spread = count > 1 ? range / median : NAN};
}
