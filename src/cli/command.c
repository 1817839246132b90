/* `-- COMMAND`, as the monitor sees it: a diagnostic port, and the link to the guardian. */
#include "cli/command.h"

#include "cli/files.h"
#include "cli/guardian.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER_PATTERN "/gcmon-lua-XXXXXX"
#define PORT_NAME "/port"

enum { PATH_SIZE = sizeof(((struct sockaddr_un *)0)->sun_path) };

/* The path must fit a socket's address, mean the same from any working directory, and hold neither
 * of the separators of DOTNET_DiagnosticPorts. */
static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    bool suits = folder && *folder == '/' && !strpbrk(folder, ",;") &&
                 strlen(folder) + sizeof(FOLDER_PATTERN PORT_NAME) <= PATH_SIZE;
    return suits ? folder : "/tmp";
}

/* Under root, COMMAND may become another user, whose runtime would wait for ever at a closed port.
 * The host watches nobody else who connects there. */
static bool admit_other_users(const struct command *command, const char *folder) {
    return geteuid() != 0 ||
           (chmod(command->address.sun_path, 0666) == 0 && chmod(folder, 0711) == 0);
}

static bool open_port(struct command *command, const char *folder) {
    struct sockaddr_un *address = &command->address;
    address->sun_family = AF_UNIX;
    stpcpy(stpcpy(address->sun_path, folder), PORT_NAME);
    command->port = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return command->port >= 0 &&
           bind(command->port, (struct sockaddr *)address, sizeof *address) == 0 &&
           listen(command->port, SOMAXCONN) == 0 && admit_other_users(command, folder);
}

static bool fork_guardian(struct command *command, char *const *words, const char *folder) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    command->link = ends[0];
    command->guardian = fork();
    if (command->guardian == 0) {
        close(ends[0]);
        guardian_run(
            (struct guardian){words, folder, command->address.sun_path, command->port, ends[1]});
    }
    close(ends[1]);
    return command->guardian > 0;
}

bool command_prepare(struct command *command, char *const *words, struct gcmon_error *error) {
    *command = (struct command){.name = words[0]};
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%s" FOLDER_PATTERN, temporary_folder());
    bool has_folder = mkdtemp(folder);
    if (has_folder && open_port(command, folder) && fork_guardian(command, words, folder))
        return true;

    error_set(error, GCMON_ERROR_SYSTEM,
              "cannot make a diagnostic port in %s: %s; set TMPDIR to a folder that can be written",
              temporary_folder(), strerror(errno));
    if (has_folder) {
        unlink(command->address.sun_path);
        rmdir(folder);
    }
    return false;
}

struct gcmon_target command_target(const struct command *command, const char *name) {
    return (struct gcmon_target){
        .size = sizeof(struct gcmon_target),
        .kind = GCMON_TARGET_LISTEN,
        .pid = command->guardian,
        .name = name,
        .path = command->address.sun_path,
        .descriptor = command->port,
    };
}

int command_start(const struct command *command, pid_t *pid) {
    struct guardian_start start;
    if (!file_write_all(command->link, "!", 1) ||
        recv(command->link, &start, sizeof start, MSG_WAITALL) != sizeof start)
        return ECHILD;
    *pid = start.problem ? 0 : start.pid;
    return start.problem;
}

int command_read_wait_status(const struct command *command) {
    int status = 0;
    if (recv(command->link, &status, sizeof status, MSG_WAITALL) != sizeof status)
        waitpid(command->guardian, &status, 0);
    return status;
}

void command_hand_over(const struct command *command) {
    shutdown(command->link, SHUT_WR);
}
