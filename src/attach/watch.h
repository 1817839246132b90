/* What the parts of one watcher share. */
#ifndef ATTACH_WATCH_H
#define ATTACH_WATCH_H

#include "attach/connection.h"
#include "attach/platform.h"
#include "attach/watcher.h"

struct watch {
    struct watch_options options;
    struct watch_listener listener;
    int64_t last_id;
    bool paused, stopping;
    size_t open_recordings;
    /* Has the watcher look, soon, at whether it is paused or finished. */
    void (*changed)(struct watch *watch);
    /* Whether a subject already feeds a reader from this process. */
    bool (*is_taken)(struct watch *watch, struct process_key key);
    struct io io;
};

PRINTF_LIKE(3) void watch_say(struct watch *watch, enum gcmon_level level, const char *format, ...);

#endif
