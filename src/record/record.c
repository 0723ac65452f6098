#include "record/record.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

const char *const case_status_names[] = {
    [CASE_OK] = "ok",
    [CASE_WRONG] = "wrong",
    [CASE_UNVERIFIED] = "unverified",
    [CASE_UNSUPPORTED] = "unsupported",
    [CASE_NO_MEMORY] = "no_memory",
    [CASE_TIMEOUT] = "timeout",
    [CASE_FAILED] = "failed",
};

/* schema.def spells the marks without their prefix. */
enum {
    INPUT = MARK_INPUT,
    SETTING = MARK_SETTING,
    METHOD = MARK_METHOD,
    OPTIONAL = MARK_OPTIONAL,
    IMPLIED = MARK_IMPLIED
};

const record_field record_fields[] = {
#define FIELD(member, type, field_marks, usual_value)                                              \
    {.name = #member,                                                                              \
     .kind = KIND_##type,                                                                          \
     .offset = offsetof(record, member),                                                           \
     .size = sizeof(member_##type),                                                                \
     .marks = (field_marks),                                                                       \
     .usual = (usual_value)},
#include "record/schema.def"
    {0},
};

record record_blank(void) {
    record blank = {0};
    for (const record_field *field = record_fields; field->name; field++) {
        void *member = (char *)&blank + field->offset;
        if (field->kind == KIND_COUNT || field->kind == KIND_FLAG)
            *(int64_t *)member = NO_COUNT;
        if (field->kind == KIND_FIGURE)
            *(double *)member = NAN;
    }
    blank.schema = RECORD_SCHEMA;
    blank.version = SPB_VERSION;
    return blank;
}

static bool members_agree(const record_field *field, const void *one, const void *other) {
    if (field->kind == KIND_TEXT || field->kind == KIND_SENTENCE)
        return strcmp(one, other) == 0;
    if (field->kind != KIND_NAME && field->kind != KIND_PATH)
        return memcmp(one, other, field->size) == 0;
    const char *left = *(const member_NAME *)one, *right = *(const member_NAME *)other;
    return left == right || (left && right && strcmp(left, right) == 0);
}

bool records_agree(const record *one, const record *other, unsigned marks) {
    for (const record_field *field = record_fields; field->name; field++)
        if ((field->marks & marks) && !members_agree(field, (const char *)one + field->offset,
                                                     (const char *)other + field->offset))
            return false;
    return true;
}

void record_set_date(record *result) {
    time_t now = time(NULL);
    strftime(result->date, sizeof result->date, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
}

void record_failure(record *result, spb_status status, const spb_error *error) {
    result->status = status == SPB_UNSUPPORTED ? CASE_UNSUPPORTED
                     : status == SPB_NO_MEMORY ? CASE_NO_MEMORY
                                               : CASE_FAILED;
    snprintf(result->reason, sizeof result->reason, "%.*s", (int)sizeof result->reason - 1,
             error->message);
}
