/* The halves, and the statistics of samples. */
#include "base/half.h"
#include "base/statistics.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <math.h>

static void check_every_half(float (*widen)(uint16_t), uint16_t (*narrow)(double),
                             uint16_t infinity) {
    for (uint16_t half = 0; half < infinity; half++) {
        double value = widen(half), next = widen(half + 1);
        if (half + 1 == infinity)
            next = 2 * value - widen(half - 1);
        double middle = (value + next) / 2;
        assert_int_equal(narrow(value), half);
        assert_int_equal(narrow(-value), half | 0x8000);
        assert_int_equal(narrow(nextafter(middle, 0)), half);
        assert_int_equal(narrow(middle), half + half % 2);
        assert_int_equal(narrow(nextafter(middle, INFINITY)), half + 1);
    }
    assert_int_equal(narrow(1e300), infinity);
    assert_true(isinf(widen(infinity)) && isnan(widen(narrow(NAN))));
}

static void halves_round_to_nearest_even(void **state) {
    (void)state;
    assert_true(f16_to_float(0x7bff) == 65504 && f16_to_float(1) == 0x1p-24F);
    assert_true(bf16_to_float(0xc040) == -3);
    check_every_half(f16_to_float, f16_from_double, 0x7c00);
    check_every_half(bf16_to_float, bf16_from_double, 0x7f80);
}

static void one_outlier_moves_neither_median_nor_spread(void **state) {
    (void)state;
    sample_summary found = summarise((double[]){11, 1000, 9, 8, 10}, 5);
    assert_true(found.median == 10 && found.minimum == 8 && found.spread == 0.2);
    assert_true(summarise((double[]){2, 4}, 2).median == 3);
    assert_true(isnan(summarise((double[]){2}, 1).spread));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_round_to_nearest_even),
        cmocka_unit_test(one_outlier_moves_neither_median_nor_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
