/* Long work reports warnings and progress to an observer. Only the command prints them. */
#ifndef BASE_OBSERVER_H
#define BASE_OBSERVER_H

/* One thread at a time calls an observer. Every function that takes one also takes NULL. */
typedef struct {
    void (*warn)(void *context, const char *message);
    void (*progress)(const char *activity, double fraction); /* A negative fraction is unknown. */
    void *context;
} observer;

void observer_warn(const observer *watcher, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void observer_progress(const observer *watcher, double fraction, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
