/* Where data goes: standard output, one file, or a file for each process. */
#include "cli/output.h"

#include "base/folders.h"
#include "base/text.h"
#include "cli/files.h"
#include "cli/say.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_at(const struct stat *file, const char *path) {
    struct stat other;
    return path &&
           (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &other) : stat(path, &other)) == 0 &&
           other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool is_input(const struct options *options, const struct stat *file) {
    bool found = is_at(file, options->values[OPTION_CONFIG]);
    for (size_t i = 0; i < options->target_count; i++)
        found = found || is_at(file, options->targets[i].path);
    for (size_t i = 0; i < options->script_count; i++) {
        const char *name = options->scripts[i].name; /* A bare word is a recipe's name. */
        found = found || (strpbrk(name, "./") && is_at(file, name));
    }
    return found;
}

static bool check_unused(const struct output *output, const char *path, struct gcmon_error *error) {
    const char *recording = output->options->values[OPTION_RECORD];
    struct stat file;
    bool exists = stat(path, &file) == 0 && S_ISREG(file.st_mode);
    if (exists && is_input(output->options, &file))
        return error_set(error, GCMON_ERROR_USAGE,
                         "will not write to %s, which this run reads; choose another name", path);
    if (recording &&
        (strcmp(recording, output->pattern) == 0 || (exists && is_at(&file, recording))))
        return error_set(error, GCMON_ERROR_USAGE,
                         "will not write to %s, which --record writes; choose another name", path);
    return true;
}

/* A reader that went away ends the writing, but is no error. */
static bool cannot_write(const char *path, struct gcmon_error *error) {
    enum gcmon_error_kind kind = errno == EPIPE ? GCMON_ERROR_NONE : GCMON_ERROR_SYSTEM;
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return error_set(error, kind, "cannot write %s: %s; %s", path, strerror(errno),
                     is_full ? "make room, or write elsewhere" : "choose another place");
}

/* A long run that prints only at its end should not find this out then. */
static bool check_writable(const char *pattern, struct gcmon_error *error) {
    struct stat file;
    if (stat(pattern, &file) == 0) {
        errno = EISDIR;
        return (!S_ISDIR(file.st_mode) && access(pattern, W_OK) == 0) ||
               cannot_write(pattern, error);
    }

    struct buffer folder = {0};
    buffer_printf(&folder, "%.*s.", (int)fixed_folder_size(pattern), pattern);
    bool writable = access(buffer_text(&folder), W_OK) == 0 || cannot_write(pattern, error);
    buffer_free(&folder);
    return writable;
}

bool output_start(struct output *output, const struct options *options, const char *pattern,
                  bool appends, struct gcmon_error *error) {
    *output = (struct output){
        .options = options,
        .pattern = pattern && strcmp(pattern, "-") != 0 ? pattern : NULL,
        .appends = appends,
        .is_terminal = isatty(STDOUT_FILENO),
        .fd = -1,
    };
    clock_gettime(CLOCK_REALTIME, &output->start_time);
    return !output->pattern ||
           (check_unused(output, output->pattern, error) && check_writable(output->pattern, error));
}

bool output_is_split(const struct output *output) {
    return output->pattern &&
           (strstr(output->pattern, "{name}") || strstr(output->pattern, "{pid}"));
}

/* File times are coarse, so the first files are known by identity. Later ones are known by their
 * time, which keeps memory flat however many processes come and go. */
static bool is_from_this_run(const struct output *output, const struct stat *file) {
    for (size_t i = 0; i < output->first_file_count; i++)
        if (output->first_files[i].device == file->st_dev &&
            output->first_files[i].inode == file->st_ino)
            return true;
    const struct timespec *start = &output->start_time, *changed = &file->st_mtim;
    return output->first_file_count == OUTPUT_REMEMBERED_FILES &&
           (changed->tv_sec == start->tv_sec ? changed->tv_nsec > start->tv_nsec
                                             : changed->tv_sec > start->tv_sec);
}

static bool close_file(struct output *output, struct gcmon_error *error) {
    int fd = output->fd;
    output->fd = -1;
    return fd < 0 || close(fd) == 0 || cannot_write(buffer_text(&output->path), error);
}

