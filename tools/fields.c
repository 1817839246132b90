/* Writes the editor's types and the manual's page of fields from the shapes of the records.
 * Usage: meson compile -C build fields, or write-fields TYPES_FILE MANUAL_FILE */
#include "base/error.h"
#include "gc/shape.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_KINDS 128
#define LINE_WIDTH 100

static const struct record {
    const struct shape *shape;
    const char *about;
} records[] = {
    {&gc_shape, "A finished GC, as the `gc` event gives it."},
    {&process_shape, "A process, as `attach`, `update` and `detach` give it."},
    {&start_shape, "A GC that has begun, as `gc_start` gives it."},
    {&suspension_shape, "A pause that belongs to no GC, as `suspension` gives it."},
    {&allocation_shape, "A sampled allocation, as `allocation` gives it."},
    {&gap_shape, "Lost events, as `lost` gives them."},
};

/* Every shape, and every list of names with the first field that uses it, in reading order. */
struct catalogue {
    const struct shape *shapes[MOST_KINDS];
    size_t shape_count;
    struct value_list {
        const struct names *names;
        const char *shape, *field;
    } lists[MOST_KINDS];
    size_t list_count;
};

static const struct value_list *find_list(const struct catalogue *all, const struct names *names) {
    for (size_t i = 0; i < all->list_count; i++)
        if (all->lists[i].names == names)
            return &all->lists[i];
    return NULL;
}

static void collect(struct catalogue *all, const struct shape *shape) {
    for (size_t i = 0; i < all->shape_count; i++)
        if (all->shapes[i] == shape)
            return;
    if (all->shape_count == MOST_KINDS || all->list_count + shape->count > MOST_KINDS)
        abort();

    all->shapes[all->shape_count++] = shape;
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++)
        if (field->names && !find_list(all, field->names))
            all->lists[all->list_count++] =
                (struct value_list){field->names, shape->name, field->name};
    for (size_t i = 0; i < shape->count; i++)
        if (shape->fields[i].shape)
            collect(all, shape->fields[i].shape);
}

static const struct record *as_record(const struct shape *shape) {
    for (size_t i = 0; i < COUNT_OF(records); i++)
        if (records[i].shape == shape)
            return &records[i];
    return NULL;
}

static bool has_process(const struct shape *shape) {
    return as_record(shape) && shape != &process_shape;
}

static bool is_list(const struct field *field) {
    return field->kind == FIELD_NAMES || field->kind >= FIELD_LIST;
}

static const char *plain_type(const struct field *field) {
    return field->kind == FIELD_COUNT                                    ? "integer"
           : field->kind == FIELD_NUMBER || field->kind == FIELD_NUMBERS ? "number"
           : field->kind == FIELD_FLAG                                   ? "boolean"
                                                                         : "string";
}

/* ---- For the editor ---- */

static void put_camel_case(FILE *out, const char *name) {
    for (const char *at = name; *at; at++)
        if (*at != '_')
            fputc(at == name || at[-1] == '_' ? toupper(*at) : *at, out);
}

static void put_class(FILE *out, const char *shape, const char *field) {
    fputs("gcmon.", out);
    put_camel_case(out, shape);
    put_camel_case(out, field);
}

static void put_annotation(FILE *out, const struct catalogue *all, const struct shape *shape,
                           const struct field *field) {
    bool often_absent = field->kind == FIELD_TEXT || field->kind == FIELD_OPTION ||
                        field->kind == FIELD_TEXTS ||
                        (field->kind == FIELD_LIST && shape == &gc_shape);
    fprintf(out, "--- %s.\n---@field %s%s ", field->help, field->name, often_absent ? "?" : "");
    if (field->shape)
        put_class(out, field->shape->name, "");
    else if (field->names)
        put_class(out, find_list(all, field->names)->shape, find_list(all, field->names)->field);
    else
        fputs(plain_type(field), out);
    fputs(is_list(field) ? "[]\n" : "\n", out);
}

