/* A worker is a process that runs jobs, so that a crash or a hang costs only one job. */
#ifndef CLI_SWEEP_WORKER_H
#define CLI_SWEEP_WORKER_H

#include "cli/sweep/attempt.h"

#include <sys/types.h>

typedef struct {
    const kernel_list *kernels;
    double timeout;            /* It is in seconds, and 0 means no limit. */
    bool has_run_a_job;        /* Only the first job says that the GPU or cuSPARSE is absent. */
    json_t *cusparse_versions; /* This caches the version for each --cusparse, or "" for none. */
    bool shares_process;       /* A worker goes on to the next job if that has the same options. */
    struct {
        pid_t process; /* It is 0 while there is no worker. */
        int socket_end;
        const sweep_job *first_job;
    } worker;
} worker_setup;

/* Fails only if the sweep should stop: the results cannot be written, or a GPU named is absent. */
spb_status worker_run(worker_setup *setup, attempt *run, spb_error *error);

/* Ends the worker, if there is one, and returns its status as waitpid does. */
int worker_stop(worker_setup *setup);

/* Returns the version that a job would load, or "" if it would load none or lacks its GPU. */
short_text worker_cusparse_version(const worker_setup *setup, const settings *request,
                                   bool needs_gpu);

#endif
