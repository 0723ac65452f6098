#ifndef BASE_STATISTICS_H
#define BASE_STATISTICS_H

typedef struct {
    double median, minimum;
    double spread; /* This is the interquartile range over the median, or NaN for one sample. */
} sample_summary;

/* Sorts `samples`, of which there must be at least one. */
sample_summary summarise(double *samples, int count);

#endif