/* Whether the file holds `bytes` at `offset`. */
static bool file_holds(const char *path, off_t offset, const char *bytes, size_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *found = malloc(size);
    bool holds =
        found && pread(fd, found, size, offset) == (ssize_t)size && memcmp(found, bytes, size) == 0;
    free(found);
    if (fd >= 0)
        close(fd);
    return holds;
}

static bool open_file(struct output *output, const char *path, struct gcmon_error *error) {
    struct stat file;
    if (!check_unused(output, path, error))
        return false;
    if (strchr(output->pattern + fixed_folder_size(output->pattern), '/'))
        make_folders_of(path);
    output->fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0666);
    if (output->fd < 0 || fstat(output->fd, &file) != 0)
        return cannot_write(path, error);
    output->is_regular = S_ISREG(file.st_mode);
    output->continues_old = output->appends && output->is_regular && file.st_size > 0;
    if (!output->is_regular || is_from_this_run(output, &file))
        return true;

    if (output->first_file_count < OUTPUT_REMEMBERED_FILES)
        output->first_files[output->first_file_count++] =
            (struct file_identity){file.st_dev, file.st_ino};
    if (!output->appends)
        return ftruncate(output->fd, 0) == 0 || cannot_write(path, error);
    bool ends_a_line = file.st_size == 0 || file_holds(path, file.st_size - 1, "\n", 1);
    return ends_a_line || file_write_all(output->fd, "\n", 1) || cannot_write(path, error);
}

static bool turn_to_file_of(struct output *output, const struct gcmon_process *process,
                            struct gcmon_error *error) {
    struct buffer *wanted = &output->wanted_path;
    wanted->size = 0;
    text_add_file_name(wanted, output->pattern, process ? process->name : NULL,
                       process ? process->pid : 0);
    if (output->fd >= 0 && strcmp(buffer_text(wanted), buffer_text(&output->path)) == 0)
        return true;
    if (!close_file(output, error))
        return false;
    output->path.size = 0;
    buffer_add_text(&output->path, buffer_text(wanted));
    return open_file(output, buffer_text(&output->path), error);
}

/* A spreadsheet may have saved the file again, with a byte order mark or other line ends. */
static bool starts_with_header(const char *path, const struct gcmon_output *header) {
    off_t start = file_holds(path, 0, "\xEF\xBB\xBF", 3) ? 3 : 0;
    size_t size = header->size - strlen("\r\n");
    return file_holds(path, start, header->bytes, header->size) ||
           (file_holds(path, start, header->bytes, size) &&
            file_holds(path, start + (off_t)size, "\n", 1));
}

static bool write_to_file(struct output *output, const struct gcmon_output *piece,
                          struct gcmon_error *error) {
    if (!turn_to_file_of(output, piece->process, error))
        return false;

    const char *path = buffer_text(&output->path);
    if (piece->is_csv_header && output->is_regular && starts_with_header(path, piece))
        return true;
    if (piece->is_csv_header && output->continues_old)
        return error_set(error, GCMON_ERROR_USAGE,
                         "cannot add to %s: its first line names other columns; choose the same "
                         "columns, or another file",
                         path);
    return file_write_all(output->fd, piece->bytes, piece->size) || cannot_write(path, error);
}

static bool fail(struct output *output, const struct gcmon_error *error) {
    output->failed = error->kind != GCMON_ERROR_NONE;
    if (output->failed)
        say("%s", error->message);
    return false;
}

bool output_write(struct output *output, const struct gcmon_output *piece) {
    struct gcmon_error error;
    if (output->failed || piece->size == 0)
        return !output->failed;
    if (output->pattern && (piece->process || !output_is_split(output)))
        return write_to_file(output, piece, &error) || fail(output, &error);

    if (output->is_terminal)
        say_make_way();
    if (file_write_all(STDOUT_FILENO, piece->bytes, piece->size))
        return true;
    if (errno == EIO && output->is_terminal) /* It has hung up. */
        return false;
    cannot_write("standard output", &error);
    return fail(output, &error);
}

bool output_write_text(struct output *output, const char *text) {
    return output_write(output, &(struct gcmon_output){.bytes = text, .size = strlen(text)});
}

bool output_end(struct output *output) {
    struct gcmon_error error;
    if (!close_file(output, &error) && !output->failed)
        fail(output, &error);
    buffer_free(&output->path);
    buffer_free(&output->wanted_path);
    return !output->failed;
}
