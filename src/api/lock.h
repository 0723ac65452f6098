/* The library's locks. A forked child finds each of them free. */
#ifndef API_LOCK_H
#define API_LOCK_H

#include "spbench.h"

#include <pthread.h>
#include <sys/queue.h>

/* A plan's lock is recursive. It is linked into a list, so it must not move. */
typedef struct plan_lock {
    pthread_mutex_t mutex;
    LIST_ENTRY(plan_lock) links;
} plan_lock;

void plan_lock_init(plan_lock *lock);
void plan_lock_destroy(plan_lock *lock);

/*
 * This lock is held while cuSPARSE or a plug-in is loaded, and during a benchmark: a process has
 * one cuSPARSE at a time, and two runs at once would spoil each other's times.
 */
spb_status lock_platform(spb_error *error);
void unlock_platform(void);

#endif
