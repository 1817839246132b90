/* Foreign text stays text. */
#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_holds(struct buffer *buffer, const char *expected) {
    assert_string_equal(buffer_text(buffer), expected);
    buffer_free(buffer);
}

static void escapes_and_broken_bytes_become_replacement_marks(void **state) {
    (void)state;
    struct buffer out = {0};
    const char text[] = "a\033[2J\tb\n\xC2\x9B\xFF\xC3\xA9";
    text_add_printable(&out, text, sizeof text - 1);
    assert_holds(&out, "a\uFFFD[2J b \uFFFD\uFFFD\u00E9");
}

static void utf16_survives_a_round_trip_from_an_odd_address(void **state) {
    (void)state;
    struct buffer units = {0}, out = {0};
    buffer_add_char(&units, 'x');
    text_add_as_utf16(&units, "Caf\u00E9 \U0001F680");
    assert_int_equal(units.size, 1 + 2 * 7);
    text_add_printable_utf16(&out, units.bytes + 1, 7);
    assert_holds(&out, "Caf\u00E9 \U0001F680");

    text_add_printable_utf16(&out, units.bytes + 1, 6);
    assert_holds(&out, "Caf\u00E9 \uFFFD");
    buffer_free(&units);
}

static void a_json_string_is_valid_whatever_it_was_given(void **state) {
    (void)state;
    struct buffer out = {0};
    const char text[] = "\"\\\n\0\x7F\xFF\xC3\xA9";
    text_add_json(&out, text, sizeof text - 1);
    assert_holds(&out, "\"\\\"\\\\\\n\\u0000\\u007f\uFFFD\u00E9\"");
}

static void a_name_cannot_steer_a_file_out_of_its_folder(void **state) {
    (void)state;
    struct buffer out = {0};
    text_add_file_name(&out, "logs/{name}-{pid}.csv", "../My.Api", 7);
    assert_holds(&out, "logs/_._My.Api-7.csv");
}

static void wide_characters_take_two_cells(void **state) {
    (void)state;
    assert_int_equal(text_width("\u6CE8\u6587e\u0301", 9), 5);
}

static const char *nearest_field(const char *word) {
    static const char *const fields[] = {"gen",    "gen2",     "type",      "time",
                                         "phases", "pause_ms", "pauses_ms", "after_bytes"};
    struct nearest nearest = {.word = word};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        nearest_offer(&nearest, fields[i]);
    return nearest.best;
}

static void the_nearest_word_is_the_one_that_was_meant(void **state) {
    (void)state;
    assert_string_equal(nearest_field("pause"), "pause_ms");
    assert_string_equal(nearest_field("PauseMs"), "pause_ms");
    assert_string_equal(nearest_field("puase_ms"), "pause_ms");
    assert_string_equal(nearest_field("after"), "after_bytes");
    assert_string_equal(nearest_field("tpye"), "type");
    assert_string_equal(nearest_field("generation"), "gen");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_and_broken_bytes_become_replacement_marks),
        cmocka_unit_test(utf16_survives_a_round_trip_from_an_odd_address),
        cmocka_unit_test(a_json_string_is_valid_whatever_it_was_given),
        cmocka_unit_test(a_name_cannot_steer_a_file_out_of_its_folder),
        cmocka_unit_test(wide_characters_take_two_cells),
        cmocka_unit_test(the_nearest_word_is_the_one_that_was_meant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
