/*
 * The tuned constants of the GPU kernels. Those behind the choice of a layout were fitted on an
 * H100 to the suites of docs/performance.md, and `make check-choice` tests them against the times
 * of all layouts. Times are in cycles, and work is in cycles for a step of 32 entries.
 */
#ifndef KERNELS_CUDA_LAYOUT_TUNING_H
#define KERNELS_CUDA_LAYOUT_TUNING_H

/* --- Which layouts are timed --- */

/* Estimates are often wrong by a tenth, and a few launches cannot tell short times apart. */
static const double CLOSE_ESTIMATES = 1.1, SHORTEST_TIMED_CYCLES = 30000;
/* These count multiplications. Allocations vary, so the real set-up is within 30 and 100. */
enum { TUNED_SETUP_BUDGET = 24, PACKED_SETUP_BUDGET = 70, TIMING_COST = 3, MOST_CANDIDATES = 4 };
/* Each candidate of `packed` takes its own samples of the values. */
static const double VALUE_SURVEY_CYCLES = 1200e3;
/* A layout that only `packed` has must promise this much more speed than those of `tuned`. */
static const double PACKED_LAYOUT_MARGIN = 1.03;
/* A packing must serve half of the entries, and a longer coding must save 5% of the time. */
static const double LEAST_PACKED_SHARE = 0.5, LONGER_CODING_MARGIN = 0.95;
/* Where fewer entries than this differ from their transposed ones, they are stored in full. */
static const double LEAST_NOISY_SHARE = 0.005;
/* A tall slice's diagonal gets this many constants at most. More would be slower than its values.
 */
enum { MOST_DIAGONAL_CONSTANTS = 6 };

/* --- SpMV --- */

/* Shared memory and the L1 move wider sums in several passes, so work grows with a sum's size. */
typedef struct {
    double with_4_bytes, with_8_bytes;
} work_by_width;

typedef struct {
    double byte_factor;   /* The layout moves its bytes this much slower than a stream does. */
    double gather_factor; /* The layout takes this multiple of GATHER_WORK for a scattered x. */
    work_by_width step_work, row_work;
    double latency, setup_work, setup_latency;
} layout_tuning;

/* clang-format off */
static const layout_tuning
    /*                  bytes gather step work   row work      latency set-up: work, latency */
    VECTOR_TUNING    = {1.2,  0.85,  {18,  18},   {45,   45},   3400,   0,    150e3},
    TILE_TUNING      = {1.04, 1.15,  {18,  27},   {10,   10},   6600,   100,  300e3},
    BLOCKS_TUNING    = {1,    0,     {7,   11},   {0,    0},    5000,   260,  300e3},
    DIAGONAL_TUNING  = {1,    0,     {10,  12.3}, {0,    0},    5500,   240,  400e3},
    STENCIL_TUNING   = {1,    0,     {6.5, 9},    {0,    0},    5500,   240,  400e3},
    UNIFORM_TUNING   = {1,    0,     {10,  14},   {0,    0},    5500,   400,  400e3},
    FOLD_TUNING      = {1,    0,     {8.5, 13},   {0,    0},    5500,   672,  400e3},
    PATCH_TUNING     = {1,    1.05,  {8.5, 11},   {24,   40},   7300,   205,  400e3},
    SUPERNODE_TUNING = {1,    1.05,  {7,   9},    {24,   40},   8300,   205,  1000e3},
    MIRROR_TUNING    = {1,    1.5,   {24,  26},   {36,   48},   9000,   246,  1600e3},
    PANEL_TUNING     = {1,    0,     {26,  33},   {0,    0},    10000,  1040, 1200e3},
    STRIPE_TUNING    = {1,    0,     {6,   8.5},  {160,  160},  13000,  140,  600e3},
    SEGMENT_TUNING   = {1,    0,     {9,   12},   {800,  800},  12000,  0,    400e3};
/* clang-format on */

/* The memory's time and the work overlap as a norm of this power. Uneven work is far slower. */
static const double STREAMING_RATE = 0.955, CACHED_SAVING = 0.5, OVERLAP_POWER = 6,
                    UNEVEN_PENALTY = 100, DICTIONARY_WORK = 3.5;
