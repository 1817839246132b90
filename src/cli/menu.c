/* A full-screen list to tick items in. */
#include "cli/menu.h"

#include "base/text.h"
#include "cli/files.h"
#include "cli/terminal.h"

#include <poll.h>
#include <unistd.h>

enum {
    FRAME_LINES = 5, /* Those that hold no item. */
    REPAINT_MS = 300 /* Covers a resize, and the return from Ctrl-Z. */
};

struct menu {
    const char *title;
    struct menu_item *items;
    size_t count, ticked_count, cursor, top, page;
    enum { CHOOSING, ACCEPTED, CANCELLED } outcome;
};

static void toggle(struct menu *menu) {
    size_t place = menu->items[menu->cursor].place;
    for (size_t i = 0; place && i < menu->count; i++)
        menu->items[i].place -= menu->items[i].place > place;
    menu->ticked_count = place ? menu->ticked_count - 1 : menu->ticked_count + 1;
    menu->items[menu->cursor].place = place ? 0 : menu->ticked_count;
}

static bool is_either(const char *key, const char *one, const char *other) {
    return strcmp(key, one) == 0 || strcmp(key, other) == 0;
}

static void on_key(void *context, const char *key) {
    struct menu *menu = context;
    size_t last = menu->count - 1, at = menu->cursor;
    if (menu->outcome != CHOOSING)
        return;
    if (is_either(key, "up", "k"))
        menu->cursor = at > 0 ? at - 1 : last;
    else if (is_either(key, "down", "j"))
        menu->cursor = at < last ? at + 1 : 0;
    else if (strcmp(key, "page_up") == 0)
        menu->cursor = at > menu->page ? at - menu->page : 0;
    else if (strcmp(key, "page_down") == 0)
        menu->cursor = at + menu->page < last ? at + menu->page : last;
    else if (is_either(key, "home", "end"))
        menu->cursor = key[0] == 'h' ? 0 : last;
    else if (is_either(key, " ", "x"))
        toggle(menu);
    else if (is_either(key, "escape", "q"))
        menu->outcome = CANCELLED;
    else if (strcmp(key, "enter") == 0 && menu->ticked_count > 0)
        menu->outcome = ACCEPTED;
}

/* Ends the line in `text`, cut to the screen's width. */
static void add_line(struct buffer *out, const char *style, struct buffer *text, int columns) {
    struct buffer safe = {0};
    text_add_printable(&safe, text->bytes, text->size);
    while (safe.size > 0 && text_width(safe.bytes, safe.size) >= (size_t)columns)
        while (safe.size > 0 && (safe.bytes[--safe.size] & 0xC0) == 0x80)
            continue;
    buffer_printf(out, "%s%s\033[0m\033[K", style, buffer_text(&safe));
    buffer_free(&safe);
    text->size = 0;
}

/* The header to come. Where that is too wide, its end, which is where a tick shows. */
static void add_ticked_names(struct buffer *line, const struct menu *menu, int columns) {
    size_t first = 1;
    do {
        line->size = 0;
        buffer_add_text(line, !menu->ticked_count ? "Tick at least one."
                              : first > 1         ? "..."
                                                  : "index");
        for (size_t place = first; place <= menu->ticked_count; place++)
            for (size_t i = 0; i < menu->count; i++)
                if (menu->items[i].place == place)
                    buffer_printf(line, " | %s", menu->items[i].name);
    } while (line->size >= (size_t)columns && ++first <= menu->ticked_count);
}

static void scroll_to_cursor(struct menu *menu, int rows) {
    menu->page = rows > FRAME_LINES ? (size_t)(rows - FRAME_LINES) : 1;
    menu->page = menu->page < menu->count ? menu->page : menu->count;
    if (menu->top + menu->page > menu->count)
        menu->top = menu->count - menu->page;
    if (menu->cursor < menu->top)
        menu->top = menu->cursor;
    if (menu->cursor >= menu->top + menu->page)
        menu->top = menu->cursor + 1 - menu->page;
}

static void paint(struct menu *menu) {
    int columns = 0, rows = 0;
    if (!terminal_size(&columns, &rows))
        columns = 80, rows = 24;
    scroll_to_cursor(menu, rows);

    struct buffer out = {0}, line = {0};
    buffer_printf(&line, "%s (%zu of %zu)", menu->title, menu->cursor + 1, menu->count);
    add_line(&out, "\033[H\033[1m", &line, columns);
    buffer_add_text(&line, "Up and Down move, Space ticks, Enter goes on, Esc cancels");
    add_line(&out, "\n", &line, columns);
    buffer_add_text(&out, "\n\033[K");

    for (size_t i = menu->top; i < menu->top + menu->page; i++) {
        const struct menu_item *item = &menu->items[i];
        /* A precision of 0 prints nothing for place 0. */
        buffer_printf(&line, "%c [%2.0zu] %-23s %s", i == menu->cursor ? '>' : ' ', item->place,
                      item->name, item->help);
        add_line(&out, i == menu->cursor ? "\n\033[7m" : "\n", &line, columns);
    }
    add_ticked_names(&line, menu, columns);
    add_line(&out, "\n\033[K\n", &line, columns);
    buffer_add_text(&out, "\033[J");

    file_write_all(STDOUT_FILENO, out.bytes, out.size);
    buffer_free(&out);
    buffer_free(&line);
}

bool menu_run(const char *title, struct menu_item *items, size_t count) {
    struct menu menu = {.title = title, .items = items, .count = count};
    for (size_t i = 0; i < count; i++)
        menu.ticked_count += items[i].place > 0;

    terminal_want_keys(true);
    terminal_want_full_screen(true);
    while (menu.outcome == CHOOSING) {
        bool is_ours = terminal_take();
        if (is_ours)
            paint(&menu);
        struct pollfd keys = {.fd = is_ours ? STDIN_FILENO : -1, .events = POLLIN};
        if (poll(&keys, 1, REPAINT_MS) > 0 && !terminal_read_keys(on_key, &menu))
            menu.outcome = CANCELLED;
    }
    terminal_want_full_screen(false);
    terminal_want_keys(false);
    return menu.outcome == ACCEPTED;
}
