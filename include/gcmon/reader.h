/* Level 1: turns a nettrace stream into callbacks. No I/O, no threads, no Lua. Include <gcmon.h>.
 */
#ifndef GCMON_READER_H
#define GCMON_READER_H

#include "record.h"

/* Any handler may be NULL, which saves its work. For each process `attach` comes first and `detach`
 * last, and `process` is the same pointer in between. Its totals already count what is reported. */
struct gcmon_handlers {
    size_t size;
    void *context;
    void (*attach)(void *context, struct gcmon_process *process);
    /* Something other than its totals has changed: its name, settings, usage or details. */
    void (*update)(void *context, const struct gcmon_process *process);
    void (*gc_start)(void *context, const struct gcmon_process *process,
                     const struct gcmon_start *start);
    void (*gc)(void *context, const struct gcmon_process *process, const struct gcmon_gc *gc);
    /* A pause that belongs to no GC. */
    void (*suspension)(void *context, const struct gcmon_process *process,
                       const struct gcmon_suspension *suspension);
    void (*allocation)(void *context, const struct gcmon_process *process,
                       const struct gcmon_allocation *allocation);
    void (*lost)(void *context, const struct gcmon_process *process, const struct gcmon_gap *gap);
    void (*detach)(void *context, const struct gcmon_process *process, enum gcmon_ending why);
};

struct gcmon_reader;

/* `details` is the set of details to fill in where the stream holds their events. Returns NULL if
 * memory runs out. Handlers run inside the calls below, and must not make any of them. */
GCMON_API struct gcmon_reader *gcmon_reader_new(const struct gcmon_handlers *handlers,
                                                unsigned details);

/* Takes the next piece of the stream, of any size. After a failure, only finish and free. */
GCMON_API bool gcmon_reader_feed(struct gcmon_reader *reader, const void *bytes, size_t size,
                                 struct gcmon_error *error);

/* Reports the GCs that were held back to be put in order. For a live stream: call it once no byte
 * has come for 250 ms. Most GCs are reported without it. */
GCMON_API void gcmon_reader_flush(struct gcmon_reader *reader);

/* Ends the stream: reports the last whole GCs, then detaches each process as GCMON_ENDED,
 * GCMON_TRUNCATED or, after a failed feed, GCMON_FAILED. Fails if no whole header came. */
GCMON_API bool gcmon_reader_finish(struct gcmon_reader *reader, struct gcmon_error *error);

GCMON_API void gcmon_reader_free(struct gcmon_reader *reader);

#endif
