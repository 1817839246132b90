/* Clears and copies any record by its shape. */
#include "gc/shape.h"

#include <string.h>

void record_clear(const struct shape *shape, void *record) {
    memset(record, 0, shape->size);
    for (size_t i = 0; i < shape->count; i++) {
        const struct field *field = &shape->fields[i];
        void *value = (char *)record + field->offset;
        if (field->kind == FIELD_NUMBER)
            *(double *)value = GCMON_UNKNOWN;
        else if (field->kind == FIELD_PART)
            record_clear(field->shape, value);
        else if (field->kind < FIELD_PART)
            *(int64_t *)value = GCMON_UNKNOWN;
    }
}

/* Room for what a record points to. With no `bytes`, it only counts. */
struct room {
    char *bytes;
    size_t used;
};

/* Moves what `*pointer` points to into the room, and returns where it now is. */
static const char *move_in(struct room *room, const void *pointer, size_t size) {
    const char *place;
    memcpy(&place, pointer, sizeof place);
    if (room->bytes) {
        place = memcpy(room->bytes + room->used, place, size);
        memcpy((void *)pointer, &place, sizeof place);
    }
    room->used += (size + 7) & ~(size_t)7;
    return place;
}

static void move_text_in(struct room *room, const char *const *text) {
    if (*text)
        move_in(room, text, strlen(*text) + 1);
}

static void move_pointed_in(struct room *room, const struct shape *shape, const char *record);

static void move_list_in(struct room *room, const struct field *field, const struct list *list) {
    const char *items = move_in(room, &list->items, (size_t)list->count * list->item_size);
    if (field->kind == FIELD_TEXTS)
        for (size_t i = 0; i < list->count; i++)
            move_text_in(room, (const char *const *)items + i);
    else if (field->kind == FIELD_LIST && field->shape->pointer_count)
        for (size_t i = 0; i < list->count; i++)
            move_pointed_in(room, field->shape, items + i * list->item_size);
}

/* Pointers come last in a record, so this walks backwards and stops once it has met them all. */
static void move_pointed_in(struct room *room, const struct shape *shape, const char *record) {
    const struct field *field = shape->fields + shape->count;
    for (size_t left = shape->pointer_count; left > 0;) {
        if ((--field)->kind < FIELD_TEXT)
            continue;
        left--;
        const void *value = record + field->offset, *pointer;
        memcpy(&pointer, value, sizeof pointer);
        if (!pointer)
            continue;
        if (field->kind == FIELD_TEXT)
            move_text_in(room, value);
        else if (field->kind == FIELD_OPTION)
            move_pointed_in(room, field->shape, move_in(room, value, field->shape->size));
        else
            move_list_in(room, field, value);
    }
}

size_t record_size(const struct shape *shape, const void *record) {
    struct room room = {.used = (shape->size + 7) & ~(size_t)7};
    move_pointed_in(&room, shape, record);
    return room.used;
}

void record_copy(const struct shape *shape, const void *record, void *copy) {
    struct room room = {.bytes = copy};
    move_pointed_in(&room, shape, move_in(&room, &record, shape->size));
}

void list_set(void *list, const void *items, size_t count, size_t item_size) {
    static const int64_t nothing = 0;
    struct list value = {count ? items : &nothing, (uint32_t)count, (uint32_t)item_size};
    memcpy(list, &value, sizeof value);
}

void list_forget(void *list) {
    memset(list, 0, sizeof(struct list));
}
