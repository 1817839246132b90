/* Keeps one stream in a new .nettrace file. The writing happens off the loop's thread. */
#include "attach/recording.h"

#include "attach/epilogue.h"
#include "base/folders.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_BACKLOG_MB = 64, OWNER_ONLY = 0600, END_MARK = 1 };

struct recording {
    uv_work_t work;
    struct watch *watch;
    int64_t pid;
    struct buffer name, head, backlog;
    uint64_t first_bytes_ns, last_bytes_ns;
    uint64_t handed_bytes, whole_bytes;
    bool ended, working, closed;
    bool overflowed, has_end_mark;

    /* While `working`, these are the worker's. */
    struct buffer path, batch;
    bool is_last_batch, needs_end_mark;
    uv_file file;
    int64_t file_size;
    bool renamed;
    int problem;
};

static int finish_call(uv_fs_t *call, int result) {
    uv_fs_req_cleanup(call);
    return result;
}

bool recording_check_path(const char *pattern, struct gcmon_error *error) {
    uv_fs_t call;
    if (finish_call(&call, uv_fs_lstat(NULL, &call, pattern, NULL)) == 0)
        return error_set(
            error, GCMON_ERROR_USAGE,
            "cannot record to %s: it already exists; remove it, or choose another name", pattern);
    struct buffer folder = {0};
    buffer_printf(&folder, "%.*s.", (int)fixed_folder_size(pattern), pattern);
    int code = finish_call(&call, uv_fs_access(NULL, &call, buffer_text(&folder), W_OK, NULL));
    buffer_free(&folder);
    return code == 0 || error_set(error, GCMON_ERROR_USAGE,
                                  "cannot record to %s: %s; choose a folder that you can write to",
                                  pattern, uv_strerror(code));
}

static uv_file create(const char *path) {
    uv_fs_t call;
    int flags = UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL;
    return finish_call(&call, uv_fs_open(NULL, &call, path, flags, OWNER_ONLY, NULL));
}

/* A file holds one stream. Another that wants the name gets app.2.nettrace, and so on. */
static int create_under_free_name(struct recording *recording) {
    const char *wanted = buffer_text(&recording->path);
    const char *extension = strrchr(wanted, '.');
    if (!extension || strchr(extension, '/'))
        extension = strchr(wanted, '\0');
    struct buffer numbered = {0};
    make_folders_of(wanted);
    recording->file = create(wanted);
    for (unsigned number = 2; recording->file == UV_EEXIST; number++) {
        numbered.size = 0;
        buffer_printf(&numbered, "%.*s.%u%s", (int)(extension - wanted), wanted, number, extension);
        recording->file = create(buffer_text(&numbered));
    }
    if (numbered.size > 0) {
        buffer_free(&recording->path);
        recording->path = numbered;
        recording->renamed = true;
    }
    return recording->file < 0 ? recording->file : 0;
}

/* Adds all of the bytes, or none. */
static int append(struct recording *recording, char *bytes, size_t size) {
    uv_fs_t call;
    for (size_t done = 0; done < size;) {
        uv_buf_t rest = uv_buf_init(bytes + done, (unsigned)(size - done));
        int64_t offset = recording->file_size + (int64_t)done;
        int count =
            finish_call(&call, uv_fs_write(NULL, &call, recording->file, &rest, 1, offset, NULL));
        if (count < 0) {
            finish_call(&call,
                        uv_fs_ftruncate(NULL, &call, recording->file, recording->file_size, NULL));
            return count;
        }
        done += (size_t)count;
    }
    recording->file_size += (int64_t)size;
    return 0;
}

static void keep_first_problem(struct recording *recording, int code) {
    if (!recording->problem)
        recording->problem = code;
}

static void write_batch(uv_work_t *work) {
    struct recording *recording = work->data;
    if (recording->file < 0 && (recording->problem = create_under_free_name(recording)))
        return;
    recording->problem = append(recording, recording->batch.bytes, recording->batch.size);
    if (!recording->problem && !recording->is_last_batch)
        return;

    uv_fs_t call;
    if ((recording->problem || recording->needs_end_mark) && recording->file_size > 0)
        keep_first_problem(recording, append(recording, &(char){END_MARK}, 1));
    keep_first_problem(recording,
                       finish_call(&call, uv_fs_close(NULL, &call, recording->file, NULL)));
}

