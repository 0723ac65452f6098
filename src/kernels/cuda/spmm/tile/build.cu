// Cuts a matrix into tiles. Rows that keep their order and height stay in CSR's own arrays.
#include "kernels/cuda/spmm/tile/clusters.cuh"
#include "kernels/cuda/spmm/tile/tiles.cuh"
#include "kernels/cuda/spmv/patch/supernodes.cuh"

namespace {

constexpr int LANES_PER_PIECE = 8;

// Tiles take equal steps of bytes, and each piece goes to the tile in which it starts.
struct Steps {
    const int64_t *starts;
    int64_t pieces;
    int item_bytes, piece_bytes, tile_bytes;

    __device__ int64_t first_piece(int64_t tile) const {
        return first_where(0, pieces, [&](int64_t piece) {
            return starts[piece] * item_bytes + piece * piece_bytes >= tile * tile_bytes;
        });
    }
};

// A warp for each tile, and for the one after the last.
__global__ void list_tiles(int64_t threads, Steps steps, Nodes nodes, const Piece *pieces,
                           Tiles tiles, unsigned long long *listed) {
    int64_t tile = thread_index() / WARP;
    if (thread_index() >= threads)
        return;
    int64_t first = steps.first_piece(tile), end = steps.first_piece(tile + 1);
    int64_t top = nodes.first_row(pieces[first].node);
    bool in_order = true;
    for (int64_t at = first + lane_id(); at < end; at += WARP) {
        Piece piece = pieces[at];
        auto row = uint32_t(nodes.first_row(piece.node));
        uint32_t lacking = nodes.height - nodes.height_of(piece.node);
        tiles.starts[at] = uint16_t(steps.starts[at]);
        tiles.targets[at].bits = piece.partial == Piece::WHOLE
                                     ? row | lacking << Target::SUPERNODE_ROW_BITS
                                     : Target::PARTIAL | piece.partial;
        in_order = in_order && tiles.targets[at].bits == top + (at - first) * nodes.height;
    }
    in_order = __all_sync(ALL_LANES, in_order);
    if (lane_id() > 0)
        return;
    tiles.list[tile] = {steps.starts[first], int32_t(first),
                        in_order ? int32_t(top) : Tile::LISTED};
    if (!in_order)
        atomicAdd(listed, (unsigned long long)(end - first));
    if (tile == tiles.count)
        tiles.starts[first] = uint16_t(steps.starts[first]);
}

// The rows that a supernode lacks repeat its last, which costs `packed` no new value.
__global__ void copy_items(int64_t threads, Matrix csr, Nodes nodes, const Piece *pieces,
                           const int64_t *starts, Tiles tiles) {
    if (thread_index() >= threads)
        return;
    int64_t at = thread_index() / LANES_PER_PIECE, start = starts[at];
    Piece piece = pieces[at];
    int64_t row_length = nodes.height > 1 ? csr.row_length(nodes.first_row(piece.node)) : 0;
    int last_row = nodes.height_of(piece.node) - 1, items = int(starts[at + 1] - start);
    Values values = {tiles.values, csr.values.size};
    for (int item = thread_index() % LANES_PER_PIECE; item < items; item += LANES_PER_PIECE) {
        tiles.columns.set(start + item, csr.col_index[piece.first_item + item]);
        for (int row = 0; row < nodes.height; row++)
            values.copy((start + item) * nodes.height + row, csr.values,
                        piece.first_item + item + min(row, last_row) * row_length);
    }
}

int item_bytes(spb_type type, int height) {
    return int(sizeof(uint32_t) + height * type_size(type));
}

} // namespace

spb_status TileProduct::lay_out(const spb_matrix &a, const Nodes &nodes, const Pieces &pieces,
                                bool copies, spb_error *error) {
    Steps steps = {pieces.starts, pieces.count, item_bytes(a.type, how.height), piece_bytes(),
                   how.tile_bytes};
    int64_t items = tiles.items = pieces.items;
    stored = items * how.height;
    tiles.count =
        ceil_div(items * steps.item_bytes + pieces.count * steps.piece_bytes, how.tile_bytes);
    tiles.columns = nodes.columns;
    tiles.values = a.values;
    unsigned long long *listed, listed_pieces;
    memory.reserve(listed, 1);
    memory.reserve(tiles.list, tiles.count + 1);
    memory.reserve(tiles.starts, pieces.count + 1 + Tiles::SLACK);
    memory.reserve(tiles.targets, pieces.count + Tiles::SLACK);
    if (copies) {
        tiles.columns.width = SPB_I32;
        memory.reserve(tiles.columns.array, items, sizeof(uint32_t));
        RETURN_IF_FAILED(full_values.alloc(stored * type_size(a.type), error));
        tiles.values = full_values.data();
    }
    RETURN_IF_FAILED(memory.alloc(error));
    RETURN_IF_FAILED(gpu_fill(listed, 0, sizeof *listed, error));
    RETURN_IF_FAILED(launch_over(list_tiles, (tiles.count + 1) * WARP, nullptr, error, steps, nodes,
                                 pieces.list, tiles, listed));
    if (copies)
        RETURN_IF_FAILED(launch_over(copy_items, pieces.count * LANES_PER_PIECE, nullptr, error, a,
                                     nodes, pieces.list, pieces.starts, tiles));
    RETURN_IF_FAILED(gpu_copy(&listed_pieces, listed, sizeof listed_pieces, error));
    bytes = items * index_size(tiles.columns.width) + stored * type_size(a.type) +
            pieces.count * sizeof *tiles.starts + listed_pieces * sizeof(Target) +
            tiles.count * sizeof(Tile);
    return SPB_OK;
}

spb_status TileProduct::build(const spb_matrix &a, const spmm_survey &found,
                              const spmm_choice &chosen, spb_error *error) {
    how = chosen;
    SupernodeFinder finder;
    RETURN_IF_FAILED(finder.find(a, how.height, false, nullptr, error));
    Matrix csr(a);
    Nodes nodes = {finder.found.count, how.height,    a.rows,
                   csr.offsets,        csr.col_index, finder.found.first_rows};
    Cuts cuts = {how.longest_piece};
    ClusterOrder clusters;
    if (how.layout == SPMM_CLUSTERS) {
        RETURN_IF_FAILED(clusters.find(a, nodes, error));
        cuts.order = clusters.order();
    }
    Pieces pieces;
    RETURN_IF_FAILED(pieces.cut(nodes, cuts, &split, error));
    bool copies =
        how.height > 1 || cuts.order || (found.matrix.format != SPB_CSR && a.index == SPB_I64);
    copies_values = copies || how.coding != CODING_FULL;
    reads_columns = how.layout == SPMM_COLUMNS;
    // An odd number of chunks puts consecutive rows into different banks.
    if (how.buffered_columns > 0)
        buffered_row_bytes =
            how.buffered_columns * int(type_size(type_of_result(a.type))) | WIDE_BYTES;
    RETURN_IF_FAILED(lay_out(a, nodes, pieces, copies, error));

    int longest = int(min64(how.longest_piece, found.matrix.longest_row));
    shared_bytes = how.tile_bytes + longest * item_bytes(a.type, how.height) + piece_bytes() +
                   Tiles::ARRAYS * 2 * WIDE_BYTES;
    return how.coding == CODING_FULL ? SPB_OK : encode(a, found.matrix.values, error);
}

Product *new_tile_product() {
    return new TileProduct;
}
