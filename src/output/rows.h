/* Writes a row for each GC, as a table, JSON or CSV. */
#ifndef OUTPUT_ROWS_H
#define OUTPUT_ROWS_H

#include "output/table.h"

/* Start from {0}, and set the first three members. */
struct rows {
    enum format format;
    struct column *columns; /* From malloc; rows_free frees them. */
    size_t count;
    struct table table;
    bool has_header;
};

void rows_add_header(struct rows *rows, struct console *console);

/* `cells` has one for each column. The header comes first, if it has not yet. */
void rows_add(struct rows *rows, struct console *console, const struct cell *cells, int64_t gen);

void rows_free(struct rows *rows);

/* Adds one line of RFC 4180, with its line end. */
void add_csv_line(struct buffer *out, const struct cell *cells, size_t count);

#endif
