// BSR's kernels are compiled for the common block sizes, and once more for any size.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

// Calls `function` with zeros of the types, and with Shape<size> if the block size is one of COMMON
// and the types are the usual ones, or else with Shape<0>.
template <template <int> typename Shape, int... COMMON, typename Function>
void with_block_shape(const spb_matrix &a, Function function) {
    with_types(a, [&](auto value, auto index) {
        if constexpr (std::is_floating_point_v<decltype(value)> && sizeof(index) == 4)
            if (((a.block == COMMON && (function(value, index, Shape<COMMON>{}), true)) || ...))
                return;
        function(value, index, Shape<0>{});
    });
}