/* These are for entries that share no sector of x. A small x comes from the L1. */
static const work_by_width SMALL_X_GATHER_WORK = {55, 75}, GATHER_WORK = {84, 84};

static const double VECTOR_CACHE_SHARE = 0.8, VECTOR_OVERFLOW_PENALTY = 1.15;
/* One block takes a row up to this length. Blocks share a longer one, with this many entries each.
 */
enum { VECTOR_LONGEST_WHOLE_ROW = 4096, VECTOR_PART_ENTRIES = 1024 };
/* Where this share of the entries needs a new sector of x, a larger L1 beats more blocks. */
static const double TILE_LEAST_SCATTER_FOR_L1 = 0.5;
enum { TILE_SCATTERED_SHARED_BYTES = 99 << 10 };
static const double TILE_HEADER_BYTES = 0.15, TILE_CODE_BYTES = 2.25, TILE_RUN_MASK_BYTES = 0.3,
                    TILE_RUN_BYTES = 2.2, TILE_MOST_CODED_SCATTER = 0.3,
                    TILE_SCATTER_SETUP_WORK = 1500;
static const double BLOCKS_OF_3_BYTE_FACTOR = 1.07, DIAGONAL_VALUE_FACTOR = 1.12,
                    SLICE_OVERHEAD_STEPS = 3, SLICE_FEWEST_STEPS = 7, LONGEST_LANE_SHARE = 500;
static const double PATCH_CODE_BYTES = 1.5, PATCH_LIST_BYTES = 4.5, PATCH_LIST_POWER = 1.6,
                    PATCH_SMALL_X_GATHER_FACTOR = 0.8, PATCH_EXCEPTION_WORK = 100,
                    PATCH_SPLIT_ROW_LATENCY = 1700, PATCH_EMPTY_ROWS_SETUP_LATENCY = 1200e3;
/* An exception to `trimmed` takes as long as this many bits of the values. */
static const double TRIMMED_EXCEPTION_BITS = 160, TRIMMED_WORK = 4;
/* Patches take the rows in sorted order if they then touch at most this share of the sectors. */
static const double SORTED_SECTOR_SHARE = 0.8, SORT_SETUP_LATENCY = 170e3,
                    SORT_ROW_SETUP_WORK = 1450;
/* The sort needs no allocation, so it may go beyond the set-up's budget by this factor. */
static const double SORT_BUDGET_FACTOR = 1.15;
/* Rows are sorted, and their entries spread over the banks, from these mean lengths on. */
enum { SHORTEST_SORTED_ROW = 8, SHORTEST_SPREAD_ROW = 4 };
static const double SPREAD_SETUP_WORK = 110;
static const double FULL_DIAGONAL_USE = 24, UNIFORM_STEP_LATENCY = 100, RESIDUAL_WORK_FACTOR = 1.25;
static const double MIRROR_NODE_SETUP_WORK = 820;
static const double PANEL_CODE_BYTES = 4.15, PANEL_SPLIT_REUSE = 100;
static const work_by_width PANEL_SECTOR_WORK = {12, 24};
static const double STRIPE_SEGMENT_COPY_BYTES = 200, STRIPE_SEGMENT_BYTES = 50,
                    STRIPE_EXCEPTION_BYTES = 128, STRIPE_EXCEPTION_WORK = 1000,
                    LATENCY_OF_A_STRIPE = 125, STRIPE_LONG_ROW_LATENCY = 1.0 / 16;
