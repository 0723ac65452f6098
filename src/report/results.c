#include "report/results.h"

#include "base/each_line.h"
#include "base/error.h"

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

typedef struct {
    json_t *cases;
    json_t *failures; /* the record of each job whose latest attempt did not finish its matrix */
} reading;

static spb_status take_line(void *context, char *line, size_t length, spb_error *error) {
    const reading *so_far = context;
    json_t *stored;
    if (strspn(line, " \t\r\n") == length)
        return SPB_OK;
    RETURN_IF_FAILED(stored_parse(line, length, &stored, error));
    const char *job = stored_text(stored, "job");
    if (job[0] && stored_is_about_matrix(stored))
        return enough_memory(json_object_set_new(so_far->failures, job, stored) == 0, error);
    if (json_is_integer(json_object_get(stored, "job_exit")))
        json_object_del(so_far->failures, job);
    spb_status status = add_to_case(so_far->cases, stored, error);
    json_decref(stored);
    return status;
}

spb_status results_read(const char *path, json_t **cases, spb_error *error) {
    spb_status status;
    const char *job;
    json_t *failure;
    reading so_far = {json_object(), json_object()};
    *cases = so_far.cases;
    TRY(each_line(path, take_line, &so_far, error));
    json_object_foreach(so_far.failures, job, failure) {
        TRY(add_to_case(*cases, failure, error));
    }
done:
    json_decref(so_far.failures);
    return status;
}
