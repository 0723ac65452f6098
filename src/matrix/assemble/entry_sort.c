/* Sorts by radix from the highest digit in which the keys differ, and finishes by insertion. */
#include "matrix/assemble/sorting.h"

#include "base/arithmetic.h"

#include <string.h>

enum { MOST_BINS = 2048, FEW_ENTRIES = 32 };

/* A key's bin is its bits from `shift` up, less those of the least key. */
typedef struct {
    int shift;
    uint64_t least;
    int64_t bins;
} digit;

static void insertion_sort(keyed_entry *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        if (entries[i - 1].key <= entries[i].key)
            continue;
        keyed_entry entry = entries[i];
        int64_t to = i;
        for (; to > 0 && entries[to - 1].key > entry.key; to--)
            entries[to] = entries[to - 1];
        entries[to] = entry;
    }
}

static bool is_sorted(const keyed_entry *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++)
        if (entries[i - 1].key > entries[i].key)
            return false;
    return true;
}

static digit choose_digit(const keyed_entry *entries, int64_t count) {
    entry_key least = entries[0].key, most = least;
    for (int64_t i = 1; i < count; i++) {
        least = entries[i].key < least ? entries[i].key : least;
        most = entries[i].key > most ? entries[i].key : most;
    }
    int shift = key_row(least) == key_row(most) ? 0 : 64;
    while ((most >> shift) - (least >> shift) >= (entry_key)min64(count, MOST_BINS))
        shift++;
    return (digit){.shift = shift,
                   .least = (uint64_t)(least >> shift),
                   .bins = (int64_t)((most >> shift) - (least >> shift)) + 1};
}

static uint64_t bin_of(digit radix, entry_key key) {
    return (uint64_t)(key >> radix.shift) - radix.least;
}

/* Leaves the end of each bin in `ends`. */
static void fill_bins(const keyed_entry *from, keyed_entry *to, int64_t count, digit radix,
                      int64_t *ends) {
    memset(ends, 0, (size_t)(radix.bins + 1) * sizeof *ends);
    for (int64_t i = 0; i < count; i++)
        ends[bin_of(radix, from[i].key) + 1]++;
    for (int64_t bin = 1; bin < radix.bins; bin++)
        ends[bin] += ends[bin - 1];
    for (int64_t i = 0; i < count; i++)
        to[ends[bin_of(radix, from[i].key)]++] = from[i];
}

// NOLINTNEXTLINE(misc-no-recursion): each level uses up at least four bits of the key
keyed_entry *entry_sort(keyed_entry *entries, keyed_entry *spare, int64_t count) {
    if (is_sorted(entries, count))
        return entries;
    int64_t ends[MOST_BINS + 1];
    digit radix = choose_digit(entries, count);
    fill_bins(entries, spare, count, radix, ends);
    for (int64_t bin = 0, start = 0; bin < radix.bins; start = ends[bin++]) {
        int64_t size = ends[bin] - start;
        if (size > FEW_ENTRIES && entry_sort(spare + start, entries, size) == entries)
            memcpy(spare + start, entries, (size_t)size * sizeof *entries);
    }
    insertion_sort(spare, count);
    return spare;
}
