/* Tells Lua which fields there are. */
#include "script/state.h"

static const char *const TYPE_NAMES[] = {
    [FIELD_COUNT] = "integer",    [FIELD_NUMBER] = "number",  [FIELD_FLAG] = "boolean",
    [FIELD_NAME] = "string",      [FIELD_NAMES] = "string[]", [FIELD_PART] = "table",
    [FIELD_TEXT] = "string",      [FIELD_OPTION] = "table",   [FIELD_LIST] = "table[]",
    [FIELD_NUMBERS] = "number[]", [FIELD_TEXTS] = "string[]",
};

static void set_text(lua_State *L, const char *key, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

static void set_values(lua_State *L, const struct names *names) {
    lua_newtable(L);
    for (size_t i = 0; i < names->count; i++) {
        if (names->items[i]) {
            lua_pushstring(L, names->items[i]);
            lua_rawseti(L, -2, luaL_len(L, -2) + 1);
        }
    }
    lua_setfield(L, -2, "values");
}

/* Appends the field, and all inside it, to the list at index 1. */
static void add_field(lua_State *L, const char *prefix, const struct field *field) {
    luaL_checkstack(L, 8, NULL);
    const char *path = lua_pushfstring(L, "%s%s", prefix, field->name);
    lua_createtable(L, 0, 4);
    set_text(L, "path", path);
    set_text(L, "type", TYPE_NAMES[field->kind]);
    set_text(L, "help", field->help);
    if (field->shape)
        set_text(L, "shape", field->shape->name);
    if (field->names)
        set_values(L, field->names);
    lua_rawseti(L, 1, luaL_len(L, 1) + 1);

    prefix = lua_pushfstring(L, "%s%s.", path, field->kind == FIELD_LIST ? "[]" : "");
    for (size_t i = 0; field->shape && i < field->shape->count; i++)
        add_field(L, prefix, &field->shape->fields[i]);
    lua_pop(L, 2);
}

/* fields(event) */
int native_fields(lua_State *L) {
    static const char *const names[] = {"gc", "gc_start", "suspension", "allocation", "lost", NULL};
    static const enum event_kind kinds[] = {EVENT_GC, EVENT_GC_START, EVENT_SUSPENSION,
                                            EVENT_ALLOCATION, EVENT_LOST};
    static const struct field process = {.name = "process",
                                         .help = "Its process; JSON has `pid` and `name` alone",
                                         .kind = FIELD_PART,
                                         .shape = &process_shape};
    const struct shape *shape = event_shape(kinds[luaL_checkoption(L, 1, "gc", names)]);
    lua_settop(L, 0);
    lua_newtable(L);
    for (size_t i = 0; i < shape->count; i++)
        add_field(L, "", &shape->fields[i]);
    add_field(L, "", &process);
    return 1;
}

/* Returns the type of a field that a column can read without Lua, or nothing. */
int native_plain_field_type(lua_State *L) {
    struct source source;
    if (!source_find(luaL_checkstring(L, 1), &source))
        return 0;
    lua_pushstring(L, TYPE_NAMES[source.field->kind]);
    return 1;
}
