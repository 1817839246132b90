/* What a host shows. */
#include "output/console.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_MESSAGE = 4096, MOST_HELD_BYTES = 1024 * 1024 };

static void send_data(struct console *console, bool is_csv_header) {
    struct gcmon_output output = {.bytes = console->data.bytes,
                                  .size = console->data.size,
                                  .process = console->focus,
                                  .is_csv_header = is_csv_header};
    if (console->data.failed) {
        buffer_free(&console->data);
        output.size = 0;
        console->is_closed = true;
        console_say(console, GCMON_PROBLEM, "out of memory; raise this program's memory limit");
    }
    if (console->is_holding && console->held.size < MOST_HELD_BYTES)
        buffer_add(&console->held, output.bytes, output.size);
    else if (console->is_holding)
        console->unheld_bytes += output.size;
    else if (output.size > 0 && !console->is_closed && console->callbacks.output)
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

void console_set_screen_owner(struct console *console, const void *owner) {
    if (!owner == !console->screen_owner || console->columns == 0)
        return;
    console_flush(console);
    console->screen_owner = owner;
    console->is_holding = false;
    if (console->callbacks.full_screen)
        console->callbacks.full_screen(console->callbacks.context, owner != NULL);

    buffer_add(&console->data, console->held.bytes, console->held.size);
    buffer_free(&console->held);
    if (console->unheld_bytes > 0)
        console_say(console, GCMON_WARNING,
                    "%zu more bytes that scripts printed behind the full screen were dropped; run "
                    "them on their own",
                    console->unheld_bytes);
    console->unheld_bytes = 0;
}

void add_process_label(struct buffer *out, const struct gcmon_process *process) {
    if (process->name)
        buffer_printf(out, "%s (pid %" PRId64 ")", process->name, process->pid);
    else
        buffer_printf(out, "process %" PRId64, process->pid);
}
