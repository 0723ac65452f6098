/* Whichever allocation fails, a comparison says so, or else is whole. */
#include "allocation/failing_allocator.h"
#include "base/error.h"
#include "report/comparison_output.h"
#include "support/read_outcome.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* Tokens are short, because Jansson ignores a failure to grow its buffer for a longer one. */
#define RECORD(fields) "{\"schema\":1,\"backend\":\"cuda\",\"job\":\"j\"," fields "}\n"
#define TIMED(fields) RECORD("\"status\":\"ok\"," fields)

static const char old_text[] = TIMED("\"matrix\":\"a\",\"time_us\":1,\"sm_clock_mhz\":1980")
    TIMED("\"matrix\":\"b\",\"time_us\":1,\"throttle\":\"none\"");
static const char new_text[] = TIMED("\"matrix\":\"a\",\"time_us\":2,\"sm_clock_mhz\":900")
    RECORD("\"matrix\":\"c\",\"status\":\"wrong\",\"trans\":\"t\",\"throttle\":\"one,two\"");

static spb_status compare(const char *old_path, const char *new_path, FILE *out, spb_error *error) {
    spb_status status;
    results_pool pool = {0};
    results_comparison comparison = {.metrics = SPB_BIT(METRICS) - 1, .failure = "lost"};
    TRY(results_read(old_path, &pool, &comparison.old, error));
    TRY(results_read(new_path, &pool, &comparison.new, error));
    TRY(compare_results(&comparison, error));
    print_comparison_table(out, &comparison);
    print_comparison_markdown(out, &comparison);
    TRY(print_comparison_json(out, &comparison, NULL, error));
    TRY(print_comparison_json(out, &comparison, (const char *[]){"verdict", "ratio", NULL}, error));
    TRY(print_comparison_junit(out, &comparison, error));
done:
    comparison_free(&comparison);
    results_pool_free(&pool);
    return status;
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    static char whole[8192], printed[sizeof whole];
    memory_file old = memory_file_of(old_text, strlen(old_text));
    memory_file new = memory_file_of(new_text, strlen(new_text));
    bool reached = true;
    long number = 0; /* at which none fails */
    for (; reached; number++) {
        spb_error error = {0};
        FILE *out = fmemopen(number ? printed : whole, sizeof whole, "w");
        allocation_fail_at(number);
        spb_status status = compare(old.path.text, new.path.text, out, &error);
        reached = allocation_stop_failing();
        fclose(out);
        bool refused =
            number && reached && status == SPB_NO_MEMORY && strstr(error.message, "memory");
        if (!refused && (status != SPB_OK || (number && strcmp(printed, whole) != 0)))
            fail_msg("allocation %ld: status %d, \"%s\"\n%s", number, status, error.message,
                     printed);
    }
    assert_true(number > 100);
    assert_non_null(strstr(whole, "1 wrong, 1 missing, 1 slower"));
    close(old.descriptor);
    close(new.descriptor);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
