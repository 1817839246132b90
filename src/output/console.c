/* What a host shows. */
#include "output/console.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_MESSAGE = 4096 };

static void send_data(struct console *console, bool is_csv_header) {
    struct gcmon_output output = {.bytes = console->data.bytes,
                                  .size = console->data.size,
                                  .process = console->focus,
                                  .is_csv_header = is_csv_header};
    if (console->data.failed) {
        buffer_free(&console->data);
        console->is_closed = true;
        console_say(console, GCMON_PROBLEM, "out of memory; raise this program's memory limit");
    }
    if (output.size > 0 && !console->is_closed && console->callbacks.output)
        console->is_closed = !console->callbacks.output(console->callbacks.context, &output);
    console->total_bytes += output.size;
    console->data.size = 0;
}

void console_flush(struct console *console) {
    send_data(console, false);
}

void console_flush_csv_header(struct console *console) {
    send_data(console, true);
}

void console_say(struct console *console, enum gcmon_level level, const char *format, ...) {
    char text[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    struct buffer printable = {0};
    text_add_printable_lines(&printable, text);
    console_flush(console);
    if (console->callbacks.message)
        console->callbacks.message(console->callbacks.context, level, buffer_text(&printable));
    buffer_free(&printable);
}

void console_set_full_screen(struct console *console, bool on) {
    if (on == console->is_full_screen || console->columns == 0)
        return;
    console_flush(console);
    console->is_full_screen = on;
    if (console->callbacks.full_screen)
        console->callbacks.full_screen(console->callbacks.context, on);
}

void add_process_label(struct buffer *out, const struct gcmon_process *process) {
    if (process->name)
        buffer_printf(out, "%s (pid %" PRId64 ")", process->name, process->pid);
    else
        buffer_printf(out, "process %" PRId64, process->pid);
}
