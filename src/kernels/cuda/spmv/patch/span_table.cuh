// A hash table in shared memory holds the spans that a patch touches. The larger of two spans wins
// a cell, so the table does not depend on the order of insertion, and every build gives the same
// slots (Shun and Blelloch, "Phase-Concurrent Hash Tables for Determinism", 2014).
#pragma once

#include "kernels/cuda/spmv/patch/patch.cuh"

namespace spmv::patch {

struct SpanTable {
    static constexpr unsigned NEIGHBOURS = 8, WHOLE = (1u << SPAN) - 1;
    static constexpr int EMPTY = -1;
    int *spans;
    unsigned *contents; // Each span has a mask of its columns, and later its first slot above it.
    unsigned cells;     // There are more cells than items, and probes 9 apart reach them all.

    // Neighbouring spans get neighbouring cells, so that their slots are filled by whole lines.
    __device__ unsigned first_cell(unsigned span) const {
        return __umulhi(span / NEIGHBOURS * 0x9e3779b9, cells / NEIGHBOURS) * NEIGHBOURS +
               span % NEIGHBOURS;
    }

    __device__ unsigned next_cell(unsigned cell) const {
        cell += NEIGHBOURS + 1;
        return cell >= cells ? cell - cells : cell;
    }

    __device__ void insert_span(unsigned column) const {
        int span = int(column / SPAN);
        for (unsigned cell = first_cell(span);; cell = next_cell(cell)) {
            int occupant = atomicMax(spans + cell, span);
            if (occupant == EMPTY || occupant == span)
                return;
            span = min(span, occupant);
        }
    }

    // Once all spans are in the table, this marks a column as used. Returns the column that it
    // would be if its span's number were that of its cell.
    __device__ unsigned mark_column(unsigned column) const {
        unsigned cell = first_cell(column / SPAN);
        while (spans[cell] != int(column / SPAN))
            cell = next_cell(cell);
        atomicOr(contents + cell, 1u << column % SPAN);
        return cell * SPAN + column % SPAN;
    }

    __device__ unsigned slot_of(unsigned marked_column) const {
        unsigned content = contents[marked_column / SPAN];
        return (content >> SPAN) + __popc(content & ((1u << marked_column % SPAN) - 1));
    }
};

} // namespace spmv::patch
