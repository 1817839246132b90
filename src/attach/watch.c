/* What the parts of one watcher share. */
#include "attach/watch.h"

#include <stdarg.h>
#include <stdio.h>

void watch_say(struct watch *watch, enum gcmon_level level, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (watch->listener.message)
        watch->listener.message(watch->listener.events.context, level, text);
}
