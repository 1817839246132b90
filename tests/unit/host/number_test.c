/* The fast ways to write a number agree with printf. */
#include "output/number.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ROUNDS = 200000 };

static char text[NUMBER_ROOM + 1];

static const char *ended(char *end) {
    *end = '\0';
    return text;
}

/* Seeded, and spread over every magnitude. */
static uint64_t any_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state ^ state >> 29) >> (state >> 58);
}

static void integers_match_printf(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t value = round < 20000 ? round - 10 : (int64_t)any_bits();
        char expected[NUMBER_ROOM];
        snprintf(expected, sizeof expected, "%" PRId64, value);
        assert_string_equal(ended(put_integer(text, value)), expected);
    }
    assert_string_equal(ended(put_integer(text, INT64_MIN)), "-9223372036854775808");
    assert_string_equal(ended(put_integer(text, 10000000000000000)), "10000000000000000");
}

static void decimals_match_printf_except_on_exact_halves(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        double value = (double)(any_bits() % 1000000000000) / 1e6;
        int decimals = round % (MOST_DECIMALS + 1);
        bool is_exact_half = fmod(ldexp(value, decimals + 1), 2) == 1;
        char expected[NUMBER_ROOM];
        snprintf(expected, sizeof expected, "%.*f", decimals,
                 is_exact_half ? nextafter(value, INFINITY) : value);
        assert_string_equal(ended(put_fixed(text, value, decimals, false)), expected);
    }
}

static void halves_round_away_from_zero_as_in_dotnet(void **state) {
    (void)state;
    assert_string_equal(ended(put_fixed(text, 2.5, 0, true)), "3");
    assert_string_equal(ended(put_fixed(text, -0.125, 2, true)), "-0.13");
    assert_string_equal(ended(put_fixed(text, 1.005, 2, true)), "1.00"); /* It is 1.00499... */
}

static void thousands_are_grouped(void **state) {
    (void)state;
    assert_string_equal(ended(put_fixed(text, 999.999, 2, true)), "1,000.00");
    assert_string_equal(ended(put_fixed(text, 123456789.5, 1, true)), "123,456,789.5");
}

static void any_finite_number_reads_back(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        double value = ldexp((double)any_bits(), round % 200 - 130) * (round % 3 ? 1 : -1);
        double read = strtod(ended(put_number(text, value)), NULL);
        assert_true(fabs(read - value) <= fabs(value) * 1e-14);
    }
    assert_string_equal(ended(put_measure(text, 1200)), "1200");
    assert_string_equal(ended(put_measure(text, 1798888800.25)), "1798888800.25");
    assert_string_equal(ended(put_measure(text, 1e-9)), "0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(decimals_match_printf_except_on_exact_halves),
        cmocka_unit_test(halves_round_away_from_zero_as_in_dotnet),
        cmocka_unit_test(thousands_are_grouped),
        cmocka_unit_test(any_finite_number_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
