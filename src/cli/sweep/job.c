#include "cli/sweep/job.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "ops/dense_inputs.h"
#include "options/values.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

spb_status words_add(word_list *words, const char *word, spb_error *error) {
    if (argz_add(&words->bytes, &words->size, word) != 0)
        return FAIL(error, SPB_NO_MEMORY, "no memory for the list of matrices");
    return SPB_OK;
}

spb_status parse_job_options(word_list options, invocation *call, spb_error *error) {
    spb_status status;
    char **argv;
    int argc = 1 + (int)argz_count(options.bytes, options.size);
    RETURN_IF_FAILED(ALLOC(argv, argc + 1, error));
    argv[0] = "spbench";
    argz_extract(options.bytes, options.size, argv + 1);
    TRY(parse_arguments(argc, argv, call, error));
    if (call->operand_count > 0 || call->command != COMMAND_RUN)
        TRY(FAIL(error, SPB_BAD_INPUT, "expected only options, but found '%s'",
                 call->operand_count > 0 ? call->operands[0] : "a command"));
    if (call->help || call->version || call->output == OUTPUT_CSV ||
        call->output == OUTPUT_MARKDOWN)
        TRY(FAIL(error, SPB_BAD_INPUT, "a sweep writes nothing but JSON Lines"));
done:
    call->operands = NULL;
    free(argv);
    return status;
}

/* Returns NULL if the word is another option, and "" for a flag. The value may be the next word. */
static const char *value_in(const char *word, const option_row *option) {
    size_t length = strlen(option->name);
    if (strncmp(word, "--", 2) != 0 || strncmp(word + 2, option->name, length) != 0)
        return NULL;
    const char *rest = word + 2 + length;
    if (*rest == '=')
        return rest + 1;
    return *rest ? NULL : option->placeholder ? rest + 1 : "";
}

static spb_status add_option(const option_row *option, const char *value, word_list *options,
                             spb_error *error) {
    char word[2 * PATH_MAX];
    if (!value || (option->default_value && strcmp(value, option->default_value) == 0) ||
        strcmp(option->name, "output") == 0)
        return SPB_OK;
    if (snprintf(word, sizeof word, "--%s%s%s", option->name, value[0] ? "=" : "", value) >=
        (int)sizeof word)
        return FAIL(error, SPB_BAD_INPUT, "--%s: the value is too long", option->name);
    return words_add(options, word, error);
}

/* Gives each meaning one spelling, so that the order of the options does not change the hash. */
static spb_status add_normalised(word_list words, word_list *options, spb_error *error) {
    for (const option_row *option = option_table; option->name; option++) {
        const char *last = NULL;
        for (char *word = NULL; (word = next_word(words, word));) {
            const char *value = value_in(word, option);
            if (value && (option->parse == parse_paths || option->parse == parse_label))
                RETURN_IF_FAILED(add_option(option, last, options, error));
            last = value ? value : last;
        }
        RETURN_IF_FAILED(add_option(option, last, options, error));
    }
    return SPB_OK;
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = random_bits(hash, (unsigned char)bytes[i]);
    return hash;
}

uint64_t hash_word(uint64_t hash, const char *word) {
    return hash_bytes(hash, word, strlen(word) + 1);
}

short_text hash_text(uint64_t hash) {
    return text_printf("%016" PRIx64, hash);
}

bool is_path(const char *matrix) {
    return strncmp(matrix, "gen:", 4) != 0 && strncmp(matrix, "ss:", 3) != 0;
}

uint64_t hash_matrix(const char *matrix) {
    char copy[PATH_MAX], folder[PATH_MAX] = "";
    const char *slash = strrchr(matrix, '/');
    snprintf(copy, sizeof copy, "%s", matrix);
    if (!is_path(matrix) || !realpath(dirname(copy), folder))
        return hash_word(0, matrix);
    const char *name = slash ? slash + 1 : matrix;
    return hash_word(hash_word(0, folder), name);
}

const char *operand_in(const char *word) {
    const char *value = word + strlen("--b=");
    if (strncmp(word, "--b=", 4) == 0)
        return value;
    bool is_vector = strncmp(word, "--x=", 4) == 0 || strncmp(word, "--y=", 4) == 0;
    return is_vector && vector_is_file(value) ? value : NULL;
}

static bool is_option(const char *word, const char *name) {
    size_t length = strlen(name);
    return strncmp(word + 2, name, length) == 0 && word[2 + length] == '=';
}

/* A case's record says which of these options' values it has, and the others do not affect it. */
static bool only_chooses_cases(const char *word) {
    static const char *const names[] = {"backend", "format",  "alg",     "method",  "plugin",
                                        "block",   "slice",   "type",    "index",   "nrhs",
                                        "layout",  "reorder", "storage", "baseline"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (is_option(word, names[i]))
            return true;
    return false;
}

static uint64_t hash_option(uint64_t hash, const char *word) {
    const char *operand = operand_in(word);
    return operand ? hash_bytes(hash ^ hash_matrix(operand), word, operand - word)
                   : hash_word(hash, word);
}

spb_status job_make(const char *matrix, word_list options, sweep_job *job, spb_error *error) {
    *job = (sweep_job){.matrix = strdup(matrix)};
    if (!job->matrix)
        return FAIL(error, SPB_NO_MEMORY, "no memory for the list of matrices");
    RETURN_IF_FAILED(add_normalised(options, &job->options, error));
    job->hash = job->basis = hash_matrix(matrix);
    for (char *word = NULL; (word = next_word(job->options, word));) {
        if (is_option(word, "label")) /* It changes no result. */
            continue;
        job->hash = hash_option(job->hash, word);
        /* A record has its count of threads, but not whether --threads has fixed that count. */
        if (!only_chooses_cases(word))
            job->basis = hash_option(job->basis, is_option(word, "threads") ? "--threads" : word);
    }
    return SPB_OK;
}

void job_free(sweep_job *job) {
    free(job->matrix);
    free(job->options.bytes);
}