static const double SEGMENT_BYTES = 128, SEGMENT_LATENCY_OF_A_STRIPE = 6000;
/* A lane gets about this many entries of the mean segment, and a subrow costs it this many more. */
enum { SEGMENT_LANE_ENTRIES = 6, SEGMENT_LANE_WORK = 2 };
/* Stripes that up to this many multiprocessors share get a whole number of them each. */
enum { SEGMENT_MOST_SHARERS = 6 };
/* Even block rows have at most FACTOR times the mean number of blocks, plus SLACK. */
enum { TEAMS_ROW_FACTOR = 2, TEAMS_ROW_SLACK = 16 };
/* Beyond the L2, `teams` needs blocks of this size, and this many of them in the mean block row. */
enum { TEAMS_SMALLEST_BLOCK = 4, TEAMS_SHORTEST_MEAN = 5 };
/* A cut moves back to its row's start by up to a tile over this. */
enum { MERGE_SNAP_DIVISOR = 8 };
/* `halves` is timed for blocks up to this size, from this scatter and this share of the L2 in x. */
enum { HALVES_LARGEST_BLOCK = 3 };
static const double HALVES_LEAST_SCATTER = 0.5, HALVES_LEAST_X_SHARE = 0.5;

/* The L2 keeps this share of itself for reuse, less a share of the bytes that stream past. */
static const double REUSED_CACHE_SHARE = 3.0 / 8, DISPLACED_SHARE = 1.0 / 50;

/* --- SpMM --- */

/* A multiprocessor gathers this many bytes of x in a cycle, in a layout that suits the matrix. */
static const double SPMM_BYTES_PER_CYCLE = 25.25, FAIR_PENALTY = 1.05, POOR_PENALTY = 2;

/* One figure of the survey says whether a layout suits a matrix fairly or well. */
typedef struct {
    double fair, good;
} thresholds;

static const thresholds WINDOW_DENSITY = {0.3, 0.55}, ENTRIES_IN_A_SEGMENT = {8, 24},
                        SUPERNODE_GAIN = {1.05, 1.2}, WIDE_SUPERNODE_GAIN = {0.9, 1.2},
                        CLUSTER_SCATTER = {0.4, 0.6}, WIDE_CLUSTER_SCATTER = {0, 0.6},
                        COLUMN_LOCALITY = {0.3, 1};
/* From these widths of x on, `tensor` may pay, and the WIDE thresholds hold. */
enum { FEWEST_TENSOR_COLUMNS = 16, WIDE_SUPERNODE_ROW_BYTES = 128, WIDE_ROW_BYTES = 256 };

/* A tile has this many bytes a thread. The wider x is, the fewer entries keep a block busy. */
enum { NARROW_TILE_BYTES = 112, MEDIUM_TILE_BYTES = 64, WIDE_TILE_BYTES = 48 };
enum { COLUMN_TILE_ENTRIES = 14, MOST_COLUMN_TILE_BYTES = 160 };

/* --- SpGEMM, fitted to `make spgemm-suite` --- */

/* A short row has at most this many products. It and its batch have at most this many entries. */
enum { SHORT_ROW_PRODUCTS = 896, BATCH_ENTRIES = 256 };
/* A batch of short rows has this many products for a hash table of 2^BITS slots. */
enum { BATCH_PRODUCTS = 480, HASH_SLOT_BITS = 9 };
/* The targets get room for this percentage of the products that the mean row lengths suggest. */
enum { TARGET_ROOM = 125 };
/* A key's home slot is the top of its product with this, which is 2^32 over the golden ratio. */
static const unsigned HASH_MULTIPLIER = 2654435761U;
/* From this mean length of A's rows on, most keys are in the table before they come again. */
enum { READ_FIRST_LENGTH = 10 };
/* The hash tables get this percentage of the shared memory. The gathers need the rest as L1. */
enum { HASH_CARVEOUT = 71 };
/*
 * A warp takes short rows with about this many products, or this many rows that are probably wide,
 * unless that would leave too few warps.
 */
enum { WARP_PRODUCTS = 1536, WARP_WIDE_ROWS = 8, FEWEST_WARPS = 8192 };

/* A warp loads this many steps of 32 products before it uses the first. */
enum { HASH_STEPS = 4, FILL_STEPS = 3, WARP_TREE_STEPS = 4, BLOCK_TREE_STEPS = 3 };
/* The rows of B in a step add their products in turns, this many between two tests for the end. */
enum { TURNS_IN_A_ROUND = 2 };
/* Registers are limited so that a multiprocessor has room for this many warps. */
enum { HASH_OCCUPANCY = 48, FILL_OCCUPANCY = 48, REFILL_OCCUPANCY = 64 };
enum { WARP_TREE_OCCUPANCY = 40, BLOCK_TREE_OCCUPANCY = 48 };