static void proceed(struct recording *recording);

static void after_batch(uv_work_t *work, int status) {
    (void)status;
    struct recording *recording = work->data;
    const char *path = buffer_text(&recording->path);
    if (recording->renamed && recording->file >= 0)
        watch_say(recording->watch, GCMON_NOTE, "recording process %" PRId64 " to %s",
                  recording->pid, path);
    if (recording->problem)
        watch_say(recording->watch, GCMON_PROBLEM,
                  "cannot record to %s: %s; the recording ends here, so make room or choose "
                  "another place",
                  path, uv_strerror(recording->problem));
    else if (recording->overflowed && recording->is_last_batch)
        watch_say(recording->watch, GCMON_PROBLEM,
                  "cannot record to %s: its disk fell %d MB behind; the recording ends here, so "
                  "choose a faster disk or fewer details",
                  path, LONGEST_BACKLOG_MB);
    recording->closed = recording->problem || recording->is_last_batch;
    recording->renamed = recording->working = false;
    buffer_free(&recording->batch);
    proceed(recording);
}

static void free_recording(struct recording *recording) {
    struct watch *watch = recording->watch;
    buffer_free(&recording->path);
    buffer_free(&recording->name);
    buffer_free(&recording->head);
    buffer_free(&recording->backlog);
    free(recording);
    watch->open_recordings--;
    watch->changed(watch);
}

static void proceed(struct recording *recording) {
    if (recording->working)
        return;
    if (recording->ended && (recording->closed || recording->whole_bytes == 0)) {
        free_recording(recording);
        return;
    }
    size_t size = recording->whole_bytes - recording->handed_bytes;
    recording->is_last_batch = recording->ended || recording->overflowed;
    if (recording->closed || (size == 0 && !recording->is_last_batch))
        return;

    recording->batch = recording->backlog;
    recording->backlog = (struct buffer){0};
    if (recording->batch.size > size)
        buffer_add(&recording->backlog, recording->batch.bytes + size,
                   recording->batch.size - size);
    recording->batch.size = size;
    recording->handed_bytes += size;
    recording->needs_end_mark = !recording->has_end_mark || recording->overflowed;
    if (recording->is_last_batch && recording->needs_end_mark &&
        recording->handed_bytes >= STREAM_HEAD_SIZE && !recording->head.failed)
        epilogue_add(&recording->batch, recording->head.bytes, recording->handed_bytes,
                     recording->last_bytes_ns - recording->first_bytes_ns,
                     buffer_text(&recording->name));
    recording->working = true;
    uv_queue_work(recording->watch->io.loop, &recording->work, write_batch, after_batch);
}

struct recording *recording_new(struct watch *watch, const char *name, int64_t pid) {
    struct recording *recording = malloc(sizeof *recording);
    if (!recording) {
        watch_say(watch, GCMON_PROBLEM, "cannot record process %" PRId64 ": " NO_MEMORY, pid);
        return NULL;
    }
    *recording = (struct recording){.work.data = recording, .watch = watch, .pid = pid, .file = -1};
    text_add_file_name(&recording->path, watch->options.record_path, name, pid);
    buffer_add_text(&recording->name, name);
    recording->first_bytes_ns = uv_hrtime();
    watch->open_recordings++;
    return recording;
}

void recording_add(struct recording *recording, const char *bytes, size_t size,
                   uint64_t whole_bytes) {
    if (!recording || recording->closed || recording->overflowed)
        return;
    size_t lacking = STREAM_HEAD_SIZE - recording->head.size;
    buffer_add(&recording->head, bytes, size < lacking ? size : lacking);
    recording->last_bytes_ns = uv_hrtime();
    buffer_add(&recording->backlog, bytes, size);
    recording->overflowed =
        recording->backlog.failed || recording->backlog.size > (size_t)LONGEST_BACKLOG_MB << 20;
    if (!recording->overflowed)
        recording->whole_bytes = whole_bytes;
    proceed(recording);
}

void recording_end(struct recording *recording, bool has_end_mark) {
    if (!recording)
        return;
    recording->ended = true;
    recording->has_end_mark = has_end_mark;
    proceed(recording);
}
