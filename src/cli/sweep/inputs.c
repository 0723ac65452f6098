#include "cli/sweep/inputs.h"

#include "base/error.h"
#include "bench/platform.h"
#include "cli/console.h"
#include "cli/sweep/set_line.h"
#include "io/folder/list.h"
#include "io/stream/output.h"
#include "io/text/lines.h"

#include <argz.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const kernel_list *kernels;
    word_list common;         /* the options after "--" */
    const load_options *load; /* as those options have them */
    const char *set;          /* the file being read */
    const char *results;
    job_list *jobs;
    spb_error *error;
} gatherer;

static bool has_job(const job_list *jobs, uint64_t hash) {
    for (int64_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].hash == hash)
            return true;
    return false;
}

static spb_status add_job(const gatherer *to, const char *matrix, word_list options) {
    job_list *jobs = to->jobs;
    if (!matrix[0] || strcmp(matrix, "-") == 0)
        return FAIL(to->error, SPB_BAD_INPUT, "a sweep needs a file's name, not '%s'", matrix);
    if (jobs->count == jobs->capacity) {
        jobs->capacity = 2 * jobs->capacity + 16;
        sweep_job *grown = realloc(jobs->items, jobs->capacity * sizeof *grown);
        if (!grown)
            return FAIL(to->error, SPB_NO_MEMORY, "there are too many matrices");
        jobs->items = grown;
    }
    sweep_job job;
    spb_status status = job_make(matrix, options, &job, to->error);
    if (status == SPB_OK && !has_job(jobs, job.hash))
        jobs->items[jobs->count++] = job;
    else
        job_free(&job);
    return status;
}

static spb_status check_options(const gatherer *to, word_list options, invocation *parsed) {
    RETURN_IF_FAILED(parse_words(options, parsed, to->error));
    const char *save_y = parsed->wanted.save_y;
    if (save_y && output_paths_collide(save_y, to->results))
        return FAIL(to->error, SPB_BAD_INPUT, "%s: --save-y would replace the results", save_y);
    if (save_y && to->set && output_paths_collide(save_y, to->set))
        return FAIL(to->error, SPB_BAD_INPUT, "%s: --save-y would replace the set", save_y);
    /* Only workers load plug-ins, which may start threads or crash. */
    if (parsed->wanted.plugins.count > 0)
        return SPB_OK;
    kernel_list kernels = *to->kernels;
    return platform_find_kernels(&parsed->wanted, &kernels, to->error);
}

/* A relative path means the file beside the set, if there is one. */
static const char *locate(const char *matrix, const char *set, char beside[PATH_MAX]) {
    const char *slash = strrchr(set, '/');
    if (!slash || matrix[0] == '/' || !matrix[0])
        return matrix;
    int length = snprintf(beside, PATH_MAX, "%.*s/%s", (int)(slash - set), set, matrix);
    return length < PATH_MAX && access(beside, F_OK) == 0 ? beside : matrix;
}

static spb_status add_set_line(const gatherer *to, char *line) {
    spb_status status;
    word_list words = {0}, options = {0};
    invocation parsed;
    char beside[PATH_MAX];
    TRY(split_set_line(line, &words, to->error));
    if (words.size == 0)
        goto done;
    if (strncmp(words.bytes, "--", 2) == 0)
        TRY(FAIL(to->error, SPB_BAD_INPUT, "the matrix must come before '%s'", words.bytes));
    for (char *word = NULL; (word = argz_next(to->common.bytes, to->common.size, word));)
        TRY(words_add(&options, word, to->error));
    for (char *word = words.bytes; (word = argz_next(words.bytes, words.size, word));)
        TRY(words_add(&options, word, to->error));
    TRY(check_options(to, options, &parsed));
    TRY(add_job(to, locate(words.bytes, to->set, beside), options));
done:
    free(words.bytes);
    free(options.bytes);
    return status;
}

/* A set's lines may end as a matrix file's do. */
static spb_status add_set(gatherer to, const char *path) {
    line_reader lines = {0};
    chunk line = {0};
    int64_t number = 0;
    to.set = path;
    if (access(path, R_OK) != 0)
        return FAIL(to.error, SPB_BAD_INPUT, "%s: %s", path, strerror(errno));
    spb_status status = source_open(path, &lines.source, to.error);
    while (status == SPB_OK && (status = lines_take_one(&lines, &line, to.error)) == SPB_OK &&
           line.start < line.end) {
        span text = line_trimmed((span){line.start, line.end});
        number++;
        status = span_contains(text, '\0') || span_length(text) > LONGEST_LINE
                     ? FAIL(to.error, SPB_BAD_INPUT, "it is not text")
                     : add_set_line(&to, line.buffer.items + (text.start - line.buffer.items));
    }
    if (status != SPB_OK && number > 0)
        error_prefix(to.error, "%s:%" PRId64, path, number);
    else if (status != SPB_OK)
        error_prefix(to.error, "%s", path);
    chunk_free(&line);
    source_close(lines.source);
    return status;
}

static spb_status add_folder_file(void *context, const char *path, spb_error *error) {
    const gatherer *to = context;
    (void)error;
    return add_job(to, path, to->common);
}

static spb_status add_input(gatherer *to, char *operand) {
    struct stat facts;
    if (stat(operand, &facts) == 0 && S_ISDIR(facts.st_mode))
        return folder_each_matrix(operand, to->load, &console_notes, add_folder_file, to,
                                  to->error);
    return span_ends_with(span_of(operand), ".set") ? add_set(*to, operand)
                                                    : add_job(to, operand, to->common);
}

spb_status jobs_collect(const invocation *call, const kernel_list *kernels, job_list *jobs,
                        spb_error *error) {
    spb_status status;
    invocation parsed;
    gatherer to = {.kernels = kernels,
                   .load = &parsed.wanted.load,
                   .results = call->sweep.results,
                   .jobs = jobs,
                   .error = error};
    int input_count = call->operand_count - call->trailing_count;
    for (int i = input_count; i < call->operand_count; i++)
        TRY(words_add(&to.common, call->operands[i], error));
    TRY(check_options(&to, to.common, &parsed));
    for (int i = 0; i < input_count; i++)
        TRY(add_input(&to, call->operands[i]));
    if (jobs->count == 0)
        TRY(FAIL(error, SPB_BAD_INPUT, "no matrix given; see spbench --help"));
    if (parsed.wanted.save_y && jobs->count > 1)
        TRY(FAIL(error, SPB_BAD_INPUT, "--save-y takes one matrix only: put it on a set's line"));
done:
    free(to.common.bytes);
    return status;
}

void jobs_free(job_list *jobs) {
    for (int64_t i = 0; i < jobs->count; i++)
        job_free(&jobs->items[i]);
    free(jobs->items);
}
