/* The recorded traces, for tests that run from the project's root. */
#ifndef TESTS_FIXTURES_H
#define TESTS_FIXTURES_H

#include "reading.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define TRACE(name) "tests/fixtures/traces/" name ".nettrace"
#define TEST(name) static void name(void **state __attribute__((unused)))

static inline struct buffer load(const char *path) {
    struct buffer bytes = {0};
    char piece[4096];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        buffer_add(&bytes, piece, size);
    fclose(file);
    return bytes;
}

static inline void for_each_file(const char *pattern,
                                 void (*test)(const char *path, struct buffer bytes)) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct buffer bytes = load(found.gl_pathv[i]);
        test(found.gl_pathv[i], bytes);
        buffer_free(&bytes);
    }
    globfree(&found);
}

#endif
