/* Starts a shell command, free of this program's signal settings. */
#include "cli/spawn.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_name_of(char *const *list, size_t count, const char *variable) {
    size_t size = strcspn(variable, "=") + 1;
    for (size_t i = 0; i < count; i++)
        if (strncmp(list[i], variable, size) == 0)
            return true;
    return false;
}

/* Free the list alone: it points into `variables` and our own environment. */
static char **environment_with(const struct buffer *variables) {
    size_t room = 1;
    for (size_t i = 0; i < variables->size; i++)
        room += variables->bytes[i] == '\0';
    for (char **inherited = environ; *inherited; inherited++)
        room++;
    char **list = variables->failed ? NULL : calloc(room, sizeof *list);
    if (!list)
        return NULL;

    size_t count = 0;
    for (size_t at = 0; at < variables->size; at += strlen(variables->bytes + at) + 1)
        list[count++] = variables->bytes + at;
    size_t own_count = count;
    for (char **inherited = environ; *inherited; inherited++)
        if (!has_name_of(list, own_count, *inherited))
            list[count++] = *inherited;
    return list;
}

int spawn_shell(const char *command, const struct buffer *variables, int input, pid_t *pid) {
    /* SIGTTOU stays ignored, so that it can print although it is not in the foreground. */
    sigset_t none, defaults;
    sigemptyset(&none);
    sigemptyset(&defaults);
    sigaddset(&defaults, SIGPIPE);
    sigaddset(&defaults, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    char *words[] = {"/bin/sh", "-c", (char *)command, NULL};
    char **environment = environment_with(variables);
    int problem = ENOMEM;
    if (environment && posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO) == 0)
        problem = posix_spawn(pid, words[0], &actions, &attributes, words, environment);

    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

int spawn_shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
