#include "cli/sweep/outdated.h"

#include "base/random.h"
#include "io/collection.h"
#include "kernels/registry/plugin.h"
#include "record/fields.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* A fingerprint covers several files together. */
typedef struct {
    bool reads_contents;
    int64_t bytes;   /* It is -1 if a file is absent. */
    uint64_t stamp;  /* This hash covers the times at which the files last changed. */
    uint64_t digest; /* This hash covers their contents, if those are read. A pipe is not read. */
} fingerprint;

static uint64_t checksum(const char *path) {
    unsigned char block[1 << 16];
    uLong sum = 0;
    FILE *file = fopen(path, "re");
    if (!file) /* The job will say why. */
        return 0;
    while (!feof(file) && !ferror(file))
        sum = crc32_z(sum, block, fread(block, 1, sizeof block, file));
    fclose(file);
    return sum;
}

static uint64_t hash_time(uint64_t hash, struct timespec time) {
    return random_bits(random_bits(hash, time.tv_sec), time.tv_nsec);
}

/* The time of the last change of status moves even if the time of modification is set back. */
static void add_file(fingerprint *files, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0 || files->bytes < 0) {
        files->bytes = -1;
        return;
    }
    files->bytes += facts.st_size;
    files->stamp = hash_time(hash_time(files->stamp, facts.st_mtim), facts.st_ctim);
    if (files->reads_contents && S_ISREG(facts.st_mode))
        files->digest = random_bits(files->digest, checksum(path));
}

static void add_matrix(fingerprint *files, const char *matrix) {
    char path[PATH_MAX];
    if (is_path(matrix))
        add_file(files, matrix);
    else if (strncmp(matrix, "ss:", 3) == 0)
        add_file(files, collection_find(matrix + 3, path, &(spb_error){""}) == SPB_OK ? path : "");
}

/* Covers the job's matrix, --b, --x and --y. */
static fingerprint operand_fingerprint(const sweep_job *job, bool reads_contents) {
    fingerprint files = {.reads_contents = reads_contents};
    add_matrix(&files, job->matrix);
    for (char *word = NULL; (word = next_word(job->options, word));)
        if (operand_in(word))
            add_matrix(&files, operand_in(word));
    return files;
}

short_text plugin_digest(word_list options) {
    static const char option[] = "--plugin=";
    fingerprint files = {.reads_contents = true};
    for (char *word = NULL; (word = next_word(options, word));)
        if (strncmp(word, option, strlen(option)) == 0)
            add_file(&files, plugin_path(word + strlen(option)));
    return files.bytes ? hash_text(files.digest) : (short_text){""};
}

json_t *job_fields(const sweep_job *job, double timeout, int64_t revision) {
    json_t *options = json_array();
    for (char *word = NULL; (word = next_word(job->options, word));)
        json_array_append_new(options, text_value(word));
    fingerprint files = operand_fingerprint(job, true);
    short_text plugins = plugin_digest(job->options);
    uint64_t basis = random_bits(random_bits(job->basis, files.bytes), files.digest);
    return json_pack(
        "{s:s, s:o, s:I, s:f, s:s, s:s, s:s, s:s, s:s, s:o, s:o, s:o, s:n}", "job",
        hash_text(job->hash).text, "job_options", options, "job_bytes", (json_int_t)files.bytes,
        "job_timeout", timeout, "job_stamp", hash_text(files.stamp).text, "job_digest",
        hash_text(files.digest).text, "job_basis", hash_text(basis).text, "job_source",
        hash_text(job->basis).text, "job_source_digest", hash_text(basis).text, "job_plugins",
        text_value(plugins.text), "job_all_plugins", text_value(plugins.text), "job_revision",
        revision > 0 ? json_integer(revision) : json_null(), "job_exit");
}

static json_t *hash_of_fields(const json_t *stored, uint64_t hash, const char *const *names) {
    for (; *names; names++)
        hash = hash_word(hash, stored_text(stored, *names));
    return json_string(hash_text(hash).text);
}

/* Machines may each have their own build under one path, and each NAME of a file is kept. */
void note_plugin_source(json_t *stored, const char *path) {
    static const char *const source[] = {"job_source", "backend", "cpu", "gpu", NULL};
    static const char *const digest[] = {"job_basis", "job_plugins", NULL};
    json_object_set_new(stored, "job_source",
                        path[0] ? hash_of_fields(stored, hash_matrix(path), source) : json_null());
    json_object_set_new(stored, "job_source_digest", hash_of_fields(stored, 0, digest));
}

static bool differs(const json_t *stored, const char *field, short_text present) {
    return strcmp(stored_text(stored, field), present.text) != 0;
}

/* A machine that cannot load cuSPARSE, such as a login node, outdates nothing. */
static bool has_other_cusparse(const worker_setup *setup, const sweep_job *job,
                               const json_t *latest) {
    invocation call;
    if (parse_job_options(job->options, &call, &(spb_error){""}) != SPB_OK)
        return false;
    bool had_gpu = stored_text(latest, "gpu")[0];
    if (!stored_text(latest, "cusparse")[0] && !(had_gpu && call.options.backends.count == 0))
        return false;
    short_text version = worker_cusparse_version(setup, &call.options, had_gpu);
    return version.text[0] && differs(latest, "cusparse", version);
}

const char *what_outdates(const worker_setup *setup, const sweep_job *job, const json_t *latest) {
    fingerprint files = operand_fingerprint(job, false);
    if (stored_number(latest, "job_bytes") != (double)files.bytes)
        return "a file";
    if (!stored_text(latest,
                     "job_digest")[0]) /* The records of release 0.1.0 have only the size. */
        return NULL;
    bool is_older = !json_object_get(latest, "job_all_plugins");
    if (differs(latest, is_older ? "job_plugins" : "job_all_plugins", plugin_digest(job->options)))
        return "a plug-in";
    if (has_other_cusparse(setup, job, latest))
        return "cuSPARSE";
    if (!differs(latest, "job_stamp", hash_text(files.stamp)))
        return NULL;
    files = operand_fingerprint(job, true);
    return differs(latest, "job_digest", hash_text(files.digest)) ? "a file" : NULL;
}
