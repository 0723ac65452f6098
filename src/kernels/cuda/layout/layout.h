// What every GPU layout is to kernels.cpp, which lists, chooses, builds and updates them.
//
// The layouts' host code throws a Failure where other code returns a status, so that a builder
// reads as its list of steps. kernels.cpp catches it.
#pragma once

#include <new>
#include <vector>

extern "C" {
#include "base/error.h"
#include "device/value_map.h"
#include "kernels/cuda/layout/cache.h"
#include "kernels/cuda/layout/choice.h"
}

struct Failure {
    spb_status status;
    spb_error error;
};

void throw_if_failed(spb_status status, spb_error *error);

// Throws SPB_UNSUPPORTED, after which the next layout in the ranking stands in.
[[noreturn]] void decline(const char *reason);

// Calls a function whose last parameter is an spb_error, and throws if it fails.
#define CHECKED(function, ...)                                                                     \
    do {                                                                                           \
        spb_error call_error;                                                                      \
        throw_if_failed(function(__VA_ARGS__, &call_error), &call_error);                          \
    } while (0)

template <typename Action>
spb_status status_of(spb_error *error, Action action) {
    try {
        action();
        return SPB_OK;
    } catch (const Failure &failure) {
        *error = failure.error;
        return failure.status;
    } catch (const std::bad_alloc &) {
        return FAIL(error, SPB_NO_MEMORY, "the host has no memory for a kernel's lists");
    }
}

// An arena owns arrays on the GPU. An allocation costs as much as a multiplication, so one serves
// all the arrays that were reserved since the last. Each array is padded to 256 bytes.
class Arena {
  public:
    Arena() = default;
    Arena(const Arena &) = delete;
    ~Arena();

    template <typename Item>
    void reserve(Item *&array, int64_t count, size_t item_size = sizeof(Item),
                 bool is_zeroed = false) {
        reservations.push_back({&array, count * int64_t(item_size), is_zeroed});
    }
    template <typename Item>
    void reserve_zeroed(Item *&array, int64_t count = 1, size_t item_size = sizeof(Item)) {
        reserve(array, count, item_size, true);
    }
    // Sets the pointers of the reserved arrays.
    void allocate();

    template <typename Item>
    Item *allocate(int64_t count) {
        Item *array;
        reserve(array, count);
        allocate();
        return array;
    }

  private:
    struct Reservation {
        void *pointer;
        int64_t bytes;
        bool is_zeroed;
    };
    std::vector<Reservation> reservations;
    std::vector<void *> allocations;
};

// A layout's own copy of the values is equal runs of them, with other data in the gaps between the
// runs. Where there are several runs, both sizes are multiples of 16.
struct ValueCopy {
    void *start;
    int64_t run_bytes, runs = 1, gap_bytes = 0;
};

// A layout is a way to apply an operation to one matrix, with what was built for it on the GPU.
struct Layout {
    int64_t bytes = 0;         // A multiplication reads this many bytes of the matrix.
    int64_t stored_values = 0; // This counts padding too. 0 stands for the matrix's own count.
    int64_t workspace_bytes = 0;
    // A layout that copies the values says where, and places them alike in every build. Updates
    // need no more.
    ValueCopy value_copy = {};
    bool needs_matrix_values = false; // `run` reads the matrix's values although it has a copy.
    Arena memory;

    virtual ~Layout() = default;
    // Declines if the whole matrix refutes what the survey's samples suggested.
    virtual void build(const spb_matrix &a, const matrix_survey &survey) = 0;
    virtual void run(const spb_problem &problem) const = 0;
};

#define LAYOUT(op, name, family, ...)                                                              \
    namespace op::family {                                                                         \
    Layout *create();                                                                              \
    }
#include "kernels/cuda/layout/layouts.def"

matrix_survey take_survey(const spb_problem &problem, spb_op op, spb_format format);

// Builds the layout again, from values that are their own positions, and reads the origins from its
// copy. Set-up thus pays nothing for updates. The origins' array belongs to `memory`.
value_map find_origins(Layout *(*create)(), const spb_matrix &csr, matrix_survey survey,
                       Arena &memory);

// These two move values between CSR's order and a layout's copy. They only enqueue their work.
void gather_values(const value_map &map, ValueCopy copy, const spb_problem &problem);
void scatter_values(const value_map &map, ValueCopy copy, const spb_problem &problem, void *values);

namespace spmm {
// Computes y = beta y, which is the whole product when A has no entries.
void scale_columns(const spb_problem &problem);
} // namespace spmm
