#include "kernels/cuda/spmm/passes.cuh"

extern "C" {
#include "matrix/formats/dense.h"
}

namespace {

// Of a row of x in one pass, where the workspace for that is small.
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
    __device__ Cell(int columns, int per_lane) {
        unsigned pairs = (columns + 2 * per_lane - 1) / (2 * per_lane);
        auto strip = unsigned(thread_index() / (2 * ROWS));
        row = int64_t(strip / pairs) * ROWS + threadIdx.x / 2 % ROWS;
        column = (strip % pairs * 2 + threadIdx.x % 2) * per_lane;
    }
};

// The last chunk of a row is filled up with zeros.
template <typename Value>
__global__ void stage_x(int64_t, int64_t rows, int columns, DenseOperand from, DenseOperand to) {
    Cell cell(columns, WIDE<Value>);
    if (cell.row >= rows || cell.column >= columns)
        return;
    MatrixReader read_once(0);
    const Value *first = static_cast<Value *>(from.values) + cell.row * from.row_step;
    Chunk<Value, WIDE<Value>> chunk;
#pragma unroll
    for (int i = 0; i < WIDE<Value>; i++)
        chunk.at[i] =
            read_once(first + (cell.column + i) * from.column_step, cell.column + i < columns);
    *reinterpret_cast<decltype(chunk) *>(static_cast<Value *>(to.values) + cell.row * to.row_step +
                                         cell.column) = chunk;
}

// Without `staged`, the sums are 0.
template <typename Sum>
__global__ void finish_y(int64_t, int64_t rows, DenseOperand staged, DenseOutput<Sum> output) {
    Cell cell(output.columns, WIDE<Sum>);
    if (cell.row >= rows || cell.column >= output.columns)
        return;
    const Sum *first = static_cast<Sum *>(staged.values) + cell.row * staged.row_step + cell.column;
    output.store(cell.row, cell.column,
                 MatrixReader(0)(reinterpret_cast<const Chunk<Sum, WIDE<Sum>> *>(first),
                                 staged.values != nullptr));
}

spb_status launch_finish(const Pass &pass, int64_t rows, DenseOperand staged, spb_error *error) {
    return with_value_type(type_of_result(pass.type), [&](auto value) {
        using Sum = SumOf<decltype(value)>;
        return launch_over(finish_y<Sum>, Cell::count(rows, pass.columns, WIDE<Sum>), pass.stream,
                           error, rows, staged, DenseOutput<Sum>(pass));
    });
}

// The kernels keep a row's pitch in 32 bits.
spb_status check_pitches(const Pass &pass, spb_error *error) {
    if (max64(pass.x.row_step, pass.y.row_step) * type_size(type_of_result(pass.type)) > UINT32_MAX)
        return FAIL(error, SPB_UNSUPPORTED, "the rows of x or y are 4 GiB or more apart");
    return SPB_OK;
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

template <typename Run>
spb_status for_each_pass(const spb_problem &problem, int capacity, Run run) {
    int chunk = values_in_chunk(problem.a->type);
    for (int64_t first = 0; first < problem.nrhs; first += capacity) {
        int columns = int(min64(capacity, problem.nrhs - first));
        RETURN_IF_FAILED(
            run(Pass{problem.a->type, problem.a->values,
                     columns_of(dense_x(&problem), problem.x, first, columns, chunk),
                     columns_of(dense_y(&problem), problem.y, first, columns, chunk), columns,
                     problem.alpha, problem.beta, nullptr, 0, problem.stream}));
    }
    return SPB_OK;
}

} // namespace

spb_status scale_columns(const spb_problem &problem, spb_error *error) {
    constexpr int COLUMNS = 1024;
    return for_each_pass(problem, COLUMNS, [&](const Pass &pass) {
        RETURN_IF_FAILED(check_pitches(pass, error));
        return launch_finish(pass, dense_y(&problem).stored_rows, {}, error);
    });
}

spb_status Passes::reserve(const spb_problem &problem, const Product &product, bool stages_y,
                           spb_error *error) {
    spb_type type = problem.a->type;
    int64_t x_size = type_size(type), y_size = type_size(type_of_result(type));
    bool by_columns = problem.layout == SPB_COLUMN_MAJOR;
    bool stages_x = (by_columns && !product.reads_columns) || product.needs_wide_x;
    int64_t wanted = max64(problem.nrhs, stages_x ? 1 : LEAST_PASS_BYTES / x_size);
    capacity = int(min64(round_up(wanted, values_in_chunk(type)), product.pass_bytes / x_size));
    x_rows = dense_x(&problem).stored_rows;
    y_rows = dense_y(&problem).stored_rows;
    auto reserve = [&](void *&array, int64_t rows, int columns, int64_t size) {
        if (rows > 0)
            memory.reserve(array, rows * columns, size);
        workspace_bytes += rows * columns * size;
    };
    reserve(partials, product.split.partial_rows(), partials_step(type, capacity), y_size);
    reserve(staged_x, stages_x ? x_rows : 0, capacity, x_size);
    reserve(staged_y, by_columns && stages_y ? y_rows : 0, capacity, y_size);
    return workspace_bytes > 0 ? memory.alloc(error) : SPB_OK;
}

spb_status Passes::run_one(Pass pass, const Product &product, spb_error *error) const {
    int padded = int(round_up(pass.columns, values_in_chunk(pass.type)));
    pass.partials = partials;
    pass.partials_step = partials_step(pass.type, pass.columns);
    if (staged_x && !pass.x.is_wide) {
        DenseOperand staged = {staged_x, padded, 1, true};
        RETURN_IF_FAILED(with_value_type(pass.type, [&](auto value) {
            using Value = decltype(value);
            return launch_over(stage_x<Value>, Cell::count(x_rows, pass.columns, WIDE<Value>),
                               pass.stream, error, x_rows, pass.columns, pass.x, staged);
        }));
        pass.x = staged;
    }
    RETURN_IF_FAILED(check_pitches(pass, error));
    Pass inner = pass;
    if (staged_y) {
        inner.y = {staged_y, padded, 1, true};
        inner.alpha = {1, 0};
        inner.beta = {0, 0};
    }
    RETURN_IF_FAILED(product.run(inner, error));
    RETURN_IF_FAILED(product.split.add_up(inner, error));
    return staged_y ? launch_finish(pass, y_rows, inner.y, error) : SPB_OK;
}

spb_status Passes::run(const spb_problem &problem, const Product &product, spb_error *error) const {
    return for_each_pass(problem, capacity,
                         [&](const Pass &pass) { return run_one(pass, product, error); });
}
