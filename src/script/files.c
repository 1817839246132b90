/* The files that options of type `file` grant. What a script writes goes to a temporary file, which
 * takes the real one's place only when it is whole. */
#include "script/errors.h"
#include "script/state.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

enum { MOST_FILES = 16, MOST_NAME_TRIES = 10000, LARGEST_READ_MB = 64 };

struct granted_file {
    struct granted_file *next;
    bool is_typed; /* Else it is a default: write-only, and never over another file. */
    bool is_closed;
    FILE *stream;
    char path[PATH_MAX];
    char temporary[PATH_MAX + 32]; /* Empty unless `stream` writes to it. */
    char target[PATH_MAX];         /* `path`, with links followed. */
};

static void discard(struct granted_file *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary[0])
        unlink(file->temporary);
    file->stream = NULL;
    file->temporary[0] = '\0';
    file->is_closed = true;
}

static int fail(lua_State *L, struct granted_file *file) {
    const char *reason = strerror(errno);
    discard(file);
    return luaL_error(L,
                      "cannot write %s: %s; any earlier file is as it was, so mend that and run "
                      "again",
                      file->path, reason);
}

static FILE *open_temporary(struct granted_file *file, const struct stat *earlier) {
    if (!earlier || !realpath(file->path, file->target))
        memcpy(file->target, file->path, sizeof file->target);
    uint32_t suffix = 0;
    uv_random(NULL, NULL, &suffix, sizeof suffix, 0, NULL);
    char name[sizeof file->temporary];
    snprintf(name, sizeof name, "%s.%08x.tmp", file->target, suffix);
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  earlier ? earlier->st_mode & 0777 : 0666);
    if (fd < 0)
        return NULL;
    memcpy(file->temporary, name, sizeof name);
    FILE *stream = fdopen(fd, "w");
    if (!stream)
        close(fd);
    return stream;
}

static FILE *open_stream(lua_State *L, struct granted_file *file) {
    struct stat earlier;
    bool exists = file->is_typed && stat(file->path, &earlier) == 0;
    if (stage_switch(script_of(L)->stage, "dry_run"))
        return fopen("/dev/null", "we");
    if (exists && !S_ISREG(earlier.st_mode)) /* A device or a pipe cannot be replaced. */
        return fopen(file->path, "we");
    return open_temporary(file, exists ? &earlier : NULL);
}

