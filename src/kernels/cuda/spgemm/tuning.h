/* The tuned constants of SpGEMM. They were fitted on an H100 to `make spgemm-suite`. */
#ifndef KERNELS_CUDA_SPGEMM_TUNING_H
#define KERNELS_CUDA_SPGEMM_TUNING_H

/* A warp loads this many steps of 32 products before it uses the first. */
enum { HASH_STEPS = 4, TREE_STEPS = 4 };
/* Registers are limited so that this many blocks of 128 threads fit a multiprocessor. */
enum { COUNTING_BLOCKS = 10, FILLING_BLOCKS = 8, MOST_THREADS = 1024, LARGE_BLOCKS = 1 };
/* The short rows get this percentage of the shared memory, since their gathers need the rest as L1. */
enum { COUNTING_CARVEOUT = 71, FILLING_CARVEOUT = 71 };
/* The rows of B in a step add their products in turns, this many between two tests for the end. */
enum { HASH_TURNS = 4, TREE_TURNS = 2 };
/* A wide row takes B's rows a step at a time if they are this long on average. */
enum { WARP_PADDED_LENGTH = 24, BLOCK_PADDED_LENGTH = 48 };

/* A short row has at most this many products and entries of C. */
enum { SHORT_ROW_PRODUCTS = 640, SHORT_ROW_ENTRIES = 128 };
/* The hash tables of the two passes have 2^BITS slots, for a batch of short rows of this size. */
enum { COUNTING_SLOT_BITS = 10, BATCH_PRODUCTS = 640, FILLING_SLOT_BITS = 9, BATCH_ENTRIES = 192 };
/* A warp takes short rows with about this many products, or this many rows that are probably wide,
 * unless that leaves too few warps. */
enum { WARP_PRODUCTS = 2048, WARP_WIDE_ROWS = 8, FEWEST_WARPS = 8192 };

/* B is turned into words if the wide rows have this many products for each entry and row of B. */
enum { WORD_ENTRY_REUSE = 2, WORD_ROW_REUSE = 16 };
/* The top of a row's tree has at most this many nodes for every 8 words that the row reads. */
enum { WARP_TOP_NODES = 8, BLOCK_TOP_NODES = 32 };
/* Warps share 32 entries of A only while each gets this many products. */
enum { SHARED_CHUNK_PRODUCTS = 256 };
/* With fewer wide rows than this, a row gets more threads for the same number of products. */
enum { MANY_WIDE_ROWS = 8192, FEW_ROWS_WEIGHT = 4 };

/* A wide row goes to the first bin that has room for it. The last takes all that are left. */
typedef struct {
    int threads, bytes;
    unsigned products; /* When counting, these are products of A's entries and B's words. */
} row_bin;

enum { COUNTING_BIN_COUNT = 3, FILLING_BIN_COUNT = 6 };
static const row_bin COUNTING_BINS[] = {{32, 5 << 10, 2048}, {256, 40 << 10, 1 << 16}, {1024, 1 << 18, ~0u}};
static const row_bin FILLING_BINS[] = {{32, 4 << 10, 8192},      {32, 8 << 10, 8192},
                                       {128, 20 << 10, 1 << 15}, {256, 54 << 10, 1 << 17},
                                       {512, 110 << 10, 1 << 20}, {1024, 1 << 18, ~0u}};

#endif
