#include "report/info/pattern.h"

#include "base/arithmetic.h"
#include "matrix/matrix.h"

#include <math.h>

/* A character is about twice as tall as it is wide. */
enum { MOST_LINES = 20, MOST_COLUMNS = 2 * MOST_LINES, FEWEST_CELLS = 4 };

static const char shades[] = ".:+#";

typedef struct {
    int64_t lines, columns;
    double density[MOST_LINES][MOST_COLUMNS], densest;
} picture;

static int64_t cells_for(int64_t length, int64_t longer_side, int64_t most) {
    int64_t in_proportion = llround((double)most * (double)length / (double)longer_side);
    return min64(length, max64(in_proportion, FEWEST_CELLS));
}

static void fill_line(picture *drawn, const spb_matrix *csr, int64_t line) {
    int64_t first = part_start(csr->rows, line, drawn->lines);
    int64_t end = part_start(csr->rows, line + 1, drawn->lines);
    int64_t edges[MOST_COLUMNS + 1] = {0}, counts[MOST_COLUMNS] = {0};
    for (int64_t cell = 0; cell <= drawn->columns; cell++)
        edges[cell] = part_start(csr->cols, cell, drawn->columns);
    for (int64_t at = matrix_offset(csr, first), cell = 0; at < matrix_offset(csr, end); at++) {
        int64_t col = matrix_col(csr, at);
        while (cell > 0 && col < edges[cell])
            cell--;
        while (cell + 1 < drawn->columns && col >= edges[cell + 1])
            cell++;
        counts[cell]++;
    }
    for (int64_t cell = 0; cell < drawn->columns; cell++) {
        double area = (double)(end - first) * (double)(edges[cell + 1] - edges[cell]);
        drawn->density[line][cell] = (double)counts[cell] / area;
        drawn->densest = fmax(drawn->densest, drawn->density[line][cell]);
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
    fprintf(out, "%-13s+", label);
    for (int64_t cell = 0; cell < columns; cell++)
        fputc('-', out);
    fputs("+\n", out);
}

void print_pattern(FILE *out, const spb_matrix *csr) {
    if (csr->rows == 0 || csr->cols == 0)
        return;
    int64_t longer_side = max64(csr->rows, csr->cols);
    picture drawn = {.lines = cells_for(csr->rows, longer_side, MOST_LINES),
                     .columns = cells_for(csr->cols, longer_side, MOST_COLUMNS)};
    for (int64_t line = 0; line < drawn.lines; line++)
        fill_line(&drawn, csr, line);
    print_border(out, "Pattern", drawn.columns);
    for (int64_t line = 0; line < drawn.lines; line++) {
        fprintf(out, "%13s|", "");
        for (int64_t cell = 0; cell < drawn.columns; cell++)
            fputc(shade(drawn.density[line][cell], drawn.densest), out);
        fputs("|\n", out);
    }
    print_border(out, "", drawn.columns);
}
