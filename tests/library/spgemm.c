/* Products of sparse matrices, against a loop over all pairs of entries. */
#include "library/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *backend(void) {
    return place == SPB_HOST ? "--backend=cpu" : "--backend=cuda";
}

static spb_csr *assembled(const model *a, spb_format format, spb_place where, spb_index index) {
    spb_csr *csr;
    spb_sparse_view view = model_view(a, format, where, index, 0);
    EXPECT_OK(spb_csr_assemble(&view, NULL, &csr, &error));
    return csr;
}

static void add_term(model *c, entry term) {
    entry *sum = c->entries;
    while (sum < c->entries + c->count && (sum->row != term.row || sum->col != term.col))
        sum++;
    c->count += sum == c->entries + c->count;
    *sum =
        (entry){term.row, term.col, {sum->value.re + term.value.re, sum->value.im + term.value.im}};
}

static model multiplied(const model *a, spb_trans trans, const model *b) {
    bool is_half = a->type == SPB_F16 || a->type == SPB_BF16;
    int64_t rows = trans == SPB_N ? a->rows : a->cols;
    model c = {is_half ? SPB_F32 : a->type, rows, b->cols, 0,
               calloc(rows * b->cols + 1, sizeof(entry))};
    if (!c.entries)
        abort();
    for (const entry *left = a->entries; left < a->entries + a->count; left++)
        for (const entry *right = b->entries; right < b->entries + b->count; right++) {
            spb_scalar x = left->value, y = right->value;
            x.im = trans == SPB_H ? -x.im : x.im;
            spb_scalar term = {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
            if (right->row == (trans == SPB_N ? left->col : left->row))
                add_term(&c, (entry){trans == SPB_N ? left->row : left->col, right->col, term});
        }
    return c;
}

static const spb_csr *result_of(spb_spgemm_plan *plan) {
    const spb_csr *c;
    EXPECT_OK(spb_spgemm_result(plan, &c, &error));
    return c;
}

static void expect_result(spb_spgemm_plan *plan, const model *a, spb_trans trans, const model *b) {
    model products = multiplied(a, trans, b);
    const spb_matrix *c = spb_csr_arrays(result_of(plan));
    spb_csr *csr = assembled(&products, SPB_COO, SPB_HOST, c->index);
    const spb_matrix *expected = spb_csr_arrays(csr);
    EXPECT(c->place == place && c->type == expected->type && c->nnz == expected->nnz);
    EXPECT(c->rows == expected->rows && c->cols == expected->cols);
    size_t width = c->index == SPB_I32 ? 4 : 8;
    int64_t *offsets = calloc(c->rows + 1, 8), *columns = calloc(c->nnz + 1, 8);
    void *values = calloc(c->nnz + 1, sizeof(spb_scalar));
    EXPECT_OK(spb_spgemm_copy_result(plan, offsets, columns, values, SPB_HOST, NULL, &error));
    EXPECT(memcmp(offsets, expected->offsets, (c->rows + 1) * width) == 0);
    EXPECT(c->nnz == 0 || memcmp(columns, expected->col_index, c->nnz * width) == 0);
    for (int64_t at = 0; at < c->nnz * (c->type == SPB_C64 || c->type == SPB_C128 ? 2 : 1); at++)
        EXPECT(c->type == SPB_F32 || c->type == SPB_C64
                   ? ((float *)values)[at] == ((float *)expected->values)[at]
                   : ((double *)values)[at] == ((double *)expected->values)[at]);
    free(offsets);
    free(columns);
    free(values);
    free(products.entries);
    spb_csr_free(csr);
}

static spb_factor_values new_values(model *a, spb_place where) {
    model_draw_values(a);
    return (spb_factor_values){.values = model_values(a, where), .count = a->count, .place = where};
}

static void spoil(const model *a, spb_factor_values values) {
    void *zeros = calloc(model_value_bytes(a) + 1, 1);
    if (values.values)
        overwrite(values.place, (void *)values.values, zeros, model_value_bytes(a));
    free(zeros);
}

static void random_products_and_their_updates(void) {
    static const char *const transposes[] = {"--trans=n", "--trans=t", "--trans=h"};
    static const char *const algs[][4] = {
        {"--alg=default", "--deterministic", "--alg=portable", "--threads=3"},
        {"--alg=default", "--deterministic", "--alg=auto", "--alg=reuse-nondet"}};
    for (int seed = 0; seed < 72; seed++) {
        reseed(seed);
        snprintf(occasion, sizeof occasion, "seed %d", seed);
        spb_trans trans = (spb_trans)draw(3);
        model factors[2];
        spb_csr *csrs[2];
        spb_format formats[] = {(spb_format)draw(3), (spb_format)draw(3)};
        spb_index indices[] = {draw(3) == 0, draw(3) == 0, draw(4) == 0};
        for (int i = 0; i < 2; i++)
            factors[i] =
                model_random((spb_type)(seed % 6), formats[i], formats[i] == SPB_CSR && draw(2));
        int64_t *inner = trans == SPB_N ? &factors[0].cols : &factors[0].rows;
        *inner = factors[1].rows = *inner > factors[1].rows ? *inner : factors[1].rows;
        for (int i = 0; i < 2; i++)
            csrs[i] = assembled(&factors[i], formats[i], draw(3) ? place : SPB_HOST, indices[i]);
        spb_spgemm_plan *plan;
        EXPECT_OK(spb_spgemm_prepare(csrs[0], csrs[1],
                                     OPTIONS(backend(), transposes[trans], algs[place][draw(4)],
                                             indices[2] ? "--index=64" : "--index=auto"),
                                     &plan, &error));
        const spb_matrix first = *spb_csr_arrays(result_of(plan));
        EXPECT(first.index == (indices[0] | indices[1] | indices[2]));
        expect_result(plan, &factors[0], trans, &factors[1]);
        /* The bits of `step` say which factors get new values. */
        for (int step = 3; step >= 0; step--) {
            spb_factor_values values[2] = {{0}, {0}};
            spb_csr *matrices[2] = {0};
            for (int i = 0; i < 2; i++) {
                if (step >> i & 1)
                    values[i] = new_values(&factors[i], draw(3) ? place : SPB_HOST);
                if (step >> i & 1 && draw(3) == 0)
                    values[i].matrix = matrices[i] =
                        assembled(&factors[i], SPB_COO, place, SPB_I32);
            }
            void *stream = stream_begin();
            EXPECT_OK(spb_spgemm_update(plan, step & 1 ? &values[0] : NULL,
                                        step & 2 ? &values[1] : NULL, stream, &error));
            for (int i = 0; i < 2; i++) {
                spoil(&factors[i], values[i]);
                spb_csr_free(matrices[i]);
            }
            expect_result(plan, &factors[0], trans, &factors[1]);
            stream_end(stream);
        }
        const spb_matrix *last = spb_csr_arrays(result_of(plan));
        EXPECT(last->values == first.values && last->col_index == first.col_index);
        spb_spgemm_free(plan);
        for (int i = 0; i < 2; i++) {
            spb_csr_free(csrs[i]);
            model_free(&factors[i]);
        }
    }
}

static void a_result_is_a_factor_and_has_plans(void) {
    reseed(1);
    model a = model_generated(SPB_F64, "gen:grid,n=6x6x2");
    model p = model_generated(SPB_F64, "gen:uniform,rows=72,cols=9,degree=2");
    spb_csr *a_csr = assembled(&a, SPB_CSR, place, SPB_I32);
    spb_csr *p_csr = assembled(&p, SPB_CSR, place, SPB_I32);
    spb_spgemm_plan *inner, *outer;
    spb_spmv_plan *plan;
    EXPECT_OK(spb_spgemm_prepare(a_csr, p_csr, NULL, &inner, &error));
    EXPECT_OK(spb_spgemm_prepare(p_csr, result_of(inner), OPTIONS("--trans=t"), &outer, &error));
    EXPECT_OK(spb_spmv_prepare(result_of(outer), NULL, &plan, &error));
    for (int step = 0; step < 2; step++) {
        model ap = multiplied(&a, SPB_N, &p), coarse = multiplied(&p, SPB_T, &ap);
        expect_result(outer, &p, SPB_T, &ap);
        expect_spmv_of(&coarse, plan, SPB_N);
        free(ap.entries);
        free(coarse.entries);
        spb_factor_values values = new_values(&a, place), result = {.matrix = result_of(inner)};
        const spb_matrix *c = spb_csr_arrays(result_of(outer));
        EXPECT_OK(spb_spgemm_update(inner, &values, NULL, NULL, &error));
        EXPECT_OK(spb_spgemm_update(outer, NULL, &result, NULL, &error));
        EXPECT_OK(spb_spmv_update(plan, c->values, c->nnz, place, NULL, &error));
    }
    spb_spmv_free(plan);
    spb_spgemm_free(outer);
    spb_spgemm_free(inner);
    spb_csr_free(a_csr);
    spb_csr_free(p_csr);
    model_free(&a);
    model_free(&p);
}

static void wrong_factors_and_values_are_refused(void) {
    model a = model_generated(SPB_F64, "gen:arrow,n=9,width=1");
    model others[] = {model_generated(SPB_F32, "gen:arrow,n=9,width=1"),
                      model_generated(SPB_F64, "gen:dense,n=8"),
                      model_generated(SPB_F64, "gen:dense,n=9")};
    spb_csr *csr = assembled(&a, SPB_CSR, place, SPB_I32), *csrs[3];
    for (int i = 0; i < 3; i++)
        csrs[i] = assembled(&others[i], SPB_CSR, place, SPB_I64);
    spb_spgemm_plan *plan;
#define REFUSED(b, option, status, text)                                                           \
    EXPECT(spb_spgemm_prepare(csr, b, OPTIONS(option), &plan, &error) == (status) &&               \
           error_has(text) && !plan)
    REFUSED(NULL, NULL, SPB_BAD_INPUT, "is NULL");
    REFUSED(csrs[0], NULL, SPB_BAD_INPUT, "one type, but are f64 and f32");
    REFUSED(csrs[1], NULL, SPB_BAD_INPUT, "9 columns cannot multiply one with 8 rows");
    REFUSED(csrs[2], "--index=32", SPB_BAD_INPUT, "a factor has 64-bit indices");
    REFUSED(csr, "--format=csr", SPB_BAD_INPUT, "--format does not apply to a product");
    REFUSED(csr, "--threads=1,2", SPB_BAD_INPUT, "one value for each option");
    REFUSED(csr, "--backend=cusparse", SPB_UNSUPPORTED, "runs on ref, cpu or cuda");
    REFUSED(csr, "--alg=loop", SPB_UNSUPPORTED, "has no csr loop spgemm kernel");

    EXPECT_OK(spb_spgemm_prepare(csr, csr, NULL, &plan, &error));
    spb_factor_values valid = new_values(&others[2], place), too_many = valid;
    valid.count = a.count;
    EXPECT_ERROR(spb_spgemm_update(plan, &valid, &too_many, NULL, &error), SPB_BAD_INPUT,
                 "the right factor: there are 81 values");
    EXPECT_ERROR(
        spb_spgemm_update(plan, &(spb_factor_values){.matrix = csrs[2]}, &valid, NULL, &error),
        SPB_BAD_INPUT, "the left factor: the matrix has another pattern");
    EXPECT_ERROR(spb_spgemm_update(NULL, NULL, NULL, NULL, &error), SPB_BAD_INPUT, "is NULL");
    EXPECT_OK(spb_spgemm_update(plan, NULL, &(spb_factor_values){.matrix = csr}, NULL, &error));
    expect_result(plan, &a, SPB_N, &a);
    spb_spgemm_free(plan);
    spb_spgemm_free(NULL);
    spb_csr_free(csr);
    model_free(&a);
    for (int i = 0; i < 3; i++) {
        spb_csr_free(csrs[i]);
        model_free(&others[i]);
    }
}

static void a_capture_is_refused_and_stays_whole(void) {
    model a = model_generated(SPB_F64, "gen:dense,n=9");
    spb_csr *csr = assembled(&a, SPB_CSR, place, SPB_I32);
    spb_csr *on_host = assembled(&a, SPB_CSR, SPB_HOST, SPB_I32);
    spb_spgemm_plan *plan, *another;
    EXPECT_ERROR(spb_spgemm_prepare(csr, on_host, NULL, &plan, &error), SPB_BAD_INPUT,
                 "choose with --backend");
    EXPECT_OK(spb_spgemm_prepare(csr, csr, NULL, &plan, &error));
    spb_factor_values values = new_values(&a, place);
    void *stream = blocking_capture_begin();
    EXPECT_ERROR(spb_spgemm_prepare(csr, csr, NULL, &another, &error), SPB_BAD_INPUT, "captured");
    EXPECT_ERROR(spb_spgemm_update(plan, &values, NULL, stream, &error), SPB_BAD_INPUT, "captured");
    EXPECT_ERROR(
        spb_spgemm_copy_result(plan, NULL, NULL, (void *)values.values, place, stream, &error),
        SPB_BAD_INPUT, "captured");
    EXPECT(capture_end(stream) == 0);
    stream = capture_begin();
    spb_spgemm_free(plan);
    EXPECT(capture_end(stream) == 0);
    spb_csr_free(csr);
    spb_csr_free(on_host);
    model_free(&a);
}

const test spgemm_tests[] = {
    {"SpGEMM of random factors, and its updates", random_products_and_their_updates},
    {"SpGEMM's result is a factor, and has plans", a_result_is_a_factor_and_has_plans},
    {"SpGEMM refuses wrong factors and values", wrong_factors_and_values_are_refused},
    {"GPU: SpGEMM refuses a capture, which stays whole", a_capture_is_refused_and_stays_whole},
    {0},
};
