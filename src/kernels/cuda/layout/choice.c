#include "kernels/cuda/layout/choice.h"

#include "base/value.h"
#include "kernels/cuda/layout/tuning.h"

enum {
    IN_CSR = SPB_BIT(SPB_CSR),
    IN_BSR = SPB_BIT(SPB_BSR),
    IN_TUNED = SPB_BIT(SPB_TUNED),
    IN_PACKED = SPB_BIT(SPB_PACKED),
    HALF_TYPES = SPB_BIT(SPB_F16) | SPB_BIT(SPB_BF16)
};
enum { OP_spmv = SPB_SPMV, OP_spmm = SPB_SPMM };

const layout_row layout_rows[LAYOUT_COUNT] = {
#define LAYOUT(op, name, family, formats, types, traits)                                           \
    {(spb_op)OP_##op, #name, formats, types, traits, op##_##name##_estimate},
#include "kernels/cuda/layout/layouts.def"
};

value_coding plain_coding(const matrix_survey *survey) {
    if (!storage_narrows(survey->storage, survey->type))
        return CODING_FULL;
    return survey->storage == SPB_F16    ? CODING_F16
           : survey->storage == SPB_BF16 ? CODING_BF16
                                         : CODING_SINGLE;
}

static bool is_shorter_than_plain(value_coding coding, const matrix_survey *survey) {
    return coding_bytes(coding, survey->type) < coding_bytes(plain_coding(survey), survey->type);
}

bool layout_packs(layout_kind kind, const matrix_survey *survey) {
    unsigned traits = layout_rows[kind].traits;
    const packing *values = &survey->values;
    return ((traits & CODES_VALUES) && is_shorter_than_plain(values->coding, survey)) ||
           ((traits & CODES_EXPONENTS) && survey->exponents.bits > 0 &&
            plain_coding(survey) == CODING_FULL) ||
           ((traits & USES_SYMMETRY) && values->symmetric_share >= LEAST_PACKED_SHARE) ||
           ((traits & USES_CONSTANT_DIAGONALS) && values->constant_share >= LEAST_PACKED_SHARE);
}

matrix_survey survey_for(layout_kind kind, const matrix_survey *survey) {
    const layout_row *row = &layout_rows[kind];
    matrix_survey choice = *survey;
    choice.layout = kind;
    if (!(row->traits & TAKES_STORAGE))
        choice.storage = choice.type;
    value_coding plain = plain_coding(&choice);
    choice.values.exceptions[plain] = 0;
    if (!(row->traits & CODES_VALUES) || !is_shorter_than_plain(choice.values.coding, &choice))
        choice.values.coding = plain;
    if (choice.values.coding == plain || survey->is_layout_named)
        return choice;
    /* Each layout has its own cost of decoding, so the shortest coding need not be the fastest. */
    matrix_survey alternative = choice;
    double cycles_to_beat = row->estimate(&choice).cycles * LONGER_CODING_MARGIN;
    for (value_coding coding = CODING_FULL; coding < CODING_COUNT; coding++) {
        alternative.values.coding = coding;
        double cycles = row->estimate(&alternative).cycles;
        bool saves = (survey->values.saving_codings & SPB_BIT(coding)) &&
                     is_shorter_than_plain(coding, &choice);
        if ((coding == plain || saves) && cycles < cycles_to_beat) {
            cycles_to_beat = cycles;
            choice.values.coding = coding;
        }
    }
    return choice;
}

static bool is_allowed(layout_kind kind, const matrix_survey *survey, bool deterministic) {
    const layout_row *row = &layout_rows[kind];
    if (row->op != survey->op || !(row->types & SPB_BIT(survey->type)) ||
        (deterministic && (row->traits & ADDS_ATOMICALLY)))
        return false;
    if (survey->format != SPB_PACKED)
        return row->formats & SPB_BIT(survey->format);
    return (row->formats & IN_TUNED) || layout_packs(kind, survey);
}

static int count_candidates(const layout_estimate *estimates, int layouts, bool can_pack) {
    double best_cycles = estimates[0].cycles;
    double budget = best_cycles * (can_pack ? PACKED_SETUP_BUDGET : TUNED_SETUP_BUDGET);
    for (int i = 0; i < layouts; i++) {
        budget -= estimates[i].setup_cycles + TIMING_COST * estimates[i].cycles +
                  (can_pack ? VALUE_SURVEY_CYCLES : 0);
        if (i > 0 && (best_cycles < SHORTEST_TIMED_CYCLES || budget < 0 || i == MOST_CANDIDATES ||
                      estimates[i].cycles > CLOSE_ESTIMATES * best_cycles))
            return i;
    }
    return layouts;
}

layout_ranking rank_layouts(const matrix_survey *survey, bool deterministic) {
    layout_ranking ranking = {0};
    layout_estimate estimates[LAYOUT_COUNT] = {0};
    for (layout_kind kind = 0; kind < LAYOUT_COUNT; kind++) {
        if (!is_allowed(kind, survey, deterministic))
            continue;
        matrix_survey choice = survey_for(kind, survey);
        layout_estimate estimate = layout_rows[kind].estimate(&choice);
        if (!estimate.applies)
            continue;
        if (!(layout_rows[kind].formats & SPB_BIT(SPB_TUNED)) && survey->format == SPB_PACKED)
            estimate.cycles *= PACKED_LAYOUT_MARGIN;
        int rank = ranking.count++;
        for (; rank > 0 && estimates[rank - 1].cycles > estimate.cycles; rank--) {
            estimates[rank] = estimates[rank - 1];
            ranking.kinds[rank] = ranking.kinds[rank - 1];
        }
        estimates[rank] = estimate;
        ranking.kinds[rank] = kind;
    }
    /* Nearly all values have few exponents, so that counts only where it could win. */
    for (int i = 0; i < ranking.count; i++)
        ranking.can_pack |= layout_packs(ranking.kinds[i], survey) &&
                            (!(layout_rows[ranking.kinds[i]].traits & CODES_EXPONENTS) ||
                             estimates[i].cycles <= CLOSE_ESTIMATES * estimates[0].cycles);
    /* The format `csr` promises little set-up, so it times nothing. */
    bool may_time = !deterministic && survey->format != SPB_CSR;
    ranking.candidates =
        may_time ? count_candidates(estimates, ranking.count, ranking.can_pack) : 1;
    return ranking;
}
