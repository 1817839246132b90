/* `-- COMMAND`, as the monitor sees it: a diagnostic port, and the link to the guardian. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "gcmon.h"

#include <sys/types.h>
#include <sys/un.h>

struct command {
    const char *name;
    struct sockaddr_un address;
    int port, link;
    pid_t guardian;
};

/* Makes the port and forks the guardian, so call it before there are threads or signal handlers.
 * Nothing is started yet. The end of the process cleans up. */
bool command_prepare(struct command *command, char *const *words, struct gcmon_error *error);

/* The target through which its runtimes, or those called `name`, are watched. */
struct gcmon_target command_target(const struct command *command, const char *name);

/* Returns 0, or an errno. Each change of COMMAND's state can then be read from `link`. */
int command_start(const struct command *command, pid_t *pid);

/* Reads one change from `link`. If the guardian was killed, it reads as COMMAND's death by that. */
int command_read_wait_status(const struct command *command);

/* The guardian answers at the port from now on. */
void command_hand_over(const struct command *command);

#endif
