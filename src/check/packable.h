/* Values that a packed layout can store in fewer bytes, and flaws that it must not lose. */
#ifndef CHECK_PACKABLE_H
#define CHECK_PACKABLE_H

#include "spbench.h"

typedef enum {
    PACKING_CONST,
    PACKING_DICT,
    PACKING_F16,
    PACKING_BF16,
    PACKING_F32,
    PACKING_C64,
    PACKING_EXP,
    PACKING_SYM, /* from here on, the symmetries */
    PACKING_SKEW,
    PACKING_HERM,
    PACKING_SKEWHERM,
    PACKINGS
} packing_kind;

typedef enum {
    FLAW_ONE_BIT,   /* the lowest bit of one value */
    FLAW_EVERY_BIT, /* each bit of the significand, and the sign, in one value or another */
    FLAW_DIAGONAL,  /* its values all differ */
    FLAW_SPECIALS,  /* zeros, NaN, infinities, and values at the limits of the narrower types */
    FLAW_BOUNDARY,  /* some rows are those of the identity, with their zeros stored */
    FLAW_NONE,
    FLAW_SMALL_CLUSTER, /* a few consecutive values that all differ */
    FLAW_LARGE_CLUSTER, /* more of them than a block of GPU threads takes */
    FLAW_NOISE,         /* differences in the last bits, up to and just beyond a residual's range */
    FLAW_NOISY_EDGES,   /* noise that changes an exponent or a sign, or makes a NaN */
    FLAWS
} flaw_kind;

typedef struct {
    packing_kind packing;
    flaw_kind flaw;
    /* This counts signs and exponents, or a dictionary's values, which differ in their lowest bits.
     */
    int distinct;
    bool by_diagonal; /* Each diagonal has a constant of its own, and another in the lower half. */
} packable;

/* The packings are spelt as in a record's `variant`. */
extern const char *const packing_names[PACKINGS], *const flaw_names[FLAWS];

bool packing_suits(packing_kind packing, spb_type type);

/* Sets the values of a host CSR matrix. Returns an entry at which a lone flaw would be. */
int64_t packable_fill(packable kind, uint64_t key, const spb_matrix *csr);

#endif
