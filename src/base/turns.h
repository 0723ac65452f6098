/*
 * Lets threads that work on numbered chunks do one short step in the order of the numbers. OpenMP's
 * `ordered` will not do: in libgomp it also holds back the rest of the iteration.
 */
#ifndef BASE_TURNS_H
#define BASE_TURNS_H

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

/* Turns start at 0. Numbers must be handed out in order, and each must take its turn. */
typedef struct {
    _Atomic int64_t current;
} turns;

static inline void turn_wait(turns *order, int64_t number) {
    while (atomic_load_explicit(&order->current, memory_order_acquire) != number)
        sched_yield();
}

static inline void turn_end(turns *order) {
    atomic_fetch_add_explicit(&order->current, 1, memory_order_release);
}

#endif
