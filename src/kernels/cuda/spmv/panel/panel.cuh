// The `panel` layout, for scattered columns, where fetching x costs more than the matrix does. The
// simple kernel goes row by row, and fetches a sector of x for each entry. Here a panel of rows
// keeps its sums in shared memory, and its entries are visited in column order (Sliced COO: Dang
// and Schmidt, doi:10.1016/j.procs.2012.04.007). Neighbours then share sectors, and all blocks
// sweep x together, so that x stays in the L2.
// A row has one slot for its sum. A long row has several, so that its entries do not queue for one,
// and an empty row has none. The sums are atomic, so their last bits vary from run to run.
#pragma once

#include "kernels/cuda/layout/layout.cuh"

namespace spmv::panel {

// An entry's code is its slot, and its column's offset from the base of its group of 32 entries.
constexpr int SLOT_BITS = 15, OFFSET_BITS = 32 - SLOT_BITS;

// A group that spans too many columns has this base. Its codes hold the columns' low bits.
constexpr int32_t WIDE_GROUP = -1;

struct PanelStart {
    int64_t row, entry, slot;
};

struct PanelPlan {
    int blocks, most_slots;
    cache_policy cache;
    bool is_shared;      // One panel has all rows. Each block takes some columns, and adds to y.
    int *first_panel;    // These are the blocks' offsets into the panels.
    PanelStart *starts;  // One more start marks the end.
    uint16_t *slot_ends; // Each row's slots end here, within its panel.
    int32_t *bases;
    uint32_t *codes;
    uint16_t *high_bits; // Only wide groups read these.
    void *values;
};

struct PanelLayout : Layout {
    void build(const spb_matrix &a, const matrix_survey &survey) override;
    void run(const spb_problem &problem) const override;

    // Sets `bytes` and the plan.
    void store_panels(const spb_matrix &a, const matrix_survey &survey);

    PanelPlan plan = {};
};

} // namespace spmv::panel
