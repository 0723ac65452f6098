#include "library/harness.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    int records, verified, stop_at;
    char json[4096];
} tally;

static const char *backends(void) {
    return place == SPB_HOST ? "--backend=ref,cpu" : "--backend=cusparse,cuda";
}

static bool count(void *context, const spb_record *record) {
    tally *so_far = context;
    so_far->verified += strcmp(record->status, "ok") == 0 && record->time_us > 0 &&
                        record->gflops > 0 && record->variant[0] && !record->reason[0] &&
                        strstr(record->json, record->backend) && strcmp(record->format, "csr") == 0;
    snprintf(so_far->json, sizeof so_far->json, "%s", record->json);
    return ++so_far->records != so_far->stop_at;
}

static void a_name_runs_until_the_listener_stops_it(void) {
    for (int stop_at = 0; stop_at <= 1; stop_at++) {
        tally seen = {.stop_at = stop_at};
        EXPECT_OK(spb_run("gen:dense,n=30", NULL, OPTIONS(backends(), "--format=csr", "--loops=3"),
                          &(spb_listener){count, NULL, &seen}, &error));
        EXPECT(seen.records == 2 - stop_at && seen.verified == seen.records);
        EXPECT(strstr(seen.json, "\"nnz\":900,") && strstr(seen.json, "\"loops\":3,"));
    }
}

static void arrays_run_in_their_own_type(void) {
    const int32_t offsets[] = {1, 3, 4}, columns[] = {1, 3, 2};
    const float values[] = {1, 2, 3};
    spb_csr_view arrays = {
        .place = place, .base = 1, .type = SPB_F32, .rows = 2, .cols = 3, .nnz = 3};
    arrays.offsets = placed(offsets, sizeof offsets);
    arrays.columns = placed(columns, sizeof columns);
    arrays.values = placed(values, sizeof values);
    spb_csr *a;
    tally seen = {0};
    EXPECT_OK(spb_csr_wrap(&arrays, NULL, &a, &error));
    EXPECT_OK(spb_run("mine", a, OPTIONS(backends(), "--format=csr", "--loops=3"),
                      &(spb_listener){count, NULL, &seen}, &error));
    EXPECT(seen.verified == 2);
    EXPECT(strstr(seen.json, "\"matrix\":\"mine\"") && strstr(seen.json, "\"type\":\"f32\""));
    EXPECT(strstr(seen.json, "\"parse_us\":null"));
    EXPECT_OK(spb_run("mine", a, OPTIONS("--backend=ref", "--tile=2", "--seed", "3", "--loops=1"),
                      NULL, &error));
    EXPECT_ERROR(spb_run("mine", a, OPTIONS("--undirected"), NULL, &error), SPB_BAD_INPUT,
                 "--undirected does not apply to arrays");
    EXPECT_ERROR(spb_run("mine", a, OPTIONS("--base", "1"), NULL, &error), SPB_BAD_INPUT,
                 "--base does not apply to arrays");
    spb_csr_free(a);
}

static bool run_again(void *status, const spb_record *record) {
    (void)record;
    *(spb_status *)status = spb_run("gen:dense,n=3", NULL, NULL, NULL, &error);
    return false;
}

static void failures_are_statuses(void) {
    spb_status inner = SPB_OK;
    EXPECT_ERROR(spb_run("gen:dense", NULL, OPTIONS("--backend=ref"), NULL, &error), SPB_BAD_INPUT,
                 "gen:dense");
    EXPECT_ERROR(spb_run("gen:dense,n=3", NULL, OPTIONS("--output=csv"), NULL, &error),
                 SPB_BAD_INPUT, "does not apply");
    EXPECT(spb_run(NULL, NULL, NULL, NULL, NULL) == SPB_BAD_INPUT);
    EXPECT_OK(spb_run("gen:dense,n=3", NULL, OPTIONS("--backend=ref", "--loops=1"),
                      &(spb_listener){run_again, NULL, &inner}, NULL));
    EXPECT_ERROR(inner, SPB_BAD_INPUT, "a listener cannot");
}

static void versions_are_told(void) {
    char version[32] = "old";
    EXPECT(strcmp(spb_version(), SPB_VERSION) == 0);
    EXPECT(spb_cusparse_version("absent", version, &error) == SPB_UNAVAILABLE && !version[0]);
    if (place == SPB_DEVICE)
        EXPECT(spb_cusparse_version(NULL, version, &error) == SPB_OK && strstr(version, "12."));
}

const test run_tests[] = {
    {"a name runs until the listener stops it", a_name_runs_until_the_listener_stops_it},
    {"arrays run in their own type", arrays_run_in_their_own_type},
    {"failures are statuses", failures_are_statuses},
    {"versions are told", versions_are_told},
    {0},
};
