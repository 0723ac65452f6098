// `packed`: stores the tiles' values in a coding, and lists those that it cannot give back.
#include "device/runtime/primitives.cuh"
#include "kernels/cuda/spmm/tile/tiles.cuh"

namespace {

constexpr int THREADS = 256;

// A block for each tile. The first launch has no lists of exceptions yet, and counts them.
__global__ void encode_tiles(Tiles tiles, int height, Values full, Values coded) {
    __shared__ int exceptions;
    if (threadIdx.x == 0)
        exceptions = 0;
    __syncthreads();
    int64_t first = tiles.list[blockIdx.x].first_item * height;
    auto count = int(tiles.list[blockIdx.x + 1].first_item * height - first);
    for (int place = threadIdx.x; place < count; place += THREADS) {
        value_bits stored;
        bool fits = tiles.book.encode(full.bits(first + place), &stored);
        coded.set_bits(first + place, fits ? stored : value_bits{});
        if (fits)
            continue;
        int number = atomicAdd(&exceptions, 1);
        if (tiles.exception_places) {
            int64_t at = tiles.exceptions_before[blockIdx.x] + number;
            tiles.exception_places[at] = uint16_t(place);
            Values{tiles.exception_values, full.size}.copy(at, full, first + place);
        }
    }
    __syncthreads();
    if (threadIdx.x == 0 && !tiles.exception_places)
        tiles.exceptions_before[blockIdx.x] = exceptions;
}

} // namespace

spb_status TileProduct::encode(const spb_matrix &a, const packing &sampled, spb_error *error) {
    packing values = sampled;
    values.coding = how.coding;
    Values full = {tiles.values, int(type_size(a.type))};
    Values coded = {nullptr, coding_bytes(how.coding, a.type)};
    reserve_codebook(values, a.type, coded_memory, tiles.book);
    coded_memory.reserve(coded.array, stored, coded.size);
    coded_memory.reserve(tiles.exceptions_before, tiles.count + 1);
    RETURN_IF_FAILED(coded_memory.alloc(error));
    RETURN_IF_FAILED(upload_codebook(values, tiles.book, error));

    int64_t exceptions;
    Grid grid = {tiles.count, THREADS};
    RETURN_IF_FAILED(launch(encode_tiles, grid, nullptr, error, tiles, how.height, full, coded));
    RETURN_IF_FAILED(scan_lengths(tiles.exceptions_before, tiles.count, &exceptions, error));
    if (exceptions == 0) {
        tiles.exceptions_before = nullptr;
    } else {
        exception_memory.reserve(tiles.exception_places, exceptions);
        exception_memory.reserve(tiles.exception_values, exceptions, full.size);
        RETURN_IF_FAILED(exception_memory.alloc(error));
        RETURN_IF_FAILED(
            launch(encode_tiles, grid, nullptr, error, tiles, how.height, full, coded));
    }
    tiles.values = coded.array;
    full_values.clear();
    bytes += exceptions * (sizeof(uint16_t) + full.size) - stored * (full.size - coded.size);
    return SPB_OK;
}
