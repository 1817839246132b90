/* Unix sockets: connecting, listening and sending. */
#include "attach/linux/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool set_address(struct sockaddr_un *address, const char *path) {
    address->sun_family = AF_UNIX;
    return (size_t)snprintf(address->sun_path, sizeof address->sun_path, "%s", path) <
           sizeof address->sun_path;
}

static int connect_to(const struct sockaddr_un *address) {
    int connection = new_socket();
    if (connection < 0)
        return -errno;
    if (connect(connection, (const struct sockaddr *)address, sizeof *address) == 0)
        return connection;
    int problem = errno;
    close(connection);
    return -problem;
}

int platform_connect(const char *path) {
    struct sockaddr_un address;
    if (set_address(&address, path))
        return connect_to(&address);

    /* An open handle gives a long path a short name. */
    int handle = open(path, O_PATH | O_CLOEXEC);
    if (handle < 0)
        return -errno;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", handle);
    int connection = connect_to(&address);
    close(handle);
    return connection;
}

int platform_accept(int port) {
    int connection = accept4(port, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    return connection < 0 ? -errno : connection;
}

static struct ucred peer_of(int socket) {
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t size = sizeof peer;
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer;
}

int platform_peer_pid(int socket) {
    return peer_of(socket).pid;
}

bool platform_peer_is_kin(int socket, int ancestor) {
    struct ucred peer = peer_of(socket);
    if (peer.uid == geteuid())
        return true;
    struct buffer status = {0};
    int pid = peer.pid;
    while (pid > 0 && pid != ancestor)
        pid = (int)proc_number(proc_read(&status, "/proc/%d/status", pid), "PPid:");
    buffer_free(&status);
    return pid == ancestor;
}

int platform_send(int socket, const void *bytes, size_t size) {
    ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
    return sent < 0 ? -errno : (size_t)sent < size ? -EMSGSIZE : 0;
}

bool platform_can_read(int socket) {
    struct pollfd wanted = {.fd = socket, .events = POLLIN};
    return poll(&wanted, 1, 0) > 0;
}

void platform_close(int descriptor) {
    close(descriptor);
}

static int cannot_listen(struct gcmon_error *error, const char *path, const char *why) {
    int code = errno ? -errno : -EINVAL;
    error_set(error, GCMON_ERROR_ATTACH, "cannot listen on %s: %s; choose another path", path, why);
    return code;
}

/* Returns what is in the way, or NULL. */
static const char *remove_stale_socket(const char *path) {
    struct stat file;
    if (lstat(path, &file) != 0)
        return NULL;
    if (!S_ISSOCK(file.st_mode))
        return "a file of that name exists, and it is no socket";
    int connection = platform_connect(path);
    if (connection >= 0)
        close(connection);
    if (connection >= 0 || connection == -EAGAIN)
        return "another program listens there";
    if (connection != -ECONNREFUSED)
        return strerror(-connection);
    return unlink(path) == 0 ? NULL : strerror(errno);
}

int platform_listen(const char *path, struct port_file *made, struct gcmon_error *error) {
    struct sockaddr_un address;
    if (!*path || !set_address(&address, path))
        return cannot_listen(error, path, "a socket's path takes 1 to 107 bytes");
    const char *obstacle = remove_stale_socket(path);
    if (obstacle)
        return cannot_listen(error, path, obstacle);

    /* The file takes the socket's mode, so it is never open to others, whatever the umask. */
    struct stat file;
    int port = new_socket();
    if (port >= 0 && fchmod(port, S_IRUSR | S_IWUSR) == 0 &&
        bind(port, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(port, SOMAXCONN) == 0 && lstat(path, &file) == 0) {
        *made = (struct port_file){file.st_dev, file.st_ino};
        return port;
    }
    int code = cannot_listen(error, path, strerror(errno));
    if (port >= 0)
        close(port);
    return code;
}

void platform_remove_port(const char *path, struct port_file made) {
    struct stat file;
    if (lstat(path, &file) == 0 && file.st_dev == made.device && file.st_ino == made.inode)
        unlink(path);
}

int platform_share_port(int port, struct gcmon_error *error) {
    int listens = 0;
    socklen_t size = sizeof listens;
    if (getsockopt(port, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) != 0 || !listens) {
        error_set(error, GCMON_ERROR_USAGE,
                  "descriptor %d is no listening socket; bind it and call listen first", port);
        return -EINVAL;
    }
    int duplicate = fcntl(port, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (duplicate < 0) {
        error_set(error, GCMON_ERROR_SYSTEM, "cannot duplicate descriptor %d: %s; raise ulimit -n",
                  port, strerror(errno));
        return -EMFILE;
    }
    return duplicate;
}
