/* The terminal's modes, size and keys. */
#include "cli/terminal.h"

#include "base/error.h"
#include "cli/files.h"
#include "cli/say.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { ESCAPE = 0x1B, WRITE_PATIENCE_MS = 500 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct termios modes_found;
static bool wants_keys, has_keys, wants_full_screen, is_released;
static atomic_bool has_full_screen;

bool terminal_is_ours(int fd) {
    pid_t foreground = tcgetpgrp(fd); /* It fails for a terminal that does not control us. */
    return isatty(fd) && (foreground < 0 || foreground == getpgrp());
}

bool terminal_takes_escapes(int fd) {
    const char *kind = getenv("TERM");
    return isatty(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

bool terminal_size(int *columns, int *rows) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    *columns = size.ws_col;
    *rows = size.ws_row;
    return *columns > 0 && *rows > 0;
}

static void switch_keys(bool on) {
    if (on == has_keys)
        return;
    if (on && tcgetattr(STDIN_FILENO, &modes_found) != 0)
        return;

    struct termios modes = modes_found;
    if (on) {
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 1;
        modes.c_cc[VTIME] = 0;
    }
    if (terminal_is_ours(STDIN_FILENO))
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    has_keys = on;
}

static void switch_full_screen(bool on) {
    /* A terminal that Ctrl-S has stopped must not hold up the way out. */
    struct pollfd screen = {.fd = STDOUT_FILENO, .events = POLLOUT};
    if (on == has_full_screen || poll(&screen, 1, WRITE_PATIENCE_MS) == 0)
        return;

    const char *escapes = on ? "\033[?1049h\033[?25l\033[H" : "\033[0m\033[?25h\033[?1049l";
    file_write_all(STDOUT_FILENO, escapes, strlen(escapes));
    has_full_screen = on;
}

bool terminal_take(void) {
    pthread_mutex_lock(&lock);
    bool is_ours = !is_released && terminal_is_ours(STDIN_FILENO);
    switch_keys(wants_keys && is_ours);
    switch_full_screen(wants_full_screen && !is_released && terminal_is_ours(STDOUT_FILENO));
    pthread_mutex_unlock(&lock);
    return is_ours;
}

static void change(bool *mode, bool on) {
    pthread_mutex_lock(&lock);
    *mode = on;
    pthread_mutex_unlock(&lock);
    terminal_take();
}

void terminal_want_keys(bool on) {
    change(&wants_keys, on);
}

void terminal_want_full_screen(bool on) {
    change(&wants_full_screen, on && terminal_takes_escapes(STDOUT_FILENO));
}

void terminal_release(bool on) {
    change(&is_released, on);
}

bool terminal_is_full_screen(void) {
    return has_full_screen;
}

/* Terminals send either "ESC [" or "ESC O" before the same endings. */
static const struct {
    const char *bytes, *name;
} named_keys[] = {
    {"\n", "enter"},          {"\r", "enter"},    {"\t", "tab"},         {"\177", "backspace"},
    {"\b", "backspace"},      {"\033", "escape"}, {"\033[A", "up"},      {"\033[B", "down"},
    {"\033[C", "right"},      {"\033[D", "left"}, {"\033[H", "home"},    {"\033[F", "end"},
    {"\033[1~", "home"},      {"\033[4~", "end"}, {"\033[3~", "delete"}, {"\033[5~", "page_up"},
    {"\033[6~", "page_down"},
};

/* The bytes of the key at the start of `typed`, which ends with a zero byte. */
static size_t key_size(const char *typed) {
    size_t size = 1;
    if (typed[0] == ESCAPE && (typed[1] == '[' || typed[1] == 'O')) {
        size = 2 + strspn(typed + 2, "0123456789;");
        return size + (typed[size] != '\0');
    }
    while ((typed[size] & 0xC0) == 0x80)
        size++;
    return size;
}

/* NULL for an escape sequence that has no name. */
static const char *key_name(char *bytes) {
    if (bytes[0] == ESCAPE && bytes[1] == 'O')
        bytes[1] = '[';
    for (size_t i = 0; i < COUNT_OF(named_keys); i++)
        if (strcmp(bytes, named_keys[i].bytes) == 0)
            return named_keys[i].name;
    return bytes[0] == ESCAPE || bytes[0] == '\0' ? NULL : bytes;
}

bool terminal_read_keys(void (*pressed)(void *context, const char *key), void *context) {
    char typed[256] = {0};
    ssize_t size = read(STDIN_FILENO, typed, sizeof typed - 1);
    for (const char *at = typed; at < typed + size; at += key_size(at)) {
        char bytes[KEY_NAME_SIZE];
        snprintf(bytes, sizeof bytes, "%.*s", (int)key_size(at), at);
        const char *name = key_name(bytes);
        if (name)
            pressed(context, name);
    }
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

bool terminal_ask(const char *question, char *answer, size_t size) {
    say_plainly(question);
    size_t used = 0;
    for (char character = 0; character != '\n';) {
        if (read(STDIN_FILENO, &character, 1) != 1) {
            say_plainly("\n");
            return false;
        }
        if (used + 1 < size && (used > 0 || !isspace((unsigned char)character)))
            answer[used++] = character;
    }
    while (used > 0 && isspace((unsigned char)answer[used - 1]))
        used--;
    answer[used] = '\0';
    return true;
}
