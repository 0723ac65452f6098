#include "cli/sweep/journal.h"

#include "record/fields.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Locks are on bytes, which need not exist: one for reading and writing, and one for each job. */
enum { FILE_BYTE = 0, READ_WRITE_FOR_ALL = 0666 };

static off_t job_byte(const sweep_job *job) {
    return 1 + (off_t)(job->hash >> 2);
}

static bool lock(const journal *log, int command, short type, off_t byte) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(log->descriptor, command, &range) == 0;
}

static spb_status check(const journal *log, bool succeeded, const char *action, spb_error *error) {
    if (succeeded)
        return SPB_OK;
    return FAIL(error, SPB_CANNOT_WRITE, "%s: cannot %s: %s", log->path, action, strerror(errno));
}

/* Returns the cases of the record's job. A job whose files have changed starts afresh. */
static json_t *cases_of_job(const journal *log, const json_t *stored) {
    char *key = retries_version_key(stored);
    if (key && !json_object_get(log->cases, key))
        json_object_set_new(log->cases, key, json_object());
    json_t *cases = json_object_get(log->cases, key);
    free(key);
    return cases;
}

spb_status journal_note(journal *log, const json_t *stored, record_standing *standing,
                        spb_error *error) {
    static const char bad_case_mark[] = "has a bad case"; /* No case has this key. */
    char *key;
    json_t *cases = cases_of_job(log, stored);
    RETURN_IF_FAILED(stored_case_key(stored, &key, error));
    const json_t *was_final = json_object_get(cases, key);
    bool is_case = !stored_is_about_matrix(stored), is_final = !retries_is_provisional(stored);
    bool has_memory = cases != NULL;
    standing->is_new = !is_case || !was_final || (is_final && json_is_false(was_final));
    if (is_case && standing->is_new)
        has_memory &= json_object_set_new(cases, key, json_boolean(is_final)) == 0;
    if (is_case && stored_is_bad(stored))
        has_memory &= json_object_set_new(cases, bad_case_mark, json_true()) == 0;
    standing->job_has_bad_case = json_object_get(cases, bad_case_mark) != NULL;
    free(key);
    return stored_enough_memory(has_memory, error);
}

/* A record that names no case lacks its attempt's GPU and library, so it inherits them. */
static void keep_as_latest(const journal *log, json_t *stored) {
    const char *job = stored_text(stored, "job");
    const json_t *previous = json_object_get(log->latest, job);
    if (previous && stored_is_about_matrix(stored) &&
        retries_revision(previous) == retries_revision(stored)) {
        json_object_set(stored, "gpu", json_object_get(previous, "gpu"));
        json_object_set(stored, "cusparse", json_object_get(previous, "cusparse"));
    }
    json_object_set_new(stored, "line", json_integer(log->lines_read));
    json_object_set(log->latest, job, stored);
}

static const char SOURCES_MARK[] = "sources"; /* No case has this key. */

static void note_source(const journal *log, const json_t *stored) {
    const char *source = stored_text(stored, "job_source");
    json_t *digest = json_object_get(stored, "job_source_digest");
    json_t *cases = cases_of_job(log, stored);
    if (!source[0] || stored_is_about_matrix(stored))
        return;
    if (!json_object_get(cases, SOURCES_MARK))
        json_object_set_new(cases, SOURCES_MARK, json_object());
    json_object_set(json_object_get(cases, SOURCES_MARK), source, digest);
    json_object_set(log->sources, source, digest);
}

static bool has_other_digest(const journal *log, const char *source, const json_t *digest) {
    const json_t *last_digest = json_object_get(log->sources, source);
    return last_digest && !json_equal(last_digest, digest);
}

bool journal_is_superseded(const journal *log, const json_t *stored) {
    json_t *digest, *sources = json_object_get(cases_of_job(log, stored), SOURCES_MARK);
    const char *source;
    json_object_foreach(sources, source, digest) {
        if (has_other_digest(log, source, digest))
            return true;
    }
    return false;
}

/* Only a plug-in's own cases depend on its file. Returns NULL if memory runs out. */
static char *reuse_key(const json_t *stored) {
    bool is_plugin = backend_named(stored_text(stored, "backend"))->is_plugin;
    const char *names[] = {"job_basis",
                           "version",
                           "cpu",
                           "gpu",
                           "driver",
                           "cusparse",
                           is_plugin ? "job_plugins" : NULL,
                           NULL};
    char *origin = stored_key(stored, names), *case_key = NULL, *key = NULL;
    if (origin && stored_case_key(stored, &case_key, &(spb_error){""}) == SPB_OK &&
        asprintf(&key, "%s%s", origin, case_key) < 0)
        key = NULL;
    free(origin);
    free(case_key);
    return key;
}

static short_text job_version(const json_t *stored) {
    return text_printf("%.16s %" PRId64, stored_text(stored, "job"), retries_revision(stored));
}

/*
 * An entry is one text, to save memory: 1 if the case is verified or else 0, and the job's version.
 * A case that went wrong runs again, so that each job's exit code comes from its own records.
 */
static void note_if_reusable(const journal *log, const json_t *stored) {
    case_status status = stored_status(stored);
    if (log->is_open || !stored_text(stored, "job_basis")[0] || stored_is_about_matrix(stored))
        return;
    char *key = reuse_key(stored);
    if (key && (status == CASE_OK || status == CASE_UNSUPPORTED))
        json_object_set_new_nocheck(
            log->reusable, key, json_sprintf("%d%s", status == CASE_OK, job_version(stored).text));
    else if (key)
        json_object_del(log->reusable, key);
    free(key);
}

