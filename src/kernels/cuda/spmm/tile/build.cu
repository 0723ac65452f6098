// Cuts a matrix into tiles. Rows that keep their order and height stay in CSR's own arrays.
#include "kernels/cuda/layout/supernodes.cuh"
#include "kernels/cuda/spmm/tile/tiles.cuh"

namespace spmm::tile {

constexpr int LANES_PER_SUBROW = 8, ENCODING_THREADS = 256;

// A subrow is a part of a row or supernode, and an item is one of its columns. The subrows are laid
// end to end and cut every `tile_bytes`, and each goes to the tile in which it starts.
struct TileBoundaries {
    const int64_t *starts;
    int64_t subrows;
    int item_bytes, subrow_bytes, tile_bytes;

    __device__ int64_t first_subrow(int64_t tile) const {
        return first_where(0, subrows, [&](int64_t subrow) {
            return starts[subrow] * item_bytes + subrow * subrow_bytes >= tile * tile_bytes;
        });
    }
};

// A warp writes a tile's descriptor, and its subrows' offsets and targets. One more writes the end.
__device__ void list_tiles(int64_t thread, TileBoundaries boundaries, Nodes nodes,
                           const Subrow *subrows, Tiles tiles, Counter *listed_subrows) {
    int64_t tile = thread / WARP;
    int64_t first = boundaries.first_subrow(tile), end = boundaries.first_subrow(tile + 1);
    int64_t top = nodes.first_row(subrows[first].node);
    bool is_in_order = true;
    for (int64_t position = first + lane_id(); position < end; position += WARP) {
        Subrow subrow = subrows[position];
        auto row = uint32_t(nodes.first_row(subrow.node));
        uint32_t missing_rows = nodes.height - nodes.height_of(subrow.node);
        tiles.starts[position] = uint16_t(boundaries.starts[position]);
        tiles.targets[position].bits = subrow.partial == Subrow::WHOLE
                                           ? row | missing_rows << Target::SUPERNODE_ROW_BITS
                                           : Target::PARTIAL | subrow.partial;
        is_in_order =
            is_in_order && tiles.targets[position].bits == top + (position - first) * nodes.height;
    }
    is_in_order = __all_sync(ALL_LANES, is_in_order);
    if (lane_id() > 0)
        return;
    tiles.list[tile] = {boundaries.starts[first], int32_t(first),
                        is_in_order ? int32_t(top) : Tile::LISTED};
    if (!is_in_order)
        count_up(listed_subrows, end - first);
    if (tile == tiles.count)
        tiles.starts[first] = uint16_t(boundaries.starts[first]);
}

// Copies the columns and values into the subrows' order. A short supernode repeats its last row as
// padding, which costs `packed` no new value.
__device__ void copy_items(int64_t thread, Matrix csr, Nodes nodes, const Subrow *subrows,
                           const int64_t *starts, Tiles tiles) {
    int64_t position = thread / LANES_PER_SUBROW, start = starts[position];
    Subrow subrow = subrows[position];
    int64_t row_length = nodes.height > 1 ? csr.row_length(nodes.first_row(subrow.node)) : 0;
    int last_row = nodes.height_of(subrow.node) - 1, items = int(starts[position + 1] - start);
    Values values = {tiles.values, csr.values.size};
    for (int item = thread % LANES_PER_SUBROW; item < items; item += LANES_PER_SUBROW) {
        tiles.columns.set(start + item, csr.col_index[subrow.first_item + item]);
        for (int row = 0; row < nodes.height; row++)
            values.copy((start + item) * nodes.height + row, csr.values,
                        subrow.first_item + item + min(row, last_row) * row_length);
    }
}

// Each tile gets a block. The first launch has no lists of exceptions yet, and counts them.
__global__ void encode_tiles(Tiles tiles, int height, Values values, Values codes) {
    __shared__ int exceptions;
    if (threadIdx.x == 0)
        exceptions = 0;
    __syncthreads();
    int64_t first = tiles.list[blockIdx.x].first_item * height;
    auto count = int(tiles.list[blockIdx.x + 1].first_item * height - first);
    for (int place = threadIdx.x; place < count; place += ENCODING_THREADS) {
        value_bits code;
        bool fits = tiles.book.encode(values.bits(first + place), &code);
        codes.set_bits(first + place, fits ? code : value_bits{});
        if (fits)
            continue;
        int number = atomicAdd(&exceptions, 1);
        if (tiles.exception_places) {
            int64_t position = tiles.exceptions_before[blockIdx.x] + number;
            tiles.exception_places[position] = uint16_t(place);
            Values{tiles.exception_values, values.size}.copy(position, values, first + place);
        }
    }
    __syncthreads();
    if (threadIdx.x == 0 && !tiles.exception_places)
        tiles.exceptions_before[blockIdx.x] = exceptions;
}

// Encodes the tiles' values, and lists as exceptions those that the coding cannot represent.
void TileLayout::encode(const matrix_survey &survey) {
    Values values = {tiles.values, int(type_size(survey.type))};
    Values codes = {nullptr, coding_bytes(survey.values.coding, survey.type)};
    memory.reserve(codes.array, stored_values, codes.size);
    memory.reserve(tiles.exceptions_before, tiles.count + 1);
    tiles.book = allocate_with_codebook(survey, memory);
    Grid blocks = {tiles.count, ENCODING_THREADS};
    enqueue(nullptr, encode_tiles, blocks, tiles, settings.height, values, codes);
    int64_t exceptions = lengths_to_offsets(tiles.exceptions_before, tiles.count);
    if (exceptions == 0) {
        tiles.exceptions_before = nullptr;
    } else {
        memory.reserve(tiles.exception_values, exceptions, values.size);
        tiles.exception_places = memory.allocate<uint16_t>(exceptions);
        enqueue(nullptr, encode_tiles, blocks, tiles, settings.height, values, codes);
    }
    tiles.values = codes.array;
    value_copy = {codes.array, stored_values * codes.size};
    bytes +=
        exceptions * (sizeof(uint16_t) + values.size) - stored_values * (values.size - codes.size);
}

void TileLayout::build_matrix(const spb_matrix &a, const matrix_survey &survey) {
    settings = choose_tile_settings(&survey);
    reads_columns = survey.layout == LAYOUT_spmm_columns;
    stages_y = survey.layout == LAYOUT_spmm_clusters && survey.is_column_major;
    Arena scratch;
    SortedKeys<uint64_t> order;
    Matrix csr(a);
    Supernodes supernodes = find_supernodes(a, settings.height, false, scratch);
    Nodes nodes = {supernodes.count, settings.height, a.rows,
                   csr.offsets,      csr.col_index,   supernodes.first_rows};
    Cuts cuts = {LONGEST_TILE_SUBROW};
    if (survey.layout == LAYOUT_spmm_clusters)
        cuts.order = order_by_clusters(a, nodes, order);
    Subrows subrows = cut_nodes(nodes, cuts, split, scratch);

    // An odd number of chunks puts consecutive rows into different banks.
    if (settings.buffered_columns > 0)
        buffered_row_bytes =
            settings.buffered_columns * int(type_size(type_of_result(a.type))) | WIDE_BYTES;
    int item_bytes = int(sizeof(uint32_t)) + nodes.height * csr.values.size;
    int subrow_bytes = Tiles::SUBROW_BYTES + nodes.height * buffered_row_bytes;
    TileBoundaries boundaries = {subrows.starts, subrows.count, item_bytes, subrow_bytes,
                                 settings.tile_bytes};
    tiles.count =
        ceil_div(subrows.items * item_bytes + subrows.count * subrow_bytes, settings.tile_bytes);
    tiles.items = subrows.items;
    tiles.columns = nodes.columns;
    tiles.values = a.values;
    stored_values = subrows.items * nodes.height;
    grid = {tiles.count, unsigned(settings.threads),
            size_t(settings.tile_bytes + subrow_bytes + Tiles::STAGED_ARRAYS * 2 * WIDE_BYTES +
                   min64(LONGEST_TILE_SUBROW, survey.longest_row) * item_bytes)};

    bool is_coded = survey.values.coding != CODING_FULL;
    bool needs_copy =
        nodes.height > 1 || cuts.order || (survey.format != SPB_CSR && a.index == SPB_I64);
    Counter *listed_subrows;
    memory.reserve_zeroed(listed_subrows);
    memory.reserve(tiles.list, tiles.count + 1);
    memory.reserve(tiles.starts, subrows.count + 1 + Tiles::SLACK);
    memory.reserve(tiles.targets, subrows.count + Tiles::SLACK);
    if (needs_copy) {
        tiles.columns.width = SPB_I32;
        memory.reserve(tiles.columns.array, tiles.items, sizeof(uint32_t));
        int64_t value_bytes = stored_values * csr.values.size;
        tiles.values = (is_coded ? scratch : memory).allocate<char>(value_bytes);
        value_copy = {tiles.values, value_bytes};
    }
    memory.allocate();
    for_each<list_tiles>((tiles.count + 1) * WARP, boundaries, nodes, subrows.list, tiles,
                         listed_subrows);
    if (needs_copy)
        for_each<copy_items>(subrows.count * LANES_PER_SUBROW, a, nodes, subrows.list,
                             subrows.starts, tiles);
    bytes = tiles.items * index_size(tiles.columns.width) + stored_values * csr.values.size +
            subrows.count * sizeof *tiles.starts + download(listed_subrows) * sizeof(Target) +
            tiles.count * sizeof(Tile);
    if (is_coded)
        encode(survey);
}

Layout *create() {
    return new TileLayout;
}

} // namespace spmm::tile
