/* Names the method that holds an address. New ranges wait in a short unsorted tail, so that a
 * process that keeps compiling does not cost a sort for each stack. */
#include "gc/methods.h"

#include "base/text.h"

#include <stdlib.h>

enum {
    /* Past either of these, all names are forgotten, and a live process is asked again. */
    MAX_METHODS = 1 << 20,
    MAX_NAME_BYTES = 128 << 20,
    MAX_UNSORTED = 64,
    MAX_UNNAMED = 4096,
    MAX_UNSIZED_REACH = 32 << 10,
};

struct range {
    uint64_t start;
    uint32_t size; /* 0 if unknown. */
    uint32_t name; /* An offset into `names`; a newer range has a larger one. */
};

static size_t count_of(const struct methods *methods) {
    return methods->ranges.size / sizeof(struct range);
}

static bool holds(const struct range *range, uint64_t address) {
    return address - range->start < range->size;
}

static int by_start(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Code that is unloaded gives its place to other code, so of two that overlap the newer stays,
 * unless only the older has a size. */
static size_t keep(struct range *kept, size_t count, struct range range) {
    for (; count > 0; count--) {
        const struct range *last = &kept[count - 1];
        if (last->start != range.start && !holds(last, range.start))
            break;
        if (!last->size == !range.size ? last->name > range.name : last->size > 0)
            return count;
    }
    kept[count] = range;
    return count + 1;
}

static void sort_in_tail(struct methods *methods) {
    struct range *ranges = (void *)methods->ranges.bytes;
    size_t count = count_of(methods), sorted = methods->sorted_count, tail_count = count - sorted;
    struct range *tail = malloc(tail_count * sizeof *tail);
    if (!tail)
        return;
    memcpy(tail, ranges + sorted, tail_count * sizeof *tail);
    qsort(tail, tail_count, sizeof *tail, by_start);
    for (size_t to = count; tail_count > 0;) {
        bool is_old = sorted > 0 && ranges[sorted - 1].start > tail[tail_count - 1].start;
        ranges[--to] = is_old ? ranges[--sorted] : tail[--tail_count];
    }
    free(tail);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        kept = keep(ranges, kept, ranges[i]);
    methods->sorted_count = kept;
    methods->ranges.size = kept * sizeof *ranges;
}

/* The last that starts at or before the address, or NULL. */
static const struct range *find_sorted(const struct methods *methods, uint64_t address) {
    const struct range *range = (const void *)methods->ranges.bytes;
    for (size_t count = methods->sorted_count; count > 1; count -= count / 2)
        range += range[count / 2].start <= address ? count / 2 : 0;
    return methods->sorted_count > 0 && range->start <= address ? range : NULL;
}

static void add(struct methods *methods, struct range range, struct span type, struct span method) {
    if (count_of(methods) == MAX_METHODS || methods->names.size > MAX_NAME_BYTES)
        methods_free(methods);

    struct buffer *names = &methods->names;
    range.name = (uint32_t)names->size;
    text_add_printable_utf16(names, type.bytes, type.count);
    buffer_add_repeated(names, '.', type.count > 0);
    text_add_printable_utf16(names, method.bytes, method.count);
    buffer_add_char(names, '\0');
    if (names->failed)
        return;

    /* Each rundown lists again all that the one before it did. */
    if (count_of(methods) - methods->sorted_count > methods->sorted_count + MAX_UNSORTED)
        sort_in_tail(methods);
    const struct range *known = find_sorted(methods, range.start);
    if (known && known->start == range.start && known->size == range.size &&
        strcmp(names->bytes + known->name, names->bytes + range.name) == 0)
        names->size = range.name;
    else
        buffer_add(&methods->ranges, &range, sizeof range);
}

void methods_learn(struct methods *methods, struct cursor in) {
    read_bytes(&in, 8 + 8); /* The method's id and its module's. */
    struct range range = {.start = read_u64(&in)};
    range.size = read_u32(&in);
    read_bytes(&in, 4 + 4); /* Its token and flags. */
    struct span type = read_utf16(&in), method = read_utf16(&in);
    if (!in.failed && range.size > 0)
        add(methods, range, type, method);
}

void methods_learn_entry(struct methods *methods, struct cursor in) {
    read_u64(&in); /* The method's id. */
    struct span type = read_utf16(&in), method = read_utf16(&in);
    read_utf16(&in); /* Its signature. */
    uint64_t start = read_u64(&in);
    if (start != 0)
        add(methods, (struct range){.start = start}, type, method);
}

static const struct range *find(const struct methods *methods, uint64_t address) {
    const struct range *ranges = (const void *)methods->ranges.bytes;
    const struct range *nearest = find_sorted(methods, address);
    for (size_t i = count_of(methods); i > methods->sorted_count; i--) {
        const struct range *range = &ranges[i - 1];
        if (holds(range, address))
            return range;
        if (range->start <= address && (!nearest || range->start > nearest->start))
            nearest = range;
    }
    if (!nearest || holds(nearest, address))
        return nearest;
    bool reaches = nearest->size == 0 && address - nearest->start < MAX_UNSIZED_REACH;
    return reaches && methods->knows_all ? nearest : NULL;
}

static void note_unnamed(struct methods *methods, uint64_t address) {
    /* Asking again would not name an address that the last rundown left out. */
    if (map_find(&methods->unnamed, address))
        return;
    if (methods->unnamed.count == MAX_UNNAMED)
        map_free(&methods->unnamed);
    map_put(&methods->unnamed, address);
    methods->lacks_names = true;
}

const char *methods_find(struct methods *methods, uint64_t address) {
    if (count_of(methods) - methods->sorted_count > MAX_UNSORTED)
        sort_in_tail(methods);
    const struct range *found = find(methods, address);
    if (!found)
        note_unnamed(methods, address);
    return found ? methods->names.bytes + found->name : NULL;
}

void methods_free(struct methods *methods) {
    buffer_free(&methods->ranges);
    buffer_free(&methods->names);
    map_free(&methods->unnamed);
    *methods = (struct methods){0};
}