bool journal_has_case(const journal *log, const json_t *stored, case_status *status) {
    char *key = reuse_key(stored);
    const char *entry = json_string_value(json_object_get(log->reusable, key));
    free(key);
    if (!entry || has_other_digest(log, stored_text(stored, "job_source"),
                                   json_object_get(stored, "job_source_digest")))
        return false;
    *status = entry[0] == '1' ? CASE_OK : CASE_UNSUPPORTED;
    short_text job = text_printf("%.16s", entry + 1);
    /* The readers drop a job's records once it has a later revision. */
    return strcmp(job.text, stored_text(stored, "job")) != 0 &&
           strcmp(entry + 1, job_version(json_object_get(log->latest, job.text)).text) == 0;
}

static spb_status take_line(journal *log, const char *line, size_t length, spb_error *error) {
    json_t *stored;
    log->bytes_read += (int64_t)length;
    log->lines_read++;
    if (strspn(line, " \t\r\n") == length)
        return SPB_OK;
    RETURN_IF_FAILED(stored_parse(line, length, &stored, error));
    keep_as_latest(log, stored);
    note_if_reusable(log, stored);
    note_source(log, stored);
    spb_status status = journal_note(log, stored, &(record_standing){0}, error);
    json_decref(stored);
    return status;
}

/* A kill leaves the start of a record, and a power cut may leave NULs. Other data is not torn. */
static bool is_torn_record(const char *line, size_t length) {
    static const char start[] = "{\"schema\":";
    json_t *whole = json_loadb(line, length, 0, NULL);
    bool is_whole = whole != NULL;
    json_decref(whole);
    return !is_whole && line[length - 1] != '\n' &&
           strncmp(line, start, strnlen(line, sizeof start - 1)) == 0 &&
           (line[0] || memcmp(line, line + 1, length - 1) == 0);
}

/* Cuts a torn record off the file, and gives a whole one the line end that it lacks. */
static spb_status take_or_mend(journal *log, const char *line, size_t length, spb_error *error) {
    if (is_torn_record(line, length))
        return check(log, ftruncate(log->descriptor, log->bytes_read) == 0, "write", error);
    spb_status status = take_line(log, line, length, error);
    if (status != SPB_OK)
        error_prefix(error, "%s:%" PRId64, log->path, log->lines_read);
    if (status != SPB_OK || line[length - 1] == '\n')
        return status;
    log->bytes_read++;
    return check(log, write(log->descriptor, "\n", 1) == 1, "write", error);
}

/* Reads the lines that are new. The caller must hold the file's lock. */
static spb_status catch_up(journal *log, spb_error *error) {
    spb_status status = SPB_OK;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    TRY(check(log, fseeko(log->reader, log->bytes_read, SEEK_SET) == 0, "read", error));
    while ((length = getline(&line, &capacity, log->reader)) > 0)
        TRY(take_or_mend(log, line, length, error));
    TRY(check(log, feof(log->reader), "read", error));
done:
    fflush(log->reader); /* This drops buffered bytes, which may be cut off the file later. */
    free(line);
    return status;
}

spb_status journal_append(journal *log, const json_t *stored, spb_error *error) {
    spb_status status;
    char *text = NULL;
    RETURN_IF_FAILED(check(log, lock(log, F_SETLKW, F_WRLCK, FILE_BYTE), "lock", error));
    TRY(catch_up(log, error));
    if (!stored)
        goto done;
    TRY(json_to_text(stored, &text, error));
    status = check(log, dprintf(log->descriptor, "%s\n", text) > 0, "write", error);
    if (status == SPB_OK)
        status = catch_up(log, error);
    else
        catch_up(log, &(spb_error){""}); /* This cuts off the part that was written. */
done:
    lock(log, F_SETLK, F_UNLCK, FILE_BYTE);
    free(text);
    return status;
}

spb_status journal_read_results(journal *log, results_pool *pool, results *file, spb_error *error) {
    RETURN_IF_FAILED(check(log, lock(log, F_SETLKW, F_WRLCK, FILE_BYTE), "lock", error));
    spb_status status = catch_up(log, error);
    if (status == SPB_OK)
        status = results_read(log->path, pool, file, error);
    lock(log, F_SETLK, F_UNLCK, FILE_BYTE);
    return status;
}

spb_status journal_open(journal *log, const char *path, spb_error *error) {
    struct stat facts;
    *log = (journal){.path = path,
                     .cases = json_object(),
                     .latest = json_object(),
                     .reusable = json_object(),
                     .sources = json_object()};
    log->descriptor = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, READ_WRITE_FOR_ALL);
    RETURN_IF_FAILED(check(log, log->descriptor >= 0, "write", error));
    log->reader = fdopen(log->descriptor, "r");
    RETURN_IF_FAILED(check(log, log->reader && fstat(log->descriptor, &facts) == 0, "read", error));
    if (!S_ISREG(facts.st_mode))
        return FAIL(error, SPB_CANNOT_WRITE, "%s: the results need an ordinary file", path);
    spb_status status = journal_append(log, NULL, error);
    log->is_open = true;
    return status;
}

void journal_close(journal *log) {
    if (log->reader)
        fclose(log->reader);
    json_decref(log->cases);
    json_decref(log->latest);
    json_decref(log->reusable);
    json_decref(log->sources);
}

spb_status journal_claim(journal *log, const sweep_job *job, bool waits, bool *is_claimed,
                         spb_error *error) {
    *is_claimed = lock(log, waits ? F_SETLKW : F_SETLK, F_WRLCK, job_byte(job));
    RETURN_IF_FAILED(check(log, *is_claimed || errno == EAGAIN || errno == EACCES, "lock", error));
    return journal_append(log, NULL, error);
}

void journal_release(const journal *log, const sweep_job *job) {
    lock(log, F_SETLK, F_UNLCK, job_byte(job));
}
