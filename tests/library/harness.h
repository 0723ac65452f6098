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
extern char occasion[512]; /* printed with a failure */

/* Ends the program if the condition is false. */
void expect(bool condition, const char *text, const char *file, int line);
bool error_has(const char *text);

/* A copy in `place`, which lasts until the test ends. */
void *placed(const void *data, size_t bytes);
void fetch(void *to, const void *from, size_t bytes);
void *placed_in(spb_place where, const void *data, size_t bytes);
void overwrite(spb_place where, void *to, const void *from, size_t bytes);

/* Frees the copies before the test ends. */
void free_copies(void);

/* A stream that is in no order with the default one, or NULL on the host. Ending it waits. */
void *stream_begin(void);
void stream_end(void *stream);

/* The same as a graph, which shows that the calls between use nothing but that stream. */
void *capture_begin(void);
size_t capture_end(void *stream); /* returns the graph's nodes, or 1 on the host */

/* The same on a stream that is in order with the default one. */
void *blocking_capture_begin(void);

/* Memory that a captured stream allocates and frees, which exists only while its graph runs. */
void *graph_alloc(void *stream, size_t bytes);
void graph_free(void *stream, void *memory);

/* Enqueues a copy, and waits for the stream unless it is being captured. On the host it copies. */
void copy_on(void *stream, void *to, const void *from, size_t bytes, bool is_captured);

/* Captures the call. */
void multiply(spb_spmv_plan *plan, double alpha, const void *x, double beta, void *y);

typedef struct {
    const char *name;
    void (*run)(void);
} test;

/* Each ends with an empty test. A name that starts with "GPU: " is left out on the host. */
extern const test wrap_tests[], plan_tests[], run_tests[], product_tests[], update_tests[],
    method_tests[], sharing_tests[], spgemm_tests[], storage_tests[], solve_tests[];

#endif
