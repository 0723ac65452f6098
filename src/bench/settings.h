/* What a run was asked to do. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include "io/load_options.h"
#include "measure/timing.h"
#include "ops/operation.h"
#include "plan/conversion.h"

enum { LONGEST_LIST = 256, MOST_NAMES = 32, LONGEST_NAME = 48, MOST_PATHS = 16 };

/* Neither kind of list holds an item twice. */
typedef struct {
    int count;
    int64_t items[LONGEST_LIST];
} number_list;

typedef struct {
    int count;
    char items[MOST_NAMES][LONGEST_NAME];
} name_list;

typedef struct {
    int count;
    const char *items[MOST_PATHS + 1]; /* They end with NULL. */
} path_list;

typedef struct {
    char backend[LONGEST_NAME], alg[LONGEST_NAME];
    int format;
    int64_t size; /* It is the block or the slice, or 0 for those of --block and --slice. */
} named_method;

typedef struct {
    int count;
    named_method items[MOST_NAMES];
} method_list;

/* Without --baseline, the back end is empty. */
typedef struct {
    named_method method; /* With `takes_any_alg`, its format may be FORMAT_ANY. */
    int64_t threads;     /* It is 0 for any number. */
    bool takes_any_alg;  /* The name starts with "best". */
} baseline_choice;

static inline bool baseline_is_named(const baseline_choice *choice) {
    return choice->method.backend[0] != '\0';
}

enum { BLOCK_AUTO = 0, INDEX_AUTO = SPB_I64 + 1, FORMAT_FASTEST = -1, FORMAT_ANY = -2 };
enum { TRANSPOSE_AUTO, TRANSPOSE_EXPLICIT, TRANSPOSE_NATIVE };

typedef struct {
    /* Every combination is a case. Without formats, types, threads or back ends, spbench picks. */
    number_list formats, blocks, slices, types, indices, timings, threads;
    number_list nrhs, layouts, reorders, storages;
    name_list backends, algs;
    method_list methods; /* If there are any, they set the back ends, formats and algorithms. */
    baseline_choice baseline;
    path_list plugins, labels;

    load_options load;
    int64_t warmup, loops, device;
    double max_seconds;
    int op, trans, convert;
    spb_scalar alpha, beta;
    const char *x, *y;               /* random, ones, zeros, or a file */
    const char *b;                   /* a matrix, or NULL for the operation's default */
    const char *triangle, *diagonal; /* Both are NULL unless the operation takes them. */
    const char *save_y, *cusparse;
    bool deterministic, energy;
    bool wants_fastest; /* The benchmark times all of the usual formats anyway. */
    int transpose;      /* TRANSPOSE_AUTO is both ways in the benchmark, and explicit in a plan. */
    bool real_part;     /* A complex matrix loses its imaginary parts. */
} settings;

/* Refuses options that do not go with the operation, and fills in what depends on it. */
spb_status settings_complete(settings *options, spb_error *error);

/*
 * Lists those of the storages that are the type itself or narrow it, or the type if none is named.
 * For a complex type, f64 and f32 stand for c128 and c64. It is an error if none is left.
 */
spb_status settings_storages(const settings *options, spb_type type, number_list *storages,
                             spb_error *error);

/* Gives the settings that ask for this method alone. */
settings settings_for_method(const settings *options, const named_method *method);

/* Finds before a run what would keep --save-y from being written after it. Changes no file. */
spb_status save_path_check(const settings *options, const char *matrix, spb_error *error);

/* Makes reading, converting and verifying use the largest count that a case does. */
void settings_limit_threads(const settings *options);

bool number_list_has(const number_list *list, int64_t item);
bool name_list_has(const name_list *list, const char *name);

/* Whether --format names it by itself, not as one of all. */
bool settings_name_format(const settings *options, spb_format format);

/* Whether --backend names it, or names none. */
bool settings_want_backend(const settings *options, const char *backend);

/* Whether --backend names one that needs cuSPARSE. */
bool settings_name_cusparse(const settings *options);

#endif
