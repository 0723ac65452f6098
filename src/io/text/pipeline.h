/*
 * Parses the rest of a text on all threads. Each thread claims a chunk of lines, parses it, waits
 * for its turn to be admitted, and stores it. While one inflates the next chunk of a stream, the
 * others parse theirs.
 */
#ifndef IO_TEXT_PIPELINE_H
#define IO_TEXT_PIPELINE_H

#include "io/text/lines.h"

/* A batch is what one chunk parses to. Each thread has one, which starts zeroed and is reused. */
typedef struct {
    size_t batch_size;
    /* Any thread parses, with no knowledge of earlier chunks. A refusal waits in the batch. */
    void (*parse)(void *context, const chunk *lines, void *batch);
    /* Batches are admitted one at a time, in the order of the text. A failure ends the work. */
    spb_status (*admit)(void *context, void *batch, refusal *why);
    /* Storing is optional, and runs on any thread after the batch was admitted. */
    void (*store)(void *context, const void *batch);
    void (*free_batch)(void *batch);
    /* This optional function returns the share of the work that is admitted. */
    double (*progress)(const void *context);
} pipeline_steps;

spb_status pipeline_run(const pipeline_steps *steps, void *context, line_reader *input,
                        reading *job);

#endif
