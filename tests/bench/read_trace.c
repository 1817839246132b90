/* Counts the GCs in a trace through the public C reader alone: the floor under every other timing.
 * Usage: read-trace FILE [DETAILS], where DETAILS is a set of bits such as 0x7f. */
#include <gcmon.h>

#include <stdio.h>
#include <stdlib.h>

static void count_gc(void *context, const struct gcmon_process *process,
                     const struct gcmon_gc *gc) {
    (void)process, (void)gc;
    ++*(long *)context;
}

static bool read_all(FILE *file, struct gcmon_reader *reader, struct gcmon_error *error) {
    static char piece[512 * 1024];
    for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        if (!gcmon_reader_feed(reader, piece, size, error))
            return false;
    return gcmon_reader_finish(reader, error);
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 || argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fputs("usage: read-trace FILE [DETAILS], with a file that can be read\n", stderr);
        return 2;
    }
    long count = 0;
    struct gcmon_handlers handlers = {.size = sizeof handlers, .context = &count, .gc = count_gc};
    unsigned details = argc == 3 ? (unsigned)strtoul(argv[2], NULL, 0) : 0;
    struct gcmon_reader *reader = gcmon_reader_new(&handlers, details);
    struct gcmon_error error = {.message = "out of memory"};
    bool read = reader && read_all(file, reader, &error);
    gcmon_reader_free(reader);
    fclose(file);

    if (read)
        printf("%ld\n", count);
    else
        fprintf(stderr, "%s: %s\n", argv[1], error.message);
    return !read;
}
