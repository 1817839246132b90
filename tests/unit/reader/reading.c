/* Runs a reader over bytes, and checks every value that it reports. */
#include "reading.h"

#include "gc/shape.h"

#include <math.h>
#include <stdlib.h>

static void *must(void *memory) {
    if (!memory)
        abort();
    return memory;
}

uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/* ---- Walking records. Two are walked side by side; one is checked by pairing it with itself. ----
 */

static const char *compare_records(const struct shape *shape, const char *a, const char *b);

static bool is_possible(const char *name, double value) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): every field has a name. */
    bool exceeds_whole = value > 100 && strstr(name, "_percent");
    return value == GCMON_UNKNOWN || (value >= 0 && isfinite(value) && !exceeds_whole);
}

static bool are_same_text(const char *a, const char *b) {
    for (const char *at = a; at && *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static const char *compare_value(const struct field *field, enum field_kind kind, const void *a,
                                 const void *b) {
    if (kind == FIELD_PART)
        return compare_records(field->shape, a, b);
    bool good;
    if (kind == FIELD_TEXT)
        good = are_same_text(*(const char *const *)a, *(const char *const *)b);
    else if (kind == FIELD_NUMBER)
        good = *(const double *)a == *(const double *)b &&
               is_possible(field->name, *(const double *)a);
    else
        good = *(const int64_t *)a == *(const int64_t *)b && *(const int64_t *)a >= GCMON_UNKNOWN;
    return good ? NULL : field->name;
}

static const char *compare_lists(const struct field *field, const struct list *a,
                                 const struct list *b) {
    if (!a->items != !b->items || a->count != b->count)
        return field->name;
    enum field_kind kind = field->kind == FIELD_LIST    ? FIELD_PART
                           : field->kind == FIELD_TEXTS ? FIELD_TEXT
                                                        : FIELD_NUMBER;
    const char *fault = NULL;
    for (size_t i = 0; a->items && b->items && i < a->count && !fault; i++)
        fault = compare_value(field, kind, (const char *)a->items + i * a->item_size,
                              (const char *)b->items + i * b->item_size);
    return fault;
}

static const char *compare_records(const struct shape *shape, const char *a, const char *b) {
    if (!a || !b)
        return a == b ? NULL : shape->name;
    const char *fault = NULL;
    for (size_t i = 0; i < shape->count && !fault; i++) {
        const struct field *field = &shape->fields[i];
        const void *left = a + field->offset, *right = b + field->offset;
        if (field->kind == FIELD_OPTION)
            fault = compare_records(field->shape, *(char *const *)left, *(char *const *)right);
        else if (field->kind > FIELD_OPTION)
            fault = compare_lists(field, left, right);
        else
            fault = compare_value(field, field->kind, left, right);
    }
    return fault;
}

const char *difference_between(const struct gcmon_gc *a, const struct gcmon_gc *b) {
    return compare_records(&gc_shape, (const char *)a, (const char *)b);
}

/* ---- Handlers ---- */

/* Returns a copy, which is checked against the original too. */
static void *check(struct reading *reading, const struct gcmon_process *process,
                   const struct shape *shape, const void *record) {
    void *copy = must(malloc(record_size(shape, record)));
    record_copy(shape, record, copy);
    if (!reading->fault)
        reading->fault = process->user != reading ? "a process that is not attached"
                                                  : compare_records(shape, record, copy);
    return copy;
}

static void on_attach(void *context, struct gcmon_process *process) {
    struct reading *reading = context;
    if (process->user)
        reading->fault = "a process that is attached twice";
    process->user = reading;
    reading->attach_count++;
    free(reading->at_attach);
    reading->at_attach = check(reading, process, &process_shape, process);
}

static void on_update(void *context, const struct gcmon_process *process) {
    ((struct reading *)context)->update_count++;
    free(check(context, process, &process_shape, process));
}

static void on_start(void *context, const struct gcmon_process *process,
                     const struct gcmon_start *start) {
    ((struct reading *)context)->start_count++;
    free(check(context, process, &start_shape, start));
}

static void on_gc(void *context, const struct gcmon_process *process, const struct gcmon_gc *gc) {
    struct reading *reading = context;
    if ((reading->gc_count & (reading->gc_count - 1)) == 0)
        reading->gcs =
            must(realloc(reading->gcs, (2 * reading->gc_count + 1) * sizeof(struct gcmon_gc *)));
    reading->gcs[reading->gc_count++] = check(reading, process, &gc_shape, gc);
    if (reading->gc_count > reading->start_count)
        reading->fault = "a GC that never started";
}

static void on_suspension(void *context, const struct gcmon_process *process,
                          const struct gcmon_suspension *suspension) {
    ((struct reading *)context)->suspension_count++;
    free(check(context, process, &suspension_shape, suspension));
}

static void on_allocation(void *context, const struct gcmon_process *process,
                          const struct gcmon_allocation *allocation) {
    ((struct reading *)context)->allocation_count++;
    free(check(context, process, &allocation_shape, allocation));
}

static void on_lost(void *context, const struct gcmon_process *process,
                    const struct gcmon_gap *gap) {
    struct reading *reading = context;
    reading->gap_count++;
    reading->last_gap = *gap;
    free(check(reading, process, &gap_shape, gap));
}

static void on_detach(void *context, const struct gcmon_process *process, enum gcmon_ending why) {
    struct reading *reading = context;
    reading->detach_count++;
    reading->ending = why;
    free(reading->at_detach);
    reading->at_detach = check(reading, process, &process_shape, process);
    ((struct gcmon_process *)process)->user = NULL;
}

/* ---- Reading ---- */

void reading_start(struct reading *reading, struct reader_options options) {
    struct gcmon_handlers handlers = {sizeof handlers, reading,  on_attach,     on_update,
                                      on_start,        on_gc,    on_suspension, on_allocation,
                                      on_lost,         on_detach};
    *reading = (struct reading){.reader = must(reader_new(&handlers, &options))};
}

void reading_free(struct reading *reading) {
    gcmon_reader_free(reading->reader);
    for (size_t i = 0; i < reading->gc_count; i++)
        free(reading->gcs[i]);
    free(reading->gcs);
    free(reading->at_attach);
    free(reading->at_detach);
}

bool reading_feed(struct reading *reading, const void *bytes, size_t size, size_t most,
                  uint64_t seed) {
    bool fed = true;
    for (size_t at = 0, piece; fed && at < size; at += piece) {
        piece = 1 + next_random(&seed) % most;
        piece = piece < size - at ? piece : size - at;
        /* In memory of its own, so that ASan sees a read past the piece, or after the call. */
        void *copy = memcpy(must(malloc(piece)), (const char *)bytes + at, piece);
        fed = gcmon_reader_feed(reading->reader, copy, piece, &reading->error);
        free(copy);
    }
    return fed;
}

size_t reading_read_ahead(struct reading *reading, const void *bytes, size_t size) {
    struct side_stream *side = must(side_stream_new(reading->reader));
    struct gcmon_error error;
    size_t seen = 0;
    for (size_t at = 0, piece; at < size; at += piece + side_stream_skip(side)) {
        piece = size - at < 512 ? size - at : 512;
        seen += piece;
        if (!side_stream_feed(side, (const char *)bytes + at, piece, &error))
            break;
    }
    side_stream_free(side);
    return seen;
}

static bool finish(struct reading *reading, bool fed) {
    struct gcmon_error later;
    return gcmon_reader_finish(reading->reader, fed ? &reading->error : &later) && fed;
}

bool reading_of(struct reading *reading, const void *bytes, size_t size,
                struct reader_options options) {
    reading_start(reading, options);
    return finish(reading, gcmon_reader_feed(reading->reader, bytes, size, &reading->error));
}

static const char *fault_of(struct reading *reading, bool read) {
    const char *fault = reading->fault;
    if (!read && (reading->error.kind != GCMON_ERROR_TRACE || !strchr(reading->error.message, ';')))
        fault = "an error that shows no way forward";
    if (reading->attach_count != reading->detach_count)
        fault = "a process that is never detached";
    reading_free(reading);
    return fault;
}

const char *fault_in_reading(const void *bytes, size_t size) {
    struct reading reading;
    const char *fault =
        fault_of(&reading, reading_of(&reading, bytes, size, (struct reader_options){0}));
    if (fault)
        return fault;
    reading_start(&reading, (struct reader_options){.details = EVERY_DETAIL});
    reading_read_ahead(&reading, bytes, size);
    return fault_of(&reading, finish(&reading, reading_feed(&reading, bytes, size, 2000, size)));
}