/* B is turned into words if the wide rows have this many products for each entry and row of B. */
enum { WORD_ENTRY_REUSE = 2, WORD_ROW_REUSE = 16 };
/* The top of a row's tree has at most this many nodes for each word that the row reads. */
enum { WARP_TOP_NODES = 1, BLOCK_TOP_NODES = 4 };
/* A tree is saved for the filling pass if its row reads this many words for each node. */
enum { SAVED_NODE_WORDS = 2 };
/* Warps share 32 entries of A only while each gets this many products. */
enum { SHARED_CHUNK_PRODUCTS = 256 };
/* With fewer wide rows than this, a row gets the threads of one with several times its products. */
enum { MANY_WIDE_ROWS = 8192, FEW_ROWS_WEIGHT = 4 };

/* A wide row goes to the first bin that has room for it. The last takes all that are left. */
typedef struct {
    int threads; /* Warps share rows by halving, so they are 1 or 3 times a power of two. */
    int bytes;
    unsigned products; /* In the counting pass, these are products with B's words. */
} row_bin;

enum { COUNTING_BIN_COUNT = 3, FILLING_BIN_COUNT = 6, MOST_ROW_THREADS = 768 };
static const row_bin COUNTING_BINS[] = {
    {32, 5 << 10, 1 << 11}, {128, 26 << 10, 1 << 14}, {MOST_ROW_THREADS, 1 << 18, ~0U}};
static const row_bin FILLING_BINS[] = {{32, 4 << 10, 1 << 13},    {32, 8 << 10, 1 << 13},
                                       {128, 20 << 10, 1 << 15},  {384, 54 << 10, 1 << 17},
                                       {768, 110 << 10, 1 << 24}, {MOST_ROW_THREADS, 1 << 18, ~0U}};

/* --- SpSV, fitted to `make spsv-suite` and the regression set --- */

/* A lane loads a round of this many entries before it uses the first. */
enum { LEVEL_ROUND = 4, TILE_ROUND = 8 };
/* A block of `levels` has this many warps, and registers are limited so that this many blocks fit.
 */
enum { LEVEL_WARPS = 8, LEVEL_BLOCKS = 5 };
/* A slice's gate lies this many levels before it, or this many rows if that is nearer. */
enum { GATE_LEVELS = 3, GATE_ROWS = 8192 };
/* A level counts as wide from the first number of entries, and as memory-bound from the second. */
enum { WIDE_LEVEL_ENTRIES = 60000, STREAMED_LEVEL_ENTRIES = 100000 };
/* `levels` gives a warp at most this many entries of one row. */
enum { PIECE_ENTRIES = 1024 };
/* Runs are sought for up to so many levels. Wide levels give way even to somewhat more runs. */
enum { MOST_LEVELS_FOR_RUNS = 200 };
static const double RUNS_OF_WIDE_LEVEL = 1.5;
/* Several tiles need this many levels to pay. Short steps leave more warps free to load ahead. */
enum { FEWEST_TILE_LEVELS = 16, MOST_STEP_SLICES = 3 };
/* There is a tile for so many levels or entries, where a row counts as several entries. */
enum { LEVELS_OF_TILE = 16, ENTRIES_OF_TILE = 4096, ROW_WEIGHT = 4, MOST_TILE_BYTES = 47 << 10 };
/* The whole warp finds the level of a row that has more entries left than this. */
enum { LONG_LEVEL_SEARCH = 64 };
/* The choice between the two solves adds up these times, in microseconds. */
static const double MARK_TIME = 1.5, L2_LEVEL_TIME = 0.45, CROWDED_LEVEL_TIME = 0.8,
                    TILE_LEVEL_TIME = 0.06, TILE_SLICE_TIME = 0.085;

#endif
