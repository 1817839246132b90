/* One process of a stream: what is known of it, and where its events go. */
#ifndef GC_WATCHED_H
#define GC_WATCHED_H

#include "gc/methods.h"
#include "gc/reader.h"
#include "gc/timeline.h"

/* A text that came from outside the stream is kept. */
struct known_text {
    struct buffer text;
    bool from_outside;
};

struct watched {
    struct gcmon_process process;
    bool attached, show_args;
    struct known_text name, command_line, runtime_version;
    struct methods methods;
    struct timeline timeline;
};

/* NULL if memory runs out. Both arguments must outlast it. */
struct watched *watched_new(const struct gcmon_handlers *handlers,
                            const struct reader_options *options);
void watched_free(struct watched *watched);

void watched_identify(struct watched *watched, const struct identity *identity);
void watched_observe(struct watched *watched, const struct gcmon_settings *settings);

/* Takes an event from METHOD_LOADED on. Their order does not matter. */
void watched_learn(struct watched *watched, const struct event *event);

/* Calls `update`, if it is attached. */
void watched_tell_update(const struct watched *watched);

#endif
