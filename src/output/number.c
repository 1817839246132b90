/* Numbers as text. */
#include "output/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MEASURE_DECIMALS = 6 };

/* Below this, a double holds every multiple of a half. */
static const double LARGEST_EXACT = 4e15;

static const uint64_t POWERS_OF_TEN[] = {1,      10,      100,      1000,      10000,
                                         100000, 1000000, 10000000, 100000000, 1000000000};

/* The eight digits of a value below 100,000,000, one in each byte, the first in the lowest. Each
 * step halves every group of digits at once, dividing by way of a multiplication. */
static uint64_t eight_digits(uint64_t value) {
    uint64_t fours = value / 10000 | (value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

/* Writes the last `count` of eight digits, 1 to 8. */
static char *put_last(char *at, uint64_t digits, int count) {
    uint64_t text = (digits | 0x3030303030303030) >> 8 * (8 - count);
    memcpy(at, &text, sizeof text);
    return at + count;
}

static char *put_short(char *at, uint64_t value) {
    uint64_t digits = eight_digits(value);
    return put_last(at, digits, 8 - __builtin_ctzll(digits | 1ULL << 56) / 8);
}

static inline char *put_unsigned(char *at, uint64_t value) {
    const uint64_t eight = POWERS_OF_TEN[8];
    if (value < 10) {
        *at = (char)('0' + value);
        return at + 1;
    }
    if (value < eight)
        return put_short(at, value);
    if (value < eight * eight)
        at = put_short(at, value / eight);
    else
        at = put_last(put_short(at, value / eight / eight), eight_digits(value / eight % eight), 8);
    return put_last(at, eight_digits(value % eight), 8);
}

char *put_integer(char *at, int64_t value) {
    if (value < 0)
        *at++ = '-';
    return put_unsigned(at, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

static char *put_grouped(char *at, uint64_t value) {
    char digits[NUMBER_ROOM];
    long count = put_unsigned(digits, value) - digits;
    for (long i = 0; i < count; i++) {
        if (i > 0 && (count - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return at;
}

/* For what is too large, small or fine for the ways above. */
static char *put_slowly(char *at, double value) {
    char *end = at + snprintf(at, NUMBER_ROOM, "%.15g", value);
    char *locale_comma = strchr(at, ',');
    if (locale_comma)
        *locale_comma = '.';
    return end;
}

static inline char *put_rounded(char *at, double value, int decimals, bool grouped) {
    uint64_t unit = POWERS_OF_TEN[decimals];
    double scaled = fabs(value) * (double)unit;
    if (scaled >= LARGEST_EXACT)
        return put_slowly(at, value);

    uint64_t units = (uint64_t)(int64_t)scaled;
    double rest = scaled - (double)(int64_t)units;
    /* The product may itself have been rounded onto a half; fma tells from which side. */
    units += rest > 0.5 || (rest == 0.5 && fma(fabs(value), (double)unit, -scaled) >= 0);
    if (value < 0 && units > 0)
        *at++ = '-';

    uint64_t whole = units / unit, fraction = units % unit;
    at = grouped && whole >= 1000 ? put_grouped(at, whole) : put_unsigned(at, whole);
    if (decimals == 0)
        return at;
    *at++ = '.';
    if (decimals > 8)
        *at++ = (char)('0' + fraction / POWERS_OF_TEN[8]);
    return put_last(at, eight_digits(fraction % POWERS_OF_TEN[8]), decimals > 8 ? 8 : decimals);
}

char *put_fixed(char *at, double value, int decimals, bool grouped) {
    return put_rounded(at, value, decimals, grouped);
}

static bool fits_a_measure(double value) {
    return fabs(value) * (double)POWERS_OF_TEN[MEASURE_DECIMALS] < LARGEST_EXACT;
}

char *put_measure(char *at, double value) {
    if (value == 0)
        return put_unsigned(at, 0);
    if (!fits_a_measure(value))
        return put_slowly(at, value);
    char *end = put_rounded(at, value, MEASURE_DECIMALS, false);
    while (end[-1] == '0')
        end--;
    return end[-1] == '.' ? end - 1 : end;
}

char *put_number(char *at, double value) {
    double unit = (double)POWERS_OF_TEN[MEASURE_DECIMALS];
    bool is_measure = fits_a_measure(value) && round(value * unit) / unit == value;
    return is_measure ? put_measure(at, value) : put_slowly(at, value);
}
