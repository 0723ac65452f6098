#include "base/value.h"
#include "cli/option_values.h"
#include "matrix/bsr.h"

#define AT(member) offsetof(invocation, member)
#define WANTED(member) offsetof(invocation, wanted.member)

enum {
    RUN = SPB_BIT(COMMAND_RUN),
    SIZES = RUN | SPB_BIT(COMMAND_INFO),
    READS = SIZES | SPB_BIT(COMMAND_CONVERT),
    ANY = READS | SPB_BIT(COMMAND_LIST)
};

static const char *const automatic[] = {"auto", NULL};
static const char *const index_names[] = {"32", "64", "auto", NULL};
static const char *const output_names[] = {"table", "csv", "json", NULL};

const option_row option_table[] = {
    {"format", "LIST", NULL,
     "csr, csc, coo, sell, bsr, tuned, or all. Default: all but csc and those mostly padding", RUN,
     WANTED(formats), parse_formats, .choices = format_names},
    {"block", "LIST", "auto",
     "BSR block sizes, or ranges such as 2..8; auto is the one up to 16 with the fewest bytes",
     SIZES, WANTED(blocks), parse_numbers, automatic, 1, LARGEST_BLOCK},
    {"slice", "LIST", "32", "Rows in a SELL slice", SIZES, WANTED(slices), parse_numbers, NULL, 1,
     1 << 20},
    {"backend", "LIST", NULL, "ref, cpu, cusparse, cuda. Default: all that are available", RUN,
     WANTED(backends), .parse = parse_names},
    {"alg", "LIST", "default", "default, all, or names from 'spbench list'", RUN, WANTED(algs),
     .parse = parse_names},
    {"type", "LIST", NULL,
     "f64, f32, f16, bf16, c64, c128. Default: f64, or c128 for a complex file", SIZES,
     WANTED(types), parse_choices, .choices = type_names},
    {"index", "LIST", "auto", "Bits in an index: auto, 32, 64", RUN, WANTED(indices), parse_choices,
     .choices = index_names},
    {"op", "OP", "spmv",
     "spmv: y = alpha A x + beta y; spmm: the same with several columns; spgemm: C = alpha A B",
     RUN, WANTED(op), parse_choice, .choices = op_names},
    {"trans", "WHICH", "n", "n: A as it is; t: its transpose; h: its conjugate transpose", RUN,
     WANTED(trans), parse_choice, .choices = trans_names},
    {"nrhs", "LIST", NULL, "For spmm, the columns of x and y. Default: 8", RUN, WANTED(nrhs),
     parse_numbers, NULL, 1, 1 << 16},
    {"layout", "LIST", NULL, "For spmm, whether x and y are stored by row or by col. Default: row",
     RUN, WANTED(layouts), parse_choices, .choices = layout_names},
    {"b", "MATRIX", NULL, "For spgemm. Default: A, or its transpose where the sizes need that", RUN,
     WANTED(b), .parse = parse_text},
    {"alpha", "NUMBER", "1", "Real, or complex as 1+2i", RUN, WANTED(alpha), .parse = parse_scalar},
    {"beta", "NUMBER", "0", "Real, or complex as 1+2i", RUN, WANTED(beta), .parse = parse_scalar},
    {"x", "VECTOR", "random", "random, ones, zeros, or a Matrix Market file", RUN, WANTED(x),
     .parse = parse_text},
    {"y", "VECTOR", "random", "The same for y, which matters if beta is not 0", RUN, WANTED(y),
     .parse = parse_text},
    {"save-y", "FILE", NULL, "Write the fastest verified result as Matrix Market", RUN,
     WANTED(save_y), .parse = parse_text},
    {"timing", "LIST", "warm",
     "warm (replayed as a graph), stream (launched from the host), cold (caches emptied first)",
     RUN, WANTED(timings), parse_choices, .choices = timing_names},
    {"loops", "N", NULL,
     "Timed multiplications for each case. Default: until the noise is low or time is up", RUN,
     WANTED(loops), parse_integer, NULL, 1, INT32_MAX},
    {"warmup", "N", NULL, "Untimed multiplications first. Default: those that fit in 10 ms", RUN,
     WANTED(warmup), parse_integer, NULL, 0, INT32_MAX},
    {"max-time", "SECONDS", "0.5", "Time for a case when --loops is not given", RUN,
     WANTED(max_seconds), parse_seconds, NULL, 0, 86400},
    {"deterministic", NULL, NULL, "Only kernels whose result repeats bit for bit", RUN,
     WANTED(deterministic), .parse = parse_flag},
    {"convert", "WHERE", "auto", "What runs COO to CSR to BSR: auto, host, device, cusparse", RUN,
     WANTED(convert), parse_choice, .choices = convert_names},
    {"tile", "K", "1", "Repeat the pattern K times down the diagonal, with random values", READS,
     WANTED(tile), parse_integer, NULL, 1, INT64_MAX},
    {"seed", "N", "1", "For generated matrices and random vectors", READS, WANTED(seed),
     parse_integer, NULL, 0, INT64_MAX},
    {"reader", "WHICH", "fast", "fast, or mmio (NIST's reader, if built in)", READS, WANTED(reader),
     parse_choice, .choices = reader_names},
    {"threads", "LIST", NULL, "Default: the cores that this process may use", READS,
     WANTED(threads), parse_numbers, NULL, 1, 1024},
    {"device", "N", "0", "Which GPU", RUN, WANTED(device), parse_integer, NULL, 0, INT32_MAX},
    {"cusparse", "PATH", NULL, "The cuSPARSE library to load, or its folder",
     RUN | SPB_BIT(COMMAND_LIST), WANTED(cusparse), .parse = parse_text},
    {"output", "FORM", "table", "table, csv, or json (JSON Lines)", RUN, AT(output), parse_choice,
     .choices = output_names},
    {"help", NULL, NULL, "Show this help", ANY, AT(help), .parse = parse_flag},
    {"version", NULL, NULL, "Show the version", ANY, AT(version), .parse = parse_flag},
    {0},
};
