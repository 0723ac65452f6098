/* The result of one case. docs/results.md describes each field. */
#ifndef RECORD_RECORD_H
#define RECORD_RECORD_H

#include "spbench.h"

#include <stddef.h>

enum { RECORD_SCHEMA = 1, NO_COUNT = -1 };

typedef enum {
    CASE_OK,
    CASE_WRONG,
    CASE_UNVERIFIED,
    CASE_UNSUPPORTED,
    CASE_NO_MEMORY,
    CASE_TIMEOUT,
    CASE_FAILED
} case_status;

extern const char *const case_status_names[];

/*
 * Each kind of field has a type, and beside it stands the value that marks it as missing. Pointers
 * stay valid while the settings, the kernels and the platform do.
 */
typedef int64_t member_COUNT;      /* NO_COUNT */
typedef int64_t member_FLAG;       /* NO_COUNT; otherwise 0 or 1 */
typedef double member_FIGURE;      /* NaN */
typedef const char *member_NAME;   /* NULL */
typedef const char *member_PATH;   /* NULL */
typedef char member_TEXT[48];      /* empty */
typedef char member_SENTENCE[512]; /* empty */
typedef spb_scalar member_SCALAR;
typedef const char *const *member_LABELS; /* NULL; otherwise KEY=VALUE texts that end with NULL */
typedef case_status member_STATUS;

typedef struct {
#define FIELD(name, kind, marks, usual) member_##kind name;
#include "record/schema.def"
} record;

enum {
#define FIELD(name, kind, marks, usual) FIELD_##name,
#include "record/schema.def"
    FIELD_COUNT
};

typedef enum {
    KIND_COUNT,
    KIND_FLAG,
    KIND_FIGURE,
    KIND_NAME,
    KIND_PATH,
    KIND_TEXT,
    KIND_SENTENCE,
    KIND_SCALAR,
    KIND_LABELS,
    KIND_STATUS
} field_kind;

/* schema.def explains these marks. */
enum {
    MARK_INPUT = 1,
    MARK_SETTING = 2,
    MARK_METHOD = 4,
    MARK_OPTIONAL = 8,
    MARK_IMPLIED = 16,
    MARK_IDENTITY = MARK_INPUT | MARK_SETTING | MARK_METHOD
};

typedef struct {
    const char *name;
    field_kind kind;
    size_t offset, size; /* These place the member in a record. */
    unsigned marks;
    const char *usual;
} record_field;

/* The table ends with an empty row. */
extern const record_field record_fields[];

/* Whether two records agree in every field that has one of the marks. */
bool records_agree(const record *one, const record *other, unsigned marks);

/* Gives a record in which every field is missing. */
record record_blank(void);

void record_set_date(record *result);

/* Marks the case as not run, or not finished, for the reason that a call gave. */
void record_failure(record *result, spb_status status, const spb_error *error);

#endif
