#include "kernels/cuda/spmm/passes.cuh"

extern "C" {
#include "matrix/formats/dense.h"
}

namespace spmm {

// Where x is not staged, a pass has room for this much of a row, since that costs little.
constexpr int LEAST_PASS_BYTES = 128;

// Two neighbouring lanes share a sector of a row, and 16 pairs take consecutive rows. So both a
// row-major and a column-major operand are read and written in whole sectors.
struct Cell {
    static constexpr int ROWS = 128;
    int64_t row;
    int column;

    static int64_t count(int64_t rows, int columns, int per_lane) {
        return round_up(rows, ROWS) * round_up(ceil_div(columns, per_lane), 2);
    }
    __device__ Cell(int64_t thread, int columns, int per_lane) {
        unsigned pairs = (columns + 2 * per_lane - 1) / (2 * per_lane);
        auto strip = unsigned(thread / (2 * ROWS));
        row = int64_t(strip / pairs) * ROWS + threadIdx.x / 2 % ROWS;
        column = (strip % pairs * 2 + threadIdx.x % 2) * per_lane;
    }
};

// Copies x into row-major chunks, and fills up the last chunk of a row with zeros.
template <typename Value>
__device__ void stage_x(int64_t thread, int64_t rows, int columns, DenseOperand source,
                        DenseOperand target) {
    Cell cell(thread, columns, WIDE<Value>);
    if (cell.row >= rows || cell.column >= columns)
        return;
    MatrixReader reader(0);
    const Value *first = static_cast<Value *>(source.values) + cell.row * source.row_step;
    Chunk<Value, WIDE<Value>> chunk;
#pragma unroll
    for (int i = 0; i < WIDE<Value>; i++)
        chunk[i] =
            reader(first + (cell.column + i) * source.column_step, cell.column + i < columns);
    *reinterpret_cast<decltype(chunk) *>(static_cast<Value *>(target.values) +
                                         cell.row * target.row_step + cell.column) = chunk;
}

// Stores y from row-major sums, which are 0 if they have no array.
template <typename Sum>
__device__ void finish_y(int64_t thread, int64_t rows, DenseOperand sums, DenseOutput<Sum> output) {
    Cell cell(thread, output.columns, WIDE<Sum>);
    if (cell.row >= rows || cell.column >= output.columns)
        return;
    const Sum *first = static_cast<Sum *>(sums.values) + cell.row * sums.row_step + cell.column;
    output.store(cell.row, cell.column,
                 MatrixReader(0)(reinterpret_cast<const Chunk<Sum, WIDE<Sum>> *>(first),
                                 sums.values != nullptr));
}

void launch_finish(const Pass &pass, int64_t rows, DenseOperand sums) {
    with_value_type(type_of_result(pass.type), [&](auto value) {
        using Sum = SumOf<decltype(value)>;
        for_each_on<finish_y<Sum>>(pass.stream, Cell::count(rows, pass.columns, WIDE<Sum>), rows,
                                   sums, pass);
    });
}

// The kernels keep a row's pitch in 32 bits.
void check_pitches(const Pass &pass) {
    if (max64(pass.x.row_step, pass.y.row_step) * type_size(type_of_result(pass.type)) > UINT32_MAX)
        decline("the rows of x or y are 4 GiB or more apart");
}

int values_in_chunk(spb_type type) {
    return WIDE_BYTES / int(type_size(type));
}

int partials_step(spb_type type, int columns) {
    return int(round_up(columns, max64(values_in_chunk(type), COLUMNS_AT_ONCE)));
}

DenseOperand columns_of(dense_shape shape, const void *values, int64_t first, int columns,
                        int chunk) {
    int64_t size = type_size(shape.type);
    char *start = static_cast<char *>(const_cast<void *>(values)) + first * shape.col_step * size;
    bool is_wide = shape.layout == SPB_ROW_MAJOR && size_t(start) % WIDE_BYTES == 0 &&
                   shape.row_step * size % WIDE_BYTES == 0 && columns % chunk == 0;
    return {start, shape.row_step, shape.col_step, is_wide};
}

void check_size(const spb_problem &problem) {
    if (max64(dense_x(&problem).stored_rows, dense_y(&problem).stored_rows) >= INT32_MAX)
        decline("its SpMM takes fewer than 2^31 rows and columns");
}

// Returns the pass that starts at column `first`, and has at most `width` columns.
Pass pass_at(const spb_problem &problem, int64_t first, int width) {
    int chunk = values_in_chunk(problem.a->type), columns = int(min64(width, problem.nrhs - first));
    DenseOperand x = columns_of(dense_x(&problem), problem.x, first, columns, chunk);
    DenseOperand y = columns_of(dense_y(&problem), problem.y, first, columns, chunk);
    return {problem.a->type,
            problem.a->values,
            x,
            y,
            columns,
            problem.alpha,
            problem.beta,
            nullptr,
            partials_step(problem.a->type, columns),
            problem.stream};
}

void scale_columns(const spb_problem &problem) {
    constexpr int COLUMNS = 1024;
    check_size(problem);
    for (int64_t first = 0; first < problem.nrhs; first += COLUMNS) {
        Pass pass = pass_at(problem, first, COLUMNS);
        check_pitches(pass);
        launch_finish(pass, dense_y(&problem).stored_rows, {});
    }
}

void PassLayout::build(const spb_matrix &a, const matrix_survey &survey) {
    spb_problem shape = {};
    shape.a = &a;
    check_size(shape);
    build_matrix(a, survey);
    int64_t x_size = type_size(a.type), y_size = type_size(type_of_result(a.type));
    bool stages_x = (survey.is_column_major && !reads_columns) || needs_wide_x;
    int64_t columns = max64(survey.nrhs, stages_x ? 1 : LEAST_PASS_BYTES / x_size);
    pass_columns = int(min64(round_up(columns, values_in_chunk(a.type)), pass_bytes / x_size));
    auto reserve = [&](void *&array, int64_t rows, int64_t row_bytes) {
        if (rows > 0)
            memory.reserve(array, rows, row_bytes);
        workspace_bytes += rows * row_bytes;
    };
    reserve(partials, split.partials * split.height, partials_step(a.type, pass_columns) * y_size);
    reserve(staged_x, stages_x ? dense_x(&shape).stored_rows : 0, pass_columns * x_size);
    reserve(staged_y, stages_y ? dense_y(&shape).stored_rows : 0, pass_columns * y_size);
    if (workspace_bytes > 0 && !survey.finds_origins)
        memory.allocate();
}

void PassLayout::run(const spb_problem &problem) const {
    int64_t x_rows = dense_x(&problem).stored_rows;
    for (int64_t first = 0; first < problem.nrhs; first += pass_columns) {
        Pass pass = pass_at(problem, first, pass_columns);
        int padded_columns = int(round_up(pass.columns, values_in_chunk(pass.type)));
        pass.partials = partials;
        if (staged_x && !pass.x.is_wide) {
            DenseOperand wide_x = {staged_x, padded_columns, 1, true};
            with_value_type(pass.type, [&](auto value) {
                using Value = decltype(value);
                for_each_on<stage_x<Value>>(pass.stream,
                                            Cell::count(x_rows, pass.columns, WIDE<Value>), x_rows,
                                            pass.columns, pass.x, wide_x);
            });
            pass.x = wide_x;
        }
        check_pitches(pass);
        Pass inner_pass = pass;
        if (staged_y) {
            inner_pass.y = {staged_y, padded_columns, 1, true};
            inner_pass.alpha = {1, 0};
            inner_pass.beta = {0, 0};
        }
        run_pass(inner_pass);
        split.add_up(inner_pass);
        if (staged_y)
            launch_finish(pass, dense_y(&problem).stored_rows, inner_pass.y);
    }
}

} // namespace spmm
