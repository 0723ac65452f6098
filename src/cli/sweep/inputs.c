#include "cli/sweep/inputs.h"

#include "base/each_line.h"
#include "base/error.h"
#include "bench/platform.h"
#include "cli/sweep/set_line.h"

#include <argz.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char matrix_names[] = "*.@(mtx|mtx.gz|mtx.bz2|mtx.xz|mtx.zst|tar.gz|tgz)";

typedef struct {
    const kernel_list *kernels;
    word_list common; /* the options after "--" */
    const char *set;  /* the file being read */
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

static spb_status take_set_line(void *context, char *line, size_t length, spb_error *error) {
    if (strlen(line) != length)
        return FAIL(error, SPB_BAD_INPUT, "it is not text");
    return add_set_line(context, line);
}

static spb_status add_set(gatherer to, const char *path) {
    to.set = path;
    return each_line(path, take_set_line, &to, to.error);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static spb_status add_folder(const gatherer *to, char *path) {
    spb_status status = SPB_OK;
    bool has_matrix = false;
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_LOGICAL, by_name);
    if (!walk)
        return FAIL(to->error, SPB_BAD_INPUT, "%s: %s", path, strerror(errno));
    for (FTSENT *entry; (entry = fts_read(walk));) {
        int kind = entry->fts_info;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
            TRY(FAIL(to->error, SPB_BAD_INPUT, "%s: %s", entry->fts_path,
                     strerror(entry->fts_errno)));
        } else if ((kind == FTS_F || kind == FTS_SLNONE) &&
                   fnmatch(matrix_names, entry->fts_name, FNM_EXTMATCH | FNM_CASEFOLD) == 0) {
            has_matrix = true;
            TRY(add_job(to, entry->fts_path, to->common));
        }
    }
    if (!has_matrix)
        TRY(FAIL(to->error, SPB_BAD_INPUT, "%s: it holds no .mtx, .mtx.gz or .tar.gz file", path));
done:
    fts_close(walk);
    return status;
}

static spb_status add_input(const gatherer *to, char *operand) {
    struct stat facts;
    if (stat(operand, &facts) == 0 && S_ISDIR(facts.st_mode))
        return add_folder(to, operand);
    return fnmatch("*.set", operand, 0) == 0 ? add_set(*to, operand)
                                             : add_job(to, operand, to->common);
}

spb_status jobs_collect(const invocation *call, const kernel_list *kernels, job_list *jobs,
                        spb_error *error) {
    spb_status status;
    invocation parsed;
    gatherer to = {.kernels = kernels, .jobs = jobs, .error = error};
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
