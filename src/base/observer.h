/* How long work tells its caller what is going on. Only the command prints it. */
#ifndef BASE_OBSERVER_H
#define BASE_OBSERVER_H

/* Called by one thread at a time. Everything that takes an observer also takes NULL. */
typedef struct {
    void (*warn)(void *context, const char *message);
    void (*progress)(const char *activity, double fraction); /* fraction < 0: not known */
    void *context;
} observer;

void observer_warn(const observer *to, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void observer_progress(const observer *to, double fraction, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
