#include "base/random.h"
#include "io/binary/decode.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <zlib.h>

static void test_agrees_with_zlib_at_any_length_and_alignment(void **state) {
    (void)state;
    enum { LONGEST = 700, ALIGNMENTS = 17 };
    unsigned char bytes[LONGEST + ALIGNMENTS];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)random_bits(1, i);
    for (size_t size = 0; size <= LONGEST; size++) {
        uint32_t before = (uint32_t)random_bits(2, size);
        const unsigned char *start = bytes + size % ALIGNMENTS;
        assert_int_equal(crc_update(before, start, size), crc32_z(before, start, size));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_agrees_with_zlib_at_any_length_and_alignment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
