/* Says where a script went wrong, and tells the operator. */
#include "script/errors.h"

#include "script/state.h"
#include "sinks/metrics.h"

#include <stdio.h>

enum { SINK_EVERY_MS = 60 * 1000, DEEPEST_CALL_SITE = 50 };

/* How the chunk of each built-in module is named. */
static const char MODULE_PREFIX[] = "gcmon.";

bool is_built_in(const lua_Debug *frame) {
    return frame->source[0] == '=' &&
           strncmp(frame->source + 1, MODULE_PREFIX, strlen(MODULE_PREFIX)) == 0;
}

void find_call_site(lua_State *L, char *place, size_t size) {
    lua_Debug frame;
    place[0] = '\0';
    for (int level = 0; level < DEEPEST_CALL_SITE && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline > 0 && !is_built_in(&frame)) {
            snprintf(place, size, "%s:%d", frame.short_src, frame.currentline);
            return;
        }
    }
}

/* What follows a leading "file:line: ", or NULL if there is none. */
static const char *after_place(const char *message) {
    const char *colon = strchr(message, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    return digits > 0 && strncmp(colon + 1 + digits, ": ", 2) == 0 ? colon + digits + 3 : NULL;
}

int locate_error(lua_State *L) {
    struct script *script = script_of(L);
    if (script->limits.stop_reason != NOT_STOPPED)
        return 1;
    /* No __tostring is called: that would be the script's code, outside its limits. */
    const char *message = lua_isstring(L, 1)
                              ? lua_tostring(L, 1)
                              : lua_pushfstring(L, "an error with a %s value", luaL_typename(L, 1));
    char place[LUA_IDSIZE + 16];
    find_call_site(L, place, sizeof place);

    const char *rest = after_place(message);
    bool is_from_module = strncmp(message, MODULE_PREFIX, strlen(MODULE_PREFIX)) == 0;
    if (rest && !is_from_module)
        lua_pushstring(L, message);
    else
        lua_pushfstring(L, "%s: %s", *place ? place : script->limits.script_name,
                        rest ? rest : message);

    if (script->last_unknown && strstr(message, "nil"))
        lua_pushfstring(L, "; %s was unknown here, so test it for nil first", script->last_unknown);
    else if (strstr(message, "near '<\\194>'") || strstr(message, "near '<\\226>'"))
        lua_pushliteral(L, "; that may be a pasted no-break space or curly quote, so retype it");
    else
        lua_pushliteral(L, "");
    lua_concat(L, 2);
    return 1;
}

int report_error(lua_State *L) {
    locate_error(L);
    if (script_of(L)->limits.stop_reason == NOT_STOPPED)
        report_failure(script_of(L), lua_tostring(L, -1), false);
    return 1;
}

/* Remembers the message, while there is room to. */
static bool is_new(struct script *script, const char *message) {
    uint64_t hash = 0xCBF29CE484222325; /* FNV-1a */
    for (; *message; message++)
        hash = (hash ^ (unsigned char)*message) * 0x100000001B3;
    for (size_t i = 0; i < script->distinct_errors; i++) {
        if (script->error_hashes[i] == hash)
            return false;
    }
    if (script->distinct_errors == MOST_DISTINCT_ERRORS)
        return false;
    script->error_hashes[script->distinct_errors++] = hash;
    return true;
}

void report_failure(struct script *script, const char *message, bool is_fatal) {
    struct stage *stage = script->stage;
    stage->has_failed = true;
    script->errors++;
    metrics_count_trouble(stage->metrics, TROUBLE_SCRIPT_ERROR, 1);
    if (!is_fatal && !is_new(script, message))
        return;

    struct gcmon_alert alert = {
        .severity = GCMON_SEVERITY_CRITICAL,
        .message = message,
        .key = is_fatal ? "script-stopped" : "script-error",
        .script = script->limits.script_name,
        .process = script->current_process,
        .for_sinks = is_fatal || stage->now_ms >= script->errors_quiet_until_ms,
        .cooldown_ms = SINK_EVERY_MS,
        .held_back = script->errors_not_sent,
    };
    script->errors_not_sent = alert.for_sinks ? 0 : script->errors_not_sent + 1;
    if (alert.for_sinks)
        script->errors_quiet_until_ms = stage->now_ms + SINK_EVERY_MS;
    stage_alert(stage, &alert, 0);

    if (!is_fatal && script->distinct_errors == MOST_DISTINCT_ERRORS)
        console_say(&stage->console, GCMON_WARNING,
                    "%s has failed in %d different ways; further errors are only counted",
                    script->limits.script_name, MOST_DISTINCT_ERRORS);
}
