#include "report/results.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static spb_status enough_memory(bool succeeded, spb_error *error) {
    return succeeded ? SPB_OK : FAIL(error, SPB_NO_MEMORY, "no memory for the records");
}

static spb_status add_to_case(json_t *cases, json_t *stored, spb_error *error) {
    spb_status status;
    char *key = NULL;
    TRY(stored_case_key(stored, &key, error));
    if (!json_object_get(cases, key))
        json_object_set_new(cases, key, json_array());
    TRY(enough_memory(json_array_append(json_object_get(cases, key), stored) == 0, error));
done:
    free(key);
    return status;
}

/* `failures` holds back the record of each job whose latest attempt did not finish its matrix. */
static spb_status take_line(const char *line, size_t length, json_t *cases, json_t *failures,
                            spb_error *error) {
    json_t *stored;
    RETURN_IF_FAILED(stored_parse(line, length, &stored, error));
    const char *job = stored_text(stored, "job");
    if (job[0] && stored_is_about_matrix(stored))
        return enough_memory(json_object_set_new(failures, job, stored) == 0, error);
    if (json_is_integer(json_object_get(stored, "job_exit")))
        json_object_del(failures, job);
    spb_status status = add_to_case(cases, stored, error);
    json_decref(stored);
    return status;
}

static spb_status take_lines(FILE *file, const char *path, json_t *cases, json_t *failures,
                             spb_error *error) {
    spb_status status = SPB_OK;
    char *line = NULL;
    size_t room = 0;
    ssize_t length;
    for (long number = 1; status == SPB_OK && (length = getline(&line, &room, file)) > 0;
         number++) {
        if (strspn(line, " \t\r\n") < (size_t)length)
            status = take_line(line, length, cases, failures, error);
        if (status != SPB_OK)
            error_prefix(error, "%s:%ld", path, number);
    }
    if (status == SPB_OK && !feof(file))
        status = FAIL(error, SPB_BAD_INPUT, "%s: %s", path, strerror(errno));
    free(line);
    return status;
}

spb_status results_read(const char *path, json_t **cases, spb_error *error) {
    *cases = json_object();
    FILE *file = fopen(path, "r");
    if (!file)
        return FAIL(error, SPB_BAD_INPUT, "%s: %s", path, strerror(errno));
    spb_status status;
    const char *job;
    json_t *failures = json_object(), *failure;
    TRY(take_lines(file, path, *cases, failures, error));
    json_object_foreach(failures, job, failure) {
        TRY(add_to_case(*cases, failure, error));
    }
done:
    json_decref(failures);
    fclose(file);
    return status;
}
