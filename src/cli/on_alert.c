/* --on-alert: runs a shell command for each alert, one at a time, on a thread of its own. */
#include "cli/on_alert.h"

#include "base/clock.h"
#include "cli/spawn.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

enum {
    QUEUE_LIMIT = 256,
    VARIABLE_LIMIT_BYTES = 16 * 1024, /* Systems refuse to start a program with a huge one. */
    CHECK_EVERY_MS = 5
};

struct job {
    struct buffer input, variables;
};

struct on_alert {
    struct gcmon_host *host;
    const char *command;
    int timeout_seconds;
    pthread_t thread;
    _Atomic uint64_t last_deadline_ms; /* UINT64_MAX until the run ends. */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job queue[QUEUE_LIMIT];
    size_t first, count;
};

static uint64_t deadline_from_now(const struct on_alert *sink) {
    return monotonic_ms() + 1000 * (uint64_t)sink->timeout_seconds;
}

/* The command is left out of the message, since it may hold a secret. */
PRINTF_LIKE(2) static void report(const struct on_alert *sink, const char *format, ...) {
    char text[256] = "--on-alert: ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + strlen(text), sizeof text - strlen(text), format, arguments);
    va_end(arguments);
    gcmon_host_delivery_failed(sink->host, text);
}

/* Feeds the command its input, closes that, and waits. False if the deadline came first. */
static bool attend(const struct on_alert *sink, pid_t pid, int fd, const struct buffer *input,
                   int *wait_status) {
    uint64_t deadline_ms = deadline_from_now(sink);
    size_t sent = 0;
    bool ended = false;
    while (!ended && monotonic_ms() < deadline_ms && monotonic_ms() < sink->last_deadline_ms) {
        if (fd >= 0) {
            ssize_t written = write(fd, input->bytes + sent, input->size - sent);
            sent += written > 0 ? (size_t)written : 0;
            if (sent == input->size || (written < 0 && errno != EAGAIN)) {
                close(fd);
                fd = -1;
            }
        }
        uv_sleep(CHECK_EVERY_MS);
        ended = waitpid(pid, wait_status, WNOHANG) != 0;
    }
    if (fd >= 0)
        close(fd);
    return ended;
}

static int start(const struct on_alert *sink, const struct job *job, pid_t *pid, int *input) {
    int ends[2];
    int problem = -uv_pipe(ends, 0, UV_NONBLOCK_PIPE);
    if (problem)
        return problem;

    problem =
        job->input.failed ? ENOMEM : spawn_shell(sink->command, &job->variables, ends[0], pid);
    close(ends[0]);
    if (problem)
        close(ends[1]);
    *input = ends[1];
    return problem;
}

static void run(const struct on_alert *sink, const struct job *job) {
    if (monotonic_ms() >= sink->last_deadline_ms) {
        report(sink, "an alert was dropped: the run ended before the command got to it");
        return;
    }

    pid_t pid = 0;
    int input = -1, wait_status = 0;
    int problem = start(sink, job, &pid, &input);
    if (problem) {
        report(sink, "cannot start /bin/sh: %s", strerror(problem));
    } else if (!attend(sink, pid, input, &job->input, &wait_status)) {
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
        report(sink, "the command was killed, since %d s had passed; raise --on-alert-timeout",
               sink->timeout_seconds);
    } else if (wait_status != 0) {
        report(sink, "the command failed with status %d", spawn_shell_status(wait_status));
    }
}

static void *serve(void *context) {
    struct on_alert *sink = context;
    pthread_mutex_lock(&sink->lock);
    while (sink->count > 0 || sink->last_deadline_ms == UINT64_MAX) {
        if (sink->count == 0) {
            pthread_cond_wait(&sink->changed, &sink->lock);
            continue;
        }
        struct job job = sink->queue[sink->first];
        sink->first = (sink->first + 1) % QUEUE_LIMIT;
        sink->count--;

        pthread_mutex_unlock(&sink->lock);
        run(sink, &job);
        buffer_free(&job.input);
        buffer_free(&job.variables);
        pthread_mutex_lock(&sink->lock);
    }
    pthread_mutex_unlock(&sink->lock);
    return NULL;
}

struct on_alert *on_alert_start(struct gcmon_host *host, const char *command, int timeout_seconds,
                                struct gcmon_error *error) {
    struct on_alert *sink = malloc(sizeof *sink);
    if (!sink) {
        error_no_memory(error);
        return NULL;
    }
    *sink = (struct on_alert){
        .host = host,
        .command = command,
        .timeout_seconds = timeout_seconds,
        .last_deadline_ms = UINT64_MAX,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    int problem = pthread_create(&sink->thread, NULL, serve, sink);
    if (!problem)
        return sink;
    free(sink);
    error_set(error, GCMON_ERROR_SYSTEM, "cannot start a thread for --on-alert: %s",
              strerror(problem));
    return NULL;
}

static void add_variable(struct buffer *out, const char *name, const char *value) {
    buffer_printf(out, "GCMON_%s=%.*s", name, VARIABLE_LIMIT_BYTES, value ? value : "");
    buffer_add_char(out, '\0');
}

static struct job job_for(const struct gcmon_alert *alert) {
    const struct gcmon_process *process = alert->process;
    char time[32], held_back[32], pid[32] = "";
    snprintf(time, sizeof time, "%.3f", alert->time);
    snprintf(held_back, sizeof held_back, "%" PRId64, alert->held_back);
    if (process && process->pid > 0)
        snprintf(pid, sizeof pid, "%" PRId64, process->pid);

    struct job job = {0};
    buffer_printf(&job.input, "%s\n", alert->json);
    add_variable(&job.variables, "MESSAGE", alert->message);
    add_variable(&job.variables, "TEXT", alert->text);
    add_variable(&job.variables, "SEVERITY", alert->severity_name);
    add_variable(&job.variables, "KEY", alert->key);
    add_variable(&job.variables, "SCRIPT", alert->script);
    add_variable(&job.variables, "HOST", alert->host_name);
    add_variable(&job.variables, "PROCESS", process ? process->name : NULL);
    add_variable(&job.variables, "PID", pid);
    add_variable(&job.variables, "TIME", time);
    add_variable(&job.variables, "HELD_BACK", held_back);
    return job;
}

void on_alert_queue(struct on_alert *sink, const struct gcmon_alert *alert) {
    pthread_mutex_lock(&sink->lock);
    bool has_room = sink->count < QUEUE_LIMIT;
    if (has_room)
        sink->queue[(sink->first + sink->count++) % QUEUE_LIMIT] = job_for(alert);
    pthread_cond_signal(&sink->changed);
    pthread_mutex_unlock(&sink->lock);
    if (!has_room)
        report(sink, "an alert was dropped: %d are waiting already; use a faster command",
               QUEUE_LIMIT);
}

void on_alert_finish(struct on_alert *sink) {
    if (!sink)
        return;
    pthread_mutex_lock(&sink->lock);
    sink->last_deadline_ms = deadline_from_now(sink);
    pthread_cond_signal(&sink->changed);
    pthread_mutex_unlock(&sink->lock);
    pthread_join(sink->thread, NULL);
    free(sink);
}
