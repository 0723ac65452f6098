/* A job's records note its files and plug-ins, so that a later sweep can tell if they changed. */
#ifndef CLI_SWEEP_OUTDATED_H
#define CLI_SWEEP_OUTDATED_H

#include "cli/sweep/worker.h"

/* Covers the contents of the plug-ins that the options name. It is "" if they name none. */
short_text plugin_digest(word_list options);

/* Makes the job_* fields. `revision` counts how often the job's records were outdated. */
json_t *job_fields(const sweep_job *job, double timeout, int64_t revision);

/* Makes the plug-in's file part of a case's source. With the path "", the case has no source. */
void note_plugin_source(json_t *stored, const char *path);

/* Names what has changed since the job's latest record, or returns NULL if nothing has. */
const char *what_outdates(const worker_setup *setup, const sweep_job *job, const json_t *latest);

#endif