static void write_types(FILE *out, const struct catalogue *all) {
    fputs("---@meta\n"
          "-- The records that scripts get, for lua-language-server. What is unknown is nil.\n"
          "-- Generated from include/gcmon/record.h by `meson compile -C build fields`.\n",
          out);
    for (size_t i = 0; i < all->shape_count; i++) {
        const struct shape *shape = all->shapes[i];
        if (as_record(shape))
            fprintf(out, "\n--- %s", as_record(shape)->about);
        fputs("\n---@class ", out);
        put_class(out, shape->name, "");
        fputs(has_process(shape) ? "\n---@field process gcmon.Process\n" : "\n", out);
        for (size_t j = 0; j < shape->count; j++)
            put_annotation(out, all, shape, &shape->fields[j]);
    }
    for (const struct value_list *list = all->lists; list < all->lists + all->list_count; list++) {
        fputs("\n---@alias ", out);
        put_class(out, list->shape, list->field);
        fputc('\n', out);
        for (size_t i = 0; i < list->names->count; i++)
            if (list->names->items[i])
                fprintf(out, "---| \"%s\"\n", list->names->items[i]);
    }
}

/* ---- For the manual ---- */

static void put_row(FILE *out, const struct catalogue *all, const struct field *field) {
    fprintf(out, "| `%s` | %s", field->name, is_list(field) ? "list of " : "");
    const struct value_list *list = find_list(all, field->names);
    if (field->shape)
        fprintf(out, "[%s](#%s)", field->shape->name, field->shape->name);
    else if (list)
        fprintf(out, "[name](#%s%s)", list->shape, list->field);
    else
        fputs(plain_type(field), out);
    fprintf(out, " | %s |\n", field->help);
}

static void put_values(FILE *out, const struct names *names) {
    int column = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (!names->items[i])
            continue;
        bool wraps = column + (int)strlen(names->items[i]) + 5 > LINE_WIDTH;
        fputs(column == 0 ? "" : wraps ? ",\n" : ", ", out);
        column = (wraps ? 0 : column + 2) + fprintf(out, "`%s`", names->items[i]);
    }
    fputc('\n', out);
}

static void write_manual(FILE *out, const struct catalogue *all) {
    fputs(
        "# Fields\n\n"
        "<!-- Generated from include/gcmon/record.h by `meson compile -C build fields`. -->\n\n"
        "A field has the same name in Lua, JSON, `--columns`, `--where` and C. Sizes are bytes "
        "and\n"
        "times are milliseconds. What the runtime did not report is `nil` in Lua, absent in JSON,\n"
        "empty in CSV and `-` in a table. `gcmon-lua --list-fields` prints the fields of a GC.\n",
        out);
    for (size_t i = 0; i < all->shape_count; i++) {
        const struct shape *shape = all->shapes[i];
        fprintf(out, "\n%s %s\n\n", as_record(shape) ? "##" : "###", shape->name);
        if (as_record(shape))
            fprintf(out, "%s\n\n", as_record(shape)->about);
        fputs("| Field | Type | Meaning |\n| --- | --- | --- |\n", out);
        for (size_t j = 0; j < shape->count; j++)
            put_row(out, all, &shape->fields[j]);
        if (has_process(shape))
            fputs("| `process` | [process](#process) | Its process |\n", out);
    }
    fputs("\n## Names\n\nA value from a newer runtime that has no name here is given as its "
          "number.\n",
          out);
    for (const struct value_list *list = all->lists; list < all->lists + all->list_count; list++) {
        fprintf(out, "\n### %s.%s\n\n", list->shape, list->field);
        put_values(out, list->names);
    }
}

static bool write_file(const char *path, void (*write)(FILE *, const struct catalogue *),
                       const struct catalogue *all) {
    FILE *out = fopen(path, "w");
    if (out)
        write(out, all);
    bool written = out && fclose(out) == 0;
    if (!written)
        perror(path);
    return written;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: write-fields TYPES_FILE MANUAL_FILE\n", stderr);
        return 2;
    }
    struct catalogue all = {0};
    for (size_t i = 0; i < COUNT_OF(records); i++)
        collect(&all, records[i].shape);
    return write_file(argv[1], write_types, &all) && write_file(argv[2], write_manual, &all) ? 0
                                                                                             : 1;
}
