#ifndef BASE_STATISTICS_H
#define BASE_STATISTICS_H

typedef struct {
    double median, minimum;
    double spread; /* the interquartile range over the median; NaN for a single sample */
} sample_summary;

/* Sorts `samples`, of which there must be at least one. */
sample_summary summarise(double *samples, int count);

#endif
