/* Tests of libspbench through its header and its shared object alone, on the host or the GPU. */
#ifndef TESTS_LIBRARY_HARNESS_H
#define TESTS_LIBRARY_HARNESS_H

#include "spbench.h"

#include <stddef.h>

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == SPB_OK)
#define EXPECT_ERROR(call, status, text) EXPECT((call) == (status) && error_has(text))

extern spb_place place;
extern spb_error error;

/* Ends the program if the condition is false. */
void expect(bool condition, const char *text, const char *file, int line);
bool error_has(const char *text);

/* A copy in `place`, which lasts until the test ends. */
void *placed(const void *data, size_t bytes);
void fetch(void *to, const void *from, size_t bytes);

/* On the GPU it captures the call on a stream of its own, and so shows that nothing else is used.
 */
void multiply(spb_spmv_plan *plan, double alpha, const void *x, double beta, void *y);

typedef struct {
    const char *name;
    void (*run)(void);
} test;

/* Each ends with an empty test. */
extern const test wrap_tests[], plan_tests[], run_tests[];

#endif
