#include "base/random.h"
#include "base/value.h"
#include "kernels/common/residual.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static value_bits bits_of(spb_type type, double re, double im) {
    value_bits bits = {0};
    value_set(type, &bits, 0, (spb_scalar){re, im});
    return bits;
}

static int64_t residual(spb_type type, double base, double value) {
    return residual_between(type, bits_of(type, base, 0), bits_of(type, value, 0));
}

static void a_residual_crosses_an_exponent_but_not_a_sign(void **state) {
    (void)state;
    assert_int_equal(residual(SPB_F64, 1 - 0x1p-53, 1 + 0x1p-52), 2);
    assert_int_equal(residual(SPB_F32, -1 - 0x1p-23, -1 + 0x1p-24), -2);
    assert_false(residual_fits(residual(SPB_F64, 0, -0.0), 15));
    assert_false(residual_fits(residual(SPB_F32, -0.0, 0), 15));
    assert_int_equal(residual(SPB_F64, NAN, NAN), 0);
}

static void only_the_real_parts_of_wide_types_may_differ(void **state) {
    (void)state;
    assert_int_equal(residual(SPB_F16, 1, 1), 0);
    assert_int_equal(residual(SPB_F16, 1, 1 + 0x1p-10), NO_RESIDUAL);
    assert_int_equal(residual(SPB_C64, 1, 1 + 0x1p-23), 1);
    for (int i = 0; i < 2; i++) {
        spb_type type = i ? SPB_C128 : SPB_C64;
        assert_int_equal(residual_between(type, bits_of(type, 1, 1), bits_of(type, 1, 1 + 0x1p-23)),
                         NO_RESIDUAL);
    }
}

/* `mirror` drops a block or keeps it from either side of the diagonal, and the two must agree. */
static void both_entries_of_a_pair_agree_on_whether_it_fits(void **state) {
    (void)state;
    static const spb_type types[] = {SPB_F64, SPB_F32, SPB_C64, SPB_C128};
    for (uint64_t seed = 0; seed < 5000; seed++) {
        spb_type type = types[seed % 4];
        symmetry_kind symmetry = random_below(seed, 0, SYMMETRY_KINDS);
        spb_scalar value = {random_value(seed, 1), random_value(seed, 2)};
        spb_scalar image = mirror_value(value, symmetry);
        value_bits upper = bits_of(type, value.re, value.im),
                   lower = bits_of(type, image.re, image.im);
        int64_t noise = random_below(seed, 3, 261) - 130;
        lower.low += (uint64_t)noise;
        int64_t from_upper = residual_between(type, upper, mirror_bits(type, symmetry, lower));
        int64_t from_lower = residual_between(type, lower, mirror_bits(type, symmetry, upper));
        assert_int_equal(from_upper, noise);
        assert_int_equal(residual_fits(from_upper, 8), noise >= -127 && noise <= 127);
        assert_int_equal(residual_fits(from_lower, 8), residual_fits(from_upper, 8));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_residual_crosses_an_exponent_but_not_a_sign),
        cmocka_unit_test(only_the_real_parts_of_wide_types_may_differ),
        cmocka_unit_test(both_entries_of_a_pair_agree_on_whether_it_fits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
