/* A NULL value means no memory. Jansson hands it on, so only the last call needs a check. */
#include "base/arithmetic.h"
#include "base/error.h"
#include "matrix/matrix.h"
#include "record/fields.h"
#include "report/info/info.h"

#include <inttypes.h>
#include <stdlib.h>

static json_t *count_or_null(int64_t count, bool is_known) {
    return is_known ? json_integer(count) : json_null();
}

static json_t *share_value(int64_t part, int64_t whole) {
    return figure_value(whole ? (double)part / (double)whole : 1);
}

/* Takes over the references to the array and the item. */
static json_t *append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *rows_value(const diagnosis *findings) {
    structure shape = findings->shape;
    return json_pack("{sI sI so so sI so ss}", "shortest", (json_int_t)shape.shortest_row,
                     "longest", (json_int_t)shape.longest_row, "mean", figure_value(shape.mean_row),
                     "deviation", figure_value(shape.row_deviation), "empty",
                     (json_int_t)shape.empty_rows, "imbalance",
                     figure_value((double)shape.longest_row / shape.mean_row), "verdict",
                     row_balance_names[findings->balance]);
}

static json_t *symmetry_value(const diagnosis *findings) {
    symmetry_counts symmetry = findings->symmetry;
    if (findings->csr->rows != findings->csr->cols)
        return json_null();
    const char *kind = symmetry_titles[symmetry.kind];
    return json_pack("{sb so ss sb ss so}", "pattern", symmetry.paired == symmetry.off_diagonal,
                     "pattern_share", share_value(symmetry.paired, symmetry.off_diagonal), "values",
                     symmetry.is_exact_to_rounding ? kind : "general", "exact", symmetry.is_exact,
                     "nearest", kind, "value_share",
                     share_value(symmetry.matching, symmetry.off_diagonal));
}

static json_t *blocks_value(block_structure blocks) {
    return json_pack("{sI sb so}", "size", (json_int_t)blocks.size, "aligned", blocks.are_aligned,
                     "fill", figure_value(blocks.fill));
}

static json_t *locality_value(const diagnosis *findings) {
    return json_pack("{so so ss}", "misses", figure_value(findings->x_misses), "misses_after_rcm",
                     figure_value(findings->x_misses_after_rcm), "verdict",
                     read_locality_names[findings->locality]);
}

static json_t *values_value(const diagnosis *findings) {
    value_range range = findings->range;
    return json_pack(
        "{so so so sI sI}", "distinct",
        count_or_null(findings->distinct_values, findings->distinct_values <= MOST_DISTINCT_VALUES),
        "smallest", figure_value(range.smallest), "largest", figure_value(range.largest), "zeros",
        (json_int_t)range.zeros, "not_finite", (json_int_t)range.not_finite);
}

static json_t *types_value(const diagnosis *findings) {
    json_t *types = json_array();
    for (int type = 0; type < TYPE_COUNT; type++) {
        type_fit fit = findings->fits[type];
        if (type_is_narrower(type, findings->csr->type))
            types = append(types, json_pack("{ss sI sI sI sI}", "type", type_names[type], "rounded",
                                            (json_int_t)fit.rounded, "overflowing",
                                            (json_int_t)fit.overflowing, "vanishing",
                                            (json_int_t)fit.vanishing, "subnormal",
                                            (json_int_t)fit.subnormal));
    }
    return types;
}

static json_t *sizes_value(const matrix_info *info) {
    json_t *formats = json_array();
    for (const format_size *size = info->sizes; size < info->sizes + info->size_count; size++) {
        json_t *bytes =
            size->bytes < 0x1p63 ? json_integer((json_int_t)size->bytes) : json_real(size->bytes);
        formats =
            append(formats, json_pack("{ss ss so so so so}", "type", type_names[size->type],
                                      "format", format_names[size->format], "block",
                                      count_or_null(size->block, size->format == SPB_BSR), "slice",
                                      count_or_null(size->block, size->format == SPB_SELL), "bytes",
                                      bytes, "fill", figure_value(size->fill)));
    }
    return formats;
}

static json_t *advice_value(const matrix_info *info) {
    json_t *list = json_array();
    for (int i = 0; i < info->advice_count; i++)
        list = append(list, json_pack("{ss ss++}", "why", info->advice[i].reason, "command",
                                      info->command, " ", info->advice[i].options.text));
    return list;
}

spb_status print_info_json(FILE *out, const matrix_info *info, spb_error *error) {
    const diagnosis *findings = &info->findings;
    const spb_matrix *csr = findings->csr;
    const struct {
        const char *name;
        json_t *value;
    } members[] = {
        {"matrix", text_value(info->name)},
        {"assumed", text_value(info->assumed)},
        {"rows", json_integer(csr->rows)},
        {"cols", json_integer(csr->cols)},
        {"nnz", json_integer(csr->nnz)},
        {"complex", json_boolean(type_is_complex(csr->type))},
        {"fingerprint", json_sprintf("%016" PRIx64, structure_fingerprint(csr))},
        {"lower_bandwidth", json_integer(findings->shape.lower_bandwidth)},
        {"upper_bandwidth", json_integer(findings->shape.upper_bandwidth)},
        {"lower_levels", count_or_null(findings->lower_levels, csr->rows == csr->cols)},
        {"upper_levels", count_or_null(findings->upper_levels, csr->rows == csr->cols)},
        {"row_lengths", rows_value(findings)},
        {"symmetry", symmetry_value(findings)},
        {"blocks", blocks_value(findings->blocks)},
        {"x_reads", locality_value(findings)},
        {"values", values_value(findings)},
        {"types", types_value(findings)},
        {"formats", sizes_value(info)},
        {"advice", advice_value(info)},
    };
    json_t *object = json_object();
    bool is_whole = true;
    for (int i = 0; i < COUNT_OF(members); i++)
        is_whole &= json_object_set_new(object, members[i].name, members[i].value) == 0;
    char *text = NULL;
    spb_status status = is_whole ? json_to_text(object, &text, error)
                                 : FAIL(error, SPB_NO_MEMORY, "no memory for the findings");
    if (status == SPB_OK)
        fprintf(out, "%s\n", text);
    free(text);
    json_decref(object);
    return status;
}
