/* The terminal's modes, size and keys. Any thread may call these. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

/* Whether `fd` is a terminal, and this process is not a background job on it. */
bool terminal_is_ours(int fd);

/* Whether `fd` is a terminal that understands escape sequences. */
bool terminal_takes_escapes(int fd);

/* The size of standard output. False if it has none. */
bool terminal_size(int *columns, int *rows);

/* Ask for keys as they are typed, without echo; and for the full screen on standard output. A
 * background job gets neither until terminal_take finds it in the foreground. */
void terminal_want_keys(bool on);
void terminal_want_full_screen(bool on);
bool terminal_is_full_screen(void);

/* Puts the wanted modes into effect. Returns whether the terminal is ours to read. */
bool terminal_take(void);

/* While on, the terminal is as it was found, whatever is wanted. It never waits for long. */
void terminal_release(bool on);

enum { KEY_NAME_SIZE = 16 };

/* Reads what has been typed, and calls `pressed` with each character or name of a key. Returns
 * false if there will be no more. */
bool terminal_read_keys(void (*pressed)(void *context, const char *key), void *context);

/* Asks on standard error, and reads one line, trimmed. False at the end of input. */
bool terminal_ask(const char *question, char *answer, size_t size);

#endif
