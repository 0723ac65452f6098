#include "base/arithmetic.h"
#include "matrix/matrix.h"
#include "report/info/info.h"

#include <math.h>

/* A character is about twice as tall as it is wide. */
enum { MOST_LINES = 20, MOST_COLUMNS = 2 * MOST_LINES, FEWEST_CELLS = 4 };

static const char shades[] = ".:+#";

typedef struct {
    int64_t lines, columns;
    double density[MOST_LINES][MOST_COLUMNS], densest;
} density_map;

static int64_t cells_for(int64_t length, int64_t longer_side, int64_t most_cells) {
    int64_t in_proportion = llround((double)most_cells * (double)length / (double)longer_side);
    return min64(length, max64(in_proportion, FEWEST_CELLS));
}

static void fill_line(density_map *picture, const spb_matrix *csr, int64_t line) {
    int64_t first = part_start(csr->rows, line, picture->lines);
    int64_t end = part_start(csr->rows, line + 1, picture->lines);
    int64_t edges[MOST_COLUMNS + 1] = {0}, counts[MOST_COLUMNS] = {0};
    for (int64_t cell = 0; cell <= picture->columns; cell++)
        edges[cell] = part_start(csr->cols, cell, picture->columns);
    for (int64_t at = matrix_offset(csr, first); at < matrix_offset(csr, end); at++)
        counts[index_search(SPB_I64, edges, 1, picture->columns, matrix_col(csr, at) + 1) - 1]++;
    for (int64_t cell = 0; cell < picture->columns; cell++) {
        double area = (double)(end - first) * (double)(edges[cell + 1] - edges[cell]);
        picture->density[line][cell] = (double)counts[cell] / area;
        picture->densest = fmax(picture->densest, picture->density[line][cell]);
    }
}

/* Each shade stands for a quarter of the density of the next, so that thin parts still show. */
static int shade(double density, double densest) {
    int level = COUNT_OF(shades) - 2;
    if (density == 0)
        return ' ';
    for (; level > 0 && 4 * density <= densest; level--)
        density *= 4;
    return shades[level];
}

static void print_border(FILE *out, const char *label, int64_t columns) {
    static const char dashes[MOST_COLUMNS + 1] = "----------------------------------------";
    fprintf(out, "%-13s+%.*s+\n", label, (int)columns, dashes);
}

void print_pattern(FILE *out, const spb_matrix *csr) {
    if (csr->rows == 0 || csr->cols == 0)
        return;
    int64_t longer_side = max64(csr->rows, csr->cols);
    density_map picture = {.lines = cells_for(csr->rows, longer_side, MOST_LINES),
                           .columns = cells_for(csr->cols, longer_side, MOST_COLUMNS)};
    for (int64_t line = 0; line < picture.lines; line++)
        fill_line(&picture, csr, line);
    print_border(out, "Pattern", picture.columns);
    for (int64_t line = 0; line < picture.lines; line++) {
        fprintf(out, "%13s|", "");
        for (int64_t cell = 0; cell < picture.columns; cell++)
            fputc(shade(picture.density[line][cell], picture.densest), out);
        fputs("|\n", out);
    }
    print_border(out, "", picture.columns);
}
