/* The Lua modules, the recipes and the recording that are built into the library. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
    const char *path; /* From the project's root, such as "scripts/default.lua". */
    const char *bytes;
    size_t size;
};

/* In order of path, ending with a NULL path. tools/embed.lua writes it. */
extern const struct embedded_file embedded_files[];

/* NULL if there is none. */
const struct embedded_file *embedded_find(const char *path);

#endif
