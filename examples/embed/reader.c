/* Prints each GC of the trace on standard input:  ./reader < app.nettrace */
#include <gcmon.h>
#include <inttypes.h>
#include <stdio.h>

static void on_gc(void *context, const struct gcmon_process *process, const struct gcmon_gc *gc) {
    fprintf(context, "GC %" PRId64 ": gen %" PRId64 ", %s, %.3f ms (%.3f ms so far)\n", gc->index,
            gc->gen, gcmon_type_name(gc->type), gc->pause_ms, process->totals.pause_ms);
}

int main(void) {
    struct gcmon_handlers handlers = {.size = sizeof handlers, .context = stdout, .gc = on_gc};
    struct gcmon_reader *reader = gcmon_reader_new(&handlers, 0);
    if (!reader)
        return 1;

    struct gcmon_error error;
    char bytes[65536];
    bool is_good = true;
    for (size_t size = 0; is_good && (size = fread(bytes, 1, sizeof bytes, stdin)) > 0;)
        is_good = gcmon_reader_feed(reader, bytes, size, &error);
    is_good = is_good && gcmon_reader_finish(reader, &error);

    if (!is_good)
        fprintf(stderr, "%s\n", error.message);
    gcmon_reader_free(reader);
    return is_good ? 0 : 1;
}
