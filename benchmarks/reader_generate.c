/* reader-generate ORDER ENTRIES: writes a test matrix with 17-digit values to standard output. */
#include "base/arithmetic.h"
#include "base/random.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum { PER_COLUMN = 20, PIECE = 8192, LONGEST_LINE = 80, KEY_ROWS = 1, KEY_COLS, KEY_VALUES };

typedef enum { COLUMN_SORTED, SHUFFLED, HUGE_ROW } entry_order;
static const char *const order_names[] = {"column-sorted", "shuffled", "huge-row", NULL};

typedef struct {
    entry_order order;
    int64_t rows, cols;
} layout;

static int put_entry(char *to, const layout *matrix, int64_t at) {
    int64_t row = random_below(KEY_ROWS, at, matrix->rows);
    int64_t col = random_below(KEY_COLS, at, matrix->cols);
    if (matrix->order == COLUMN_SORTED) {
        int64_t band = matrix->rows / PER_COLUMN;
        row = at % PER_COLUMN * band + row % band;
        col = at / PER_COLUMN;
    } else if (matrix->order == HUGE_ROW && at % 10 != 0) {
        row = matrix->rows / 2;
    }
    return snprintf(to, LONGEST_LINE, "%" PRId64 " %" PRId64 " %.17g\n", row + 1, col + 1,
                    random_value(KEY_VALUES, at));
}

static void write_entries(const layout *matrix, int64_t entries) {
#pragma omp parallel for ordered schedule(static, 1)
    for (int64_t start = 0; start < entries; start += PIECE) {
        char text[PIECE * LONGEST_LINE], *end = text;
        for (int64_t at = start; at < min64(start + PIECE, entries); at++)
            end += put_entry(end, matrix, at);
#pragma omp ordered
        fwrite(text, 1, (size_t)(end - text), stdout);
    }
}

int main(int count, char **arguments) {
    spb_error error = {"usage: reader-generate ORDER ENTRIES"};
    int order;
    int64_t entries;
    if (count != 3 || text_to_choice(arguments[1], order_names, &order, &error) != SPB_OK ||
        text_to_integer(arguments[2], 1000, INT64_C(1) << 40, &entries, &error) != SPB_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    int64_t rows = ceil_div(entries, PER_COLUMN);
    /* The huge row gets so many columns that few of its entries are duplicates. */
    layout matrix = {order, rows, order == HUGE_ROW ? 100 * entries : rows};
    printf("%%%%MatrixMarket matrix coordinate real general\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
           matrix.rows, matrix.cols, entries);
    write_entries(&matrix, entries);
    return fflush(stdout) != 0 || ferror(stdout);
}
