#include "io/text/pipeline.h"

#include "base/memory.h"
#include "base/turns.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

/* A chunk and its entries stay in a core's own cache. */
enum { USUAL_CHUNK_BYTES = 256 << 10, CHUNKS_PER_REPORT = 128 };

typedef struct {
    const pipeline_steps *steps;
    void *context;
    line_reader *input;
    int64_t chunk_bytes;
    pthread_mutex_t claim_lock; /* It guards `input` and `claimed_chunks`. */
    int64_t claimed_chunks;
    turns order; /* The turns guard `job`. */
    reading *job;
    _Atomic spb_status status;
} pipeline;

typedef struct {
    chunk lines;
    void *batch;
    spb_status status; /* Getting the lines may have failed. */
    spb_error error;
} worker;

/* Returns the chunk's number, or -1 if no work is left. */
static int64_t claim(pipeline *state, worker *thread) {
    int64_t number = -1;
    pthread_mutex_lock(&state->claim_lock);
    if (!state->input->ended && state->status == SPB_OK) {
        number = state->claimed_chunks++;
        thread->status =
            lines_claim(state->input, state->chunk_bytes, &thread->lines, &thread->error);
    }
    pthread_mutex_unlock(&state->claim_lock);
    return number;
}

static bool admit_in_turn(pipeline *state, int64_t number, worker *thread) {
    const pipeline_steps *steps = state->steps;
    reading *job = state->job;
    turn_wait(&state->order, number);
    if (state->status == SPB_OK && thread->status != SPB_OK)
        state->status = FAIL(&job->why.error, thread->status, "%s", thread->error.message);
    if (state->status == SPB_OK)
        state->status = steps->admit(state->context, thread->batch, &job->why);
    bool is_admitted = state->status == SPB_OK;
    if (is_admitted && (number + 1) % CHUNKS_PER_REPORT == 0)
        observer_progress(job->watcher, steps->progress ? steps->progress(state->context) : -1,
                          "reading %s", job->name);
    turn_end(&state->order);
    return is_admitted;
}

static void work(pipeline *state, void *batch) {
    worker thread = {.batch = batch};
    for (int64_t number; (number = claim(state, &thread)) >= 0;) {
        if (thread.status == SPB_OK)
            thread.status = lines_load(state->input, &thread.lines, &thread.error);
        if (thread.status == SPB_OK)
            state->steps->parse(state->context, &thread.lines, batch);
        if (admit_in_turn(state, number, &thread) && state->steps->store)
            state->steps->store(state->context, batch);
    }
    chunk_free(&thread.lines);
    state->steps->free_batch(batch);
}

spb_status pipeline_run(const pipeline_steps *steps, void *context, line_reader *input,
                        reading *job) {
    int64_t requested_bytes = job->options->chunk_bytes, left = lines_bytes_left(input);
    pipeline state = {.steps = steps,
                      .context = context,
                      .input = input,
                      .chunk_bytes = requested_bytes ? requested_bytes : USUAL_CHUNK_BYTES,
                      .claim_lock = PTHREAD_MUTEX_INITIALIZER,
                      .job = job};
    int threads = left < 0 || left > state.chunk_bytes ? omp_get_max_threads() : 1;
    char *batches = memory_zeroed(threads, steps->batch_size, &job->why.error);
    if (!batches)
        return SPB_NO_MEMORY;
#pragma omp parallel num_threads(threads)
    work(&state, batches + omp_get_thread_num() * steps->batch_size);
    free(batches);
    return state.status;
}
