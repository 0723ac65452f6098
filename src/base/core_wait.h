/* Measures how long the process's threads are ready to run but have no core. */
#ifndef BASE_CORE_WAIT_H
#define BASE_CORE_WAIT_H

enum { MOST_WATCHED_THREADS = 1024 };

typedef struct {
    double now_us;
    int count;
    struct {
        long id;
        double waited_us;
    } threads[MOST_WATCHED_THREADS];
} core_waits;

void core_waits_read(core_waits *waits);

/* Returns the largest share of the time since `before` that a thread waited, or NaN if unknown. */
double core_wait_share(const core_waits *before);

#endif
