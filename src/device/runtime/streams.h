/* A program's own streams. */
#ifndef DEVICE_RUNTIME_STREAMS_H
#define DEVICE_RUNTIME_STREAMS_H

#include "spbench.h"

#include <pthread.h>

spb_status gpu_wait_for_stream(void *stream, spb_error *error);

/* The default stream counts as capturing while any stream that it would wait for is. */
spb_status gpu_is_capturing(void *stream, bool *captures, spb_error *error);

/* This orders the calls that share scratch memory, whatever their streams. It starts zeroed. */
typedef struct {
    void *stream;     /* The latest call used it, but it may have been destroyed since. */
    pthread_t thread; /* The handle cudaStreamPerThread is another stream in each thread. */
    void *event;      /* From the first change of stream on, it marks the end of a call. */
    bool has_work, is_captured;
} stream_order;

/* These two enclose a call's work. A captured call is left alone, since it runs at a replay. */
spb_status stream_order_begin(stream_order *order, void *stream, spb_error *error);
void stream_order_end(stream_order *order);
void stream_order_free(stream_order *order);

#endif
