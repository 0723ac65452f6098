#include "conformance/converters.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/random.h"
#include "base/value.h"
#include "check/test_case.h"
#include "device/convert/convert.h"
#include "device/place.h"
#include "matrix/assemble/coo_to_csr.h"
#include "matrix/formats/csr.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Entries drawn at random, with values whose sum depends on their order. */
static spb_status draw_entries(const spb_matrix *csr, spb_type type, spb_index index, uint64_t key,
                               spb_matrix *drawn, spb_error *error) {
    spb_status status;
    spb_matrix sorted = {0};
    TRY(csr_to_coo(csr, &sorted, error));
    *drawn = matrix_shaped(csr, (format_spec){.format = SPB_COO}, 2 * csr->nnz);
    drawn->nnz = drawn->stored;
    drawn->type = type_is_complex(type) ? SPB_C128 : SPB_F64;
    drawn->index = index;
    TRY(matrix_alloc(drawn, error));
#pragma omp parallel for if (drawn->nnz > PARALLEL_ENTRIES)
    for (int64_t at = 0; at < drawn->nnz; at++) {
        int64_t from = random_below(key, 3 * at, csr->nnz);
        index_set(index, drawn->row_index, at, matrix_row(&sorted, from));
        index_set(index, drawn->col_index, at, matrix_col(&sorted, from));
        value_set(
            drawn->type, drawn->values, at,
            (spb_scalar){exp(5 * random_value(key, 3 * at + 1)), random_value(key, 3 * at + 2)});
    }
done:
    matrix_free(&sorted);
    return status;
}

static spb_status expect_identical(spb_matrix *expected, spb_matrix *result, spb_error *error) {
    static const char *const names[] = {"offsets", "rows", "columns", "values"};
    if (result->format != expected->format || result->nnz != expected->nnz ||
        result->stored != expected->stored)
        return FAIL(error, SPB_FAILED, "it stores %" PRId64 " values, not %" PRId64, result->stored,
                    expected->stored);
    matrix_array left[MATRIX_ARRAYS], right[MATRIX_ARRAYS];
    matrix_arrays(expected, left);
    matrix_arrays(result, right);
    for (int i = 0; i < MATRIX_ARRAYS; i++)
        if (left[i].item_size &&
            memcmp(*left[i].data, *right[i].data, left[i].count * left[i].item_size) != 0)
            return FAIL(error, SPB_FAILED, "the %s differ from the host's", names[i]);
    return SPB_OK;
}

static spb_status convert(const converter *method, const spb_matrix *from, format_spec spec,
                          spb_matrix *to, spb_error *error) {
    return spec.format == SPB_CSR ? method->coo_to_csr(from, to, error)
                                  : method->from_csr(from, spec, to, error);
}

static spb_status compare_with_host(const converter *method, const spb_matrix *from,
                                    format_spec spec, spb_error *error) {
    spb_status status;
    spb_matrix expected = {0}, uploaded = {0}, converted = {0}, result = {0};
    TRY(convert(&host_converter, from, spec, &expected, error));
    TRY(matrix_transfer(from, &uploaded, error));
    TRY(convert(method, &uploaded, spec, &converted, error));
    TRY(matrix_transfer(&converted, &result, error));
    TRY(expect_identical(&expected, &result, error));
done:
    matrix_release(&expected);
    matrix_release(&uploaded);
    matrix_release(&converted);
    matrix_release(&result);
    return status;
}

static void check_step(suite *tests, const test_shape *shape, const spb_matrix *from,
                       format_spec spec) {
    const converter *const converters[] = {&device_converter, &cusparse_converter};
    for (int i = 0; i < (tests->machine.has_cusparse ? 2 : 1); i++) {
        spb_error error;
        spb_status status = compare_with_host(converters[i], from, spec, &error);
        bool may_decline = converters[i] == &cusparse_converter &&
                           (from->index == SPB_I64 || type_size(from->type) == 2);
        tests->checks++;
        if (status == SPB_UNSUPPORTED && may_decline) {
            tests->declined++;
        } else if (status != SPB_OK) {
            tests->failures++;
            printf("FAIL converter %s to %s %" PRId64 ", %s/%d, %s: %s\n", converters[i]->name,
                   format_names[spec.format], spec.block, type_names[from->type],
                   index_bits(from->index), shape->name.text, error.message);
        }
    }
}

void check_converters_in(suite *tests, const test_shape *shape, spb_type type, spb_index index,
                         int variation) {
    spb_status status;
    spb_error error;
    spb_matrix coo = {0}, csr = {0}, typed = {0};
    TRY(draw_entries(&shape->csr, type, index, variation, &coo, &error));
    TRY(coo_to_csr(&coo, &csr, &error));
    TRY(matrix_cast(&csr, type, index, &typed, &error));
    check_step(tests, shape, &coo, (format_spec){.format = SPB_CSR});
    check_step(tests, shape, &typed, (format_spec){.format = SPB_CSC});
    check_step(tests, shape, &typed, (format_spec){.format = SPB_COO});
    check_step(tests, shape, &typed, varied_spec(SPB_SELL, false, shape, variation));
    check_step(tests, shape, &typed, varied_spec(SPB_BSR, variation % 2, shape, variation));
done:
    if (status != SPB_OK) {
        tests->failures++;
        printf("FAIL %s: %s\n", shape->name.text, error.message);
    }
    matrix_free(&coo);
    matrix_free(&csr);
    matrix_free(&typed);
}

/* A shape is converted in f64 and in one other type and width. A quick run takes a sample. */
void check_converters(suite *tests, const test_shape *shape, int number, bool quick) {
    int other = shape->large ? 2 * SPB_F32 : 1 + number % (TYPES_AND_WIDTHS - 1);
    if (!quick || shape->large)
        check_converters_in(tests, shape, SPB_F64, SPB_I32, number);
    if (!quick || (!shape->large && number % 5 == 0))
        check_converters_in(tests, shape, other / 2, other % 2, number + 1);
}
