#include "api/lock.h"

#include "base/error.h"

static pthread_mutex_t platform_mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, plan_lock) plan_locks;

/* A fork waits for the calls in progress, so that the child has no plan that is half updated. */
static void before_fork(void) {
    pthread_mutex_lock(&list_mutex);
    for (plan_lock *lock = LIST_FIRST(&plan_locks); lock; lock = LIST_NEXT(lock, links))
        pthread_mutex_lock(&lock->mutex);
}

static void in_parent(void) {
    for (plan_lock *lock = LIST_FIRST(&plan_locks); lock; lock = LIST_NEXT(lock, links))
        pthread_mutex_unlock(&lock->mutex);
    pthread_mutex_unlock(&list_mutex);
}

/* The child's thread has a new identity, so it cannot unlock a mutex that knows its owner. */
static void in_child(void) {
    for (plan_lock *lock = LIST_FIRST(&plan_locks); lock; lock = LIST_NEXT(lock, links))
        lock->mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    platform_mutex = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    pthread_mutex_unlock(&list_mutex);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

void plan_lock_init(plan_lock *lock) {
    pthread_mutex_lock(&list_mutex);
    lock->mutex = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    LIST_INSERT_HEAD(&plan_locks, lock, links);
    pthread_mutex_unlock(&list_mutex);
}

void plan_lock_destroy(plan_lock *lock) {
    pthread_mutex_lock(&list_mutex);
    LIST_REMOVE(lock, links);
    pthread_mutex_unlock(&list_mutex);
}

spb_status lock_platform(spb_error *error) {
    if (pthread_mutex_lock(&platform_mutex) == 0)
        return SPB_OK;
    return FAIL(error, SPB_BAD_INPUT,
                "a listener cannot start a run, or load cuSPARSE or a plug-in");
}

void unlock_platform(void) {
    pthread_mutex_unlock(&platform_mutex);
}