/* Returns false, and leaves errno, if the file could not be put in its place. */
static bool commit(struct granted_file *file) {
    FILE *stream = file->stream;
    file->is_closed = true;
    if (!stream)
        return true;
    if (fflush(stream) != 0 || (file->temporary[0] && fsync(fileno(stream)) != 0))
        return false;
    file->stream = NULL;
    if (fclose(stream) != 0)
        return false;
    if (!file->temporary[0])
        return true;

    /* Another run may have taken a default's name since. Then ours stays under its own. */
    int claim = file->is_typed ? -1 : open(file->path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (claim >= 0)
        close(claim);
    if (!file->is_typed && claim < 0)
        snprintf(file->path, sizeof file->path, "%.*s", PATH_MAX - 1, file->temporary);
    else if (rename(file->temporary, file->target) != 0)
        return false;
    file->temporary[0] = '\0';
    return true;
}

static struct granted_file *file_of(lua_State *L) {
    luaL_argexpected(L, lua_istable(L, 1), 1, "file (call it with a colon)");
    return lua_touserdata(L, lua_upvalueindex(1));
}

static int file_write(lua_State *L) {
    struct granted_file *file = file_of(L);
    if (file->is_closed)
        return luaL_error(L, "cannot write %s: it has been closed", file->path);
    if (!file->stream && !(file->stream = open_stream(L, file)))
        return fail(L, file);
    for (int i = 2; i <= lua_gettop(L); i++) {
        size_t size = 0;
        const char *bytes = luaL_checklstring(L, i, &size);
        if (fwrite(bytes, 1, size, file->stream) != size)
            return fail(L, file);
    }
    lua_settop(L, 1);
    return 1;
}

static int file_close(lua_State *L) {
    struct granted_file *file = file_of(L);
    if (!commit(file))
        return fail(L, file);
    lua_pushstring(L, file->path);
    lua_setfield(L, 1, "path");
    return 0;
}

static int file_read(lua_State *L) {
    struct granted_file *file = file_of(L);
    if (!file->is_typed)
        return luaL_error(L, "cannot read %s: only a file that the user names can be read",
                          file->path);
    struct buffer *contents = scratch_of(L);
    int failure = buffer_add_file(contents, file->path, (size_t)LARGEST_READ_MB * 1000 * 1000);
    if (failure == EFBIG)
        return luaL_error(L, "cannot read %s: it has over %d MB", file->path, LARGEST_READ_MB);
    if (failure)
        return luaL_error(L, "cannot read %s: %s", file->path, strerror(failure));
    return push_scratch(L);
}

/* Turns "report.html" into the first of it, "report-2.html" and so on that is free. */
static void choose_new_name(lua_State *L, const char *name, struct granted_file *file) {
    if (!name[0] || strchr(".-", name[0]) || strchr(name, '/'))
        luaL_error(L, "a file option's default must be a plain name, such as \"report.txt\"");
    const char *dot = strrchr(name, '.');
    int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
    struct stat existing;
    snprintf(file->path, sizeof file->path, "%s", name);
    for (int number = 2; number < MOST_NAME_TRIES && lstat(file->path, &existing) == 0; number++)
        snprintf(file->path, sizeof file->path, "%.*s-%d%s", stem, name, number, name + stem);
}

static const char *typed_path(lua_State *L, lua_Integer number) {
    const char *const *arguments = script_of(L)->arguments;
    for (lua_Integer i = 0; arguments && arguments[i]; i++) {
        if (i + 1 == number && strchr(arguments[i], '='))
            return strchr(arguments[i], '=') + 1;
    }
    luaL_error(L, "a script gets only the files that its options name");
    return "";
}

/* A report must not fail after an hour of watching for what could be told at the start. */
static void check_place(lua_State *L, const struct granted_file *file) {
    char copy[PATH_MAX];
    memcpy(copy, file->path, sizeof copy);
    struct stat existing;
    if (stat(file->path, &existing) == 0) {
        if (S_ISDIR(existing.st_mode))
            luaL_error(L, "%s is a folder; give the name of a file", file->path);
    } else if (!stage_switch(script_of(L)->stage, "dry_run") && access(dirname(copy), W_OK) != 0) {
        luaL_error(L, "cannot create %s: %s; give a path in a folder that you may write to",
                   file->path, strerror(errno));
    }
}

/* grant_file(the number of the argument that names it, or a default name) */
int native_grant_file(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"write", file_write}, {"close", file_close}, {"read", file_read}, {NULL, NULL}};
    struct script *script = script_of(L);
    size_t count = 0;
    for (const struct granted_file *other = script->files; other; other = other->next)
        count++;
    struct granted_file *file = count < MOST_FILES ? calloc(1, sizeof *file) : NULL;
    if (!file)
        return luaL_error(L, "a script may have at most %d files", MOST_FILES);
    file->next = script->files;
    script->files = file;

    file->is_typed = lua_isinteger(L, 1);
    if (file->is_typed)
        snprintf(file->path, sizeof file->path, "%s", typed_path(L, lua_tointeger(L, 1)));
    else
        choose_new_name(L, luaL_checkstring(L, 1), file);
    check_place(L, file);

    lua_createtable(L, 0, 4);
    lua_pushlightuserdata(L, file);
    luaL_setfuncs(L, methods, 1);
    lua_pushstring(L, file->path);
    lua_setfield(L, -2, "path");
    return 1;
}

void files_commit(lua_State *L) {
    for (struct granted_file *file = script_of(L)->files; file; file = file->next) {
        if (!commit(file))
            fail(L, file);
    }
}

void files_free(struct script *script) {
    while (script->files) {
        struct granted_file *next = script->files->next;
        discard(script->files);
        free(script->files);
        script->files = next;
    }
}
