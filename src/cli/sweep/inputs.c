/* Turns a sweep's operands, which are matrices, folders and .set files, into its jobs. */
#include "base/error.h"
#include "bench/platform.h"
#include "cli/console.h"
#include "cli/sweep/job.h"
#include "io/folder/folder.h"
#include "io/stream/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const kernel_list *kernels;
    word_list options; /* These are the options after "--", and then those of a set's line. */
    const char *results_path, *set_path;
    job_list *jobs;
} job_collector;

static spb_status add_job(void *context, const char *matrix, spb_error *error) {
    const job_collector *collector = context;
    job_list *jobs = collector->jobs;
    if (!matrix[0] || strcmp(matrix, "-") == 0)
        return FAIL(error, SPB_BAD_INPUT, "a sweep needs a file's name, not '%s'", matrix);
    RETURN_IF_FAILED(MAKE_ROOM(jobs, 1, error));
    sweep_job *job = &jobs->items[jobs->count++];
    RETURN_IF_FAILED(job_make(matrix, collector->options, job, error));
    const sweep_job *first_alike = jobs->items;
    while (first_alike->hash != job->hash)
        first_alike++;
    if (first_alike != job)
        job_free(&jobs->items[--jobs->count]);
    return SPB_OK;
}

static spb_status check_options(const job_collector *collector, invocation *call,
                                spb_error *error) {
    RETURN_IF_FAILED(parse_job_options(collector->options, call, error));
    const char *save_y = call->options.save_y;
    if (save_y && output_paths_collide(save_y, collector->results_path))
        return FAIL(error, SPB_BAD_INPUT, "%s: --save-y would replace the results", save_y);
    if (save_y && collector->set_path && output_paths_collide(save_y, collector->set_path))
        return FAIL(error, SPB_BAD_INPUT, "%s: --save-y would replace the set", save_y);
    /* Only workers load plug-ins, which may start threads or crash. */
    if (call->options.plugins.count > 0)
        return SPB_OK;
    kernel_list kernels = *collector->kernels;
    return platform_find_kernels(&call->options, &kernels, error);
}

/* A relative path means the file beside the set, if there is one. */
static const char *locate(const char *matrix, const char *set_path, char path[PATH_MAX]) {
    const char *slash = strrchr(set_path, '/');
    if (!slash || matrix[0] == '/' || !matrix[0])
        return matrix;
    int length = snprintf(path, PATH_MAX, "%.*s/%s", (int)(slash - set_path), set_path, matrix);
    return length < PATH_MAX && access(path, F_OK) == 0 ? path : matrix;
}

static spb_status add_set_line(void *context, const char *matrix, word_list line_options,
                               spb_error *error) {
    spb_status status;
    const job_collector *sweep_collector = context;
    job_collector collector = *sweep_collector;
    invocation call;
    char path[PATH_MAX];
    collector.options = (word_list){0};
    for (char *word = NULL; (word = next_word(sweep_collector->options, word));)
        TRY(words_add(&collector.options, word, error));
    for (char *word = NULL; (word = next_word(line_options, word));)
        TRY(words_add(&collector.options, word, error));
    TRY(check_options(&collector, &call, error));
    TRY(add_job(&collector, locate(matrix, collector.set_path, path), error));
done:
    free(collector.options.bytes);
    return status;
}

spb_status jobs_collect(const invocation *call, const kernel_list *kernels, job_list *jobs,
                        baseline_choice *baseline, spb_error *error) {
    spb_status status;
    invocation common;
    job_collector collector = {
        .kernels = kernels, .results_path = call->sweep.results, .jobs = jobs};
    int input_count = call->operand_count - call->trailing_count;
    for (int i = input_count; i < call->operand_count; i++)
        TRY(words_add(&collector.options, call->operands[i], error));
    TRY(check_options(&collector, &common, error));
    *baseline = common.options.baseline;
    for (int i = 0; i < input_count; i++) {
        const char *input = collector.set_path = call->operands[i];
        struct stat facts;
        if (stat(input, &facts) == 0 && S_ISDIR(facts.st_mode))
            TRY(folder_each_matrix(input, &common.options.load, &console_notes, add_job, &collector,
                                   error));
        else if (span_ends_with(span_of(input), ".set"))
            TRY(set_file_read(input, add_set_line, &collector, error));
        else
            TRY(add_job(&collector, input, error));
    }
    if (jobs->count == 0)
        TRY(FAIL(error, SPB_BAD_INPUT, "no matrix given; see spbench help sweep"));
    if (common.options.save_y && jobs->count > 1)
        TRY(FAIL(error, SPB_BAD_INPUT, "--save-y takes one matrix only: put it on a set's line"));
done:
    free(collector.options.bytes);
    return status;
}

void jobs_free(job_list *jobs) {
    for (int64_t i = 0; i < jobs->count; i++)
        job_free(&jobs->items[i]);
    free(jobs->items);
}
