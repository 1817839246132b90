/* Numbers as text, many times faster than printf and the same in every locale. Each function writes
 * at most NUMBER_ROOM bytes at `at`, with no terminator, and returns their end. */
#ifndef OUTPUT_NUMBER_H
#define OUTPUT_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

enum { NUMBER_ROOM = 40, MOST_DECIMALS = 9 };

char *put_integer(char *at, int64_t value);

/* Rounds as .NET does: the exact value, halves away from zero. `grouped` puts a comma between
 * thousands. The value must be finite, here and below. */
char *put_fixed(char *at, double value, int decimals, bool grouped);

/* To six decimals, which is a nanosecond in milliseconds, without trailing zeros. */
char *put_measure(char *at, double value);

/* To 15 significant digits or better. */
char *put_number(char *at, double value);

#endif
