/* One value of a row, and how each format writes it. */
#ifndef OUTPUT_CELL_H
#define OUTPUT_CELL_H

#include "base/buffer.h"

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_CSV };

/* The default for `decimals`: all that the value has. */
enum { ALL_DECIMALS = -1 };

struct cell {
    enum {
        CELL_UNKNOWN,
        CELL_INTEGER,
        CELL_NUMBER, /* It counts as unknown unless it is finite. */
        CELL_FLAG,   /* In `integer`. */
        CELL_TIME,   /* Unix seconds, in `number`. */
        CELL_NAME,   /* One of our own words, which needs no escaping. */
        CELL_TEXT,
        CELL_JSON /* A list or a table, as JSON text. */
    } kind;
    int decimals;
    bool grouped; /* A table puts commas between thousands. */
    int64_t integer;
    double number;
    const char *text;
    size_t size;
};

/* Returns the terminal cells that it takes in a table. */
size_t cell_add(struct buffer *out, const struct cell *cell, enum format format);

/* Such as 2027-01-02T11:16:34.123Z, or in local time 2027-01-02 12:16:34.123. */
void add_wall_time(struct buffer *out, double unix_seconds, bool is_local);

#endif
