/* Starts a shell command, free of this program's signal settings. */
#ifndef CLI_SPAWN_H
#define CLI_SPAWN_H

#include "base/buffer.h"

#include <sys/types.h>

/* Starts it as the leader of a process group, reading `input` and writing to our standard error.
 * `variables` adds to its environment: "NAME=value" texts, each ended by its zero byte. Returns 0
 * or an errno. */
int spawn_shell(const char *command, const struct buffer *variables, int input, pid_t *pid);

/* An exit status, or 128 plus the signal. */
int spawn_shell_status(int wait_status);

#endif
