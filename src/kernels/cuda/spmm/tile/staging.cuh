// Brings a tile into shared memory, with its columns in 32 bits and its values decoded.
#pragma once

#include "kernels/cuda/spmm/tile/tiles.cuh"

namespace spmm::tile {

// Copies arrays into shared memory, one after the other. They have arrived after a barrier.
class Stager {
  public:
    // With `has_slack`, every array goes on for WIDE_BYTES after what is copied.
    __device__ Stager(void *shared, bool has_slack)
        : free_memory(static_cast<char *>(shared)), has_slack(has_slack) {}

    template <typename Item>
    __device__ Item *reserve(int count) {
        char *start = free_memory;
        free_memory += (count * int(sizeof(Item)) + WIDE_BYTES - 1) & -WIDE_BYTES;
        return reinterpret_cast<Item *>(start);
    }

    template <typename Item>
    __device__ Item *copy(const Item *source, int count) {
        int misalignment = size_t(source) % WIDE_BYTES, bytes = misalignment + count * sizeof(Item);
        const char *chunks = reinterpret_cast<const char *>(source) - misalignment;
        char *start = reserve<char>(bytes);
        if (has_slack) {
#pragma unroll 1
            for (int position = threadIdx.x * WIDE_BYTES; position < bytes;
                 position += blockDim.x * WIDE_BYTES)
                reader.copy_wide(start + position, chunks + position);
        } else {
#pragma unroll 1
            for (int position = threadIdx.x; position < count; position += blockDim.x)
                reinterpret_cast<Item *>(start + misalignment)[position] = source[position];
        }
        return reinterpret_cast<Item *>(start + misalignment);
    }

    __device__ const uint32_t *copy_columns(Indices columns, int64_t first, int count) {
        if (columns.width == SPB_I32)
            return copy(static_cast<uint32_t *>(columns.array) + first, count);
        return convert<uint32_t>(static_cast<int64_t *>(columns.array) + first, count,
                                 [](int64_t column) { return uint32_t(column); });
    }

    template <typename Value>
    __device__ Value *decode(const Codebook &book, const void *codes, int64_t first, int count) {
        using Single = SingleOf<Value>;
        if (book.coding == CODING_FULL)
            return copy(static_cast<const Value *>(codes) + first, count);
        if (book.coding == CODING_DICTIONARY)
            return convert<Value>(
                static_cast<const uint8_t *>(codes) + first, count, [&](uint8_t code) {
                    return load_cached(reinterpret_cast<Value *>(book.dictionary + code));
                });
        if constexpr (std::is_floating_point_v<Value>)
            if (book.coding == CODING_F16 || book.coding == CODING_BF16)
                return convert<Value>(static_cast<const uint16_t *>(codes) + first, count,
                                      [&](uint16_t half) { return book.widen(half); });
        if constexpr (std::is_same_v<Value, double> || sizeof(Value) == 16)
            if (book.coding == CODING_SINGLE)
                return convert<Value>(static_cast<const Single *>(codes) + first, count,
                                      Decoder<Value, Single>{book, nullptr});
        Value *values = reserve<Value>(count);
#pragma unroll 1
        for (int position = threadIdx.x; position < count; position += blockDim.x)
            values[position] = same_bits_as<Value>(book.constant);
        return values;
    }

  private:
    template <typename Item, typename Stored, typename Convert>
    __device__ Item *convert(const Stored *source, int count, Convert to_item) {
        constexpr int BATCH = 8;
        Item *items = reserve<Item>(count);
#pragma unroll 1
        for (int first = threadIdx.x; first < count; first += BATCH * blockDim.x) {
            Stored codes[BATCH];
#pragma unroll
            for (int i = 0, position = first; i < BATCH; i++, position += blockDim.x)
                codes[i] = reader(source + position, position < count);
#pragma unroll
            for (int i = 0, position = first; i < BATCH; i++, position += blockDim.x)
                if (position < count)
                    items[position] = to_item(codes[i]);
        }
        return items;
    }

    char *free_memory;
    bool has_slack;
    MatrixReader reader{0};
};

template <typename Value, int HEIGHT>
struct StagedTile {
    int subrows, items, first_row;
    uint16_t first_item;
    const uint32_t *columns;
    const uint16_t *starts;
    const Target *targets;
    Value *values;
    char *free_memory;

    // The whole block stages its tile.
    __device__ StagedTile(const Tiles &tiles, void *shared) {
        Tile tile = load_cached(tiles.list + blockIdx.x),
             next_tile = load_cached(tiles.list + blockIdx.x + 1);
        subrows = next_tile.first_subrow - tile.first_subrow;
        items = int(next_tile.first_item - tile.first_item);
        first_row = tile.first_row;
        first_item = uint16_t(tile.first_item);
        Stager stager(shared, next_tile.first_item + Tiles::SLACK <= tiles.items);
        columns = stager.copy_columns(tiles.columns, tile.first_item, items);
        starts = stager.copy(tiles.starts + tile.first_subrow, subrows + 1);
        targets = first_row == Tile::LISTED
                      ? stager.copy(tiles.targets + tile.first_subrow, subrows)
                      : nullptr;
        values = stager.decode<Value>(tiles.book, tiles.values, tile.first_item * HEIGHT,
                                      items * HEIGHT);
        free_memory = stager.reserve<char>(0);
        if (tiles.exceptions_before)
            put_in_exceptions(tiles);
        finish_async_copies();
        __syncthreads();
        keep_in_uniform_registers(static_cast<char *>(shared));
    }

    __device__ int start(int subrow) const {
        return uint16_t(starts[subrow] - first_item);
    }
    __device__ Target target(int subrow) const {
        return targets ? targets[subrow] : Target{uint32_t(first_row + subrow * HEIGHT)};
    }

  private:
    // The members are the same in every lane, but ptxas believes that only of a shuffle's result.
    __device__ void keep_in_uniform_registers(char *shared) {
        auto uniform = [](int value) { return __shfl_sync(ALL_LANES, value, 0); };
        auto uniform_address = [&](auto *array) {
            int offset = int(reinterpret_cast<const char *>(array) - shared);
            return reinterpret_cast<decltype(array)>(shared + uniform(offset));
        };
        subrows = uniform(subrows);
        items = uniform(items);
        first_row = uniform(first_row);
        first_item = uint16_t(uniform(first_item));
        columns = uniform_address(columns);
        starts = uniform_address(starts);
        values = uniform_address(values);
    }

    __device__ void put_in_exceptions(const Tiles &tiles) {
        int64_t first = tiles.exceptions_before[blockIdx.x],
                end = tiles.exceptions_before[blockIdx.x + 1];
        if (first < end)
            __syncthreads();
#pragma unroll 1
        for (int64_t position = first + threadIdx.x; position < end; position += blockDim.x)
            values[tiles.exception_places[position]] =
                static_cast<Value *>(tiles.exception_values)[position];
    }
};

} // namespace spmm::tile
