/* Whole files, and where the user's own are. */
#include "cli/files.h"

#include "base/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_read(const char *path, size_t limit_bytes, struct buffer *out,
               struct gcmon_error *error) {
    int problem = buffer_add_file(out, path, limit_bytes);
    if (problem == EFBIG)
        return error_set(error, GCMON_ERROR_USAGE,
                         "%s is over the limit of %zu KiB; check that it is the right file", path,
                         limit_bytes / 1024);
    return problem == 0 || error_set(error, GCMON_ERROR_USAGE, "cannot read %s: %s; check the path",
                                     path, strerror(problem));
}

bool file_write_all(int fd, const void *bytes, size_t size) {
    for (const char *at = bytes, *end = at + size; at < end;) {
        ssize_t written = write(fd, at, (size_t)(end - at));
        if (written >= 0)
            at += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool write_and_rename(const char *draft, const char *path, const struct buffer *text) {
    make_folders_of(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;

    struct stat old;
    bool done = (stat(path, &old) != 0 || fchmod(fd, old.st_mode & 0777) == 0) &&
                file_write_all(fd, text->bytes, text->size) && fsync(fd) == 0 &&
                rename(draft, path) == 0;
    int problem = errno;
    close(fd);
    if (!done)
        unlink(draft);
    errno = problem;
    return done;
}

bool file_replace(const char *path, const struct buffer *text, struct gcmon_error *error) {
    char *linked = realpath(path, NULL); /* A link stays a link. */
    const char *destination = linked ? linked : path;
    struct buffer draft = {0};
    buffer_printf(&draft, "%s.%d.new", destination, (int)getpid());
    buffer_text(&draft);

    bool done =
        draft.failed || text->failed
            ? error_no_memory(error)
            : write_and_rename(draft.bytes, destination, text) ||
                  error_set(error, GCMON_ERROR_SYSTEM, "cannot write %s: %s; choose another place",
                            path, strerror(errno));
    buffer_free(&draft);
    free(linked);
    return done;
}

void file_fill_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            open("/", O_RDONLY); /* An empty root has nothing else. */
}

bool file_add_user_path(struct buffer *out, const char *name) {
    const char *folder = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    if (folder && *folder == '/')
        buffer_printf(out, "%s/gcmon-lua/%s", folder, name);
    else if (home && *home)
        buffer_printf(out, "%s/.config/gcmon-lua/%s", home, name);
    else
        return false;
    return true;
}
