/* The script thread's side of a host's queue: each message goes to the scripts, then to the
 * program's own handlers. */
#include "gc/totals.h"
#include "host/host.h"
#include "sinks/metrics.h"

#include <math.h>
#include <stdlib.h>

/* The script thread's copy keeps its place and its `user`, since others point to it. */
static void take_process(struct gcmon_host *host, struct watched *watched,
                         const struct gcmon_process *process) {
    struct gcmon_process *copy = malloc(record_size(&process_shape, process));
    void *user = watched->process.user;
    if (copy) {
        record_copy(&process_shape, process, copy);
        watched->process = *copy;
    } else {
        record_clear(&process_shape, &watched->process);
        watched->process.id = process->id;
        host->stage.has_failed = true;
    }
    watched->process.user = user;
    free(watched->texts);
    watched->texts = copy;
}

void host_age_processes(struct gcmon_host *host) {
    for (struct watched *watched = host->attached; watched; watched = watched->next)
        totals_advance(&watched->process.totals, host->stage.now_ms - watched->origin_ms);
}

static void attach(struct gcmon_host *host, struct watched *watched,
                   const struct gcmon_process *process) {
    struct stage *stage = &host->stage;
    if (!stage->is_live) {
        /* Each trace carries on from the one before. Its further processes keep their distance. */
        watched->origin_ms = stage->now_ms;
        if (!host->attached)
            stage->wall_origin = process->attach_time - stage->now_ms / 1000;
        else
            watched->origin_ms = round((process->attach_time - stage->wall_origin) * 1000);
    }
    host_advance(host, watched->origin_ms);
    if (host->is_winding_down)
        return;
    take_process(host, watched, process);
    watched->is_attached = true;
    stage->has_many |= host->attached != NULL;
    watched->next = host->attached;
    host->attached = watched;

    /* On a terminal, a script that greets the one process makes the notice needless. */
    struct console *console = &stage->console;
    bool may_greet = console->columns > 0 && !stage->has_many;
    if (stage->is_live && !may_greet)
        notice_attach(host, watched);
    size_t shown_before = console->total_bytes + console->data.size;
    host_deliver(host, &(struct event){.kind = EVENT_ATTACH, .process = &watched->process});
    if (stage->is_live && may_greet && console->total_bytes + console->data.size == shown_before)
        notice_attach(host, watched);
    if (host->events.attach)
        host->events.attach(host->events.context, &watched->process);
}

static void detach(struct gcmon_host *host, struct watched *watched, enum gcmon_ending why) {
    struct stage *stage = &host->stage;
    if (watched->is_attached) {
        notice_detach(host, watched, why);
        host_deliver(host, &(struct event){.kind = EVENT_DETACH,
                                           .process = &watched->process,
                                           .text = name_of(&ending_names, why)});
        console_focus(&stage->console, NULL);
        if (host->events.detach)
            host->events.detach(host->events.context, &watched->process, why);
        metrics_process_gone(stage->metrics, watched->process.id);
        struct watched **link = &host->attached;
        while (*link != watched)
            link = &(*link)->next;
        *link = watched->next;
    }
    free(watched->texts);
    free(watched);
}

static void tell_program(const struct gcmon_handlers *events, const struct event *event) {
    if (event->kind == EVENT_GC && events->gc)
        events->gc(events->context, event->process, event->record);
    else if (event->kind == EVENT_GC_START && events->gc_start)
        events->gc_start(events->context, event->process, event->record);
    else if (event->kind == EVENT_SUSPENSION && events->suspension)
        events->suspension(events->context, event->process, event->record);
    else if (event->kind == EVENT_ALLOCATION && events->allocation)
        events->allocation(events->context, event->process, event->record);
    else if (event->kind == EVENT_LOST && events->lost)
        events->lost(events->context, event->process, event->record);
    else if (event->kind == EVENT_UPDATE && events->update)
        events->update(events->context, event->process);
}

static void read_event(struct gcmon_host *host, const struct message *message) {
    struct watched *watched = message->watched;
    struct event event = {.kind = message->kind, .process = &watched->process};
    const void *contents = message + 1;
    double elapsed_ms = watched->process.totals.elapsed_ms;
    if (event.kind == EVENT_UPDATE) {
        take_process(host, watched, contents);
    } else if (event.kind == EVENT_GC || event.kind == EVENT_LOST) {
        watched->process.totals = *(const struct gcmon_totals *)contents;
        event.record = (const struct gcmon_totals *)contents + 1;
    } else {
        event.record = contents;
    }
    if (elapsed_ms > watched->process.totals.elapsed_ms) /* A timer has moved it on already. */
        totals_advance(&watched->process.totals, elapsed_ms);
    if (event.kind == EVENT_LOST)
        notice_gap(host, watched, event.record);
    host_deliver(host, &event);
    tell_program(&host->events, &event);
}

static void read_report(struct gcmon_host *host, const struct message *message) {
    struct console *console = &host->stage.console;
    /* A replay reads ahead of the scripts. What it met past their end does not concern them. */
    if (host->is_winding_down && !host->stage.is_live)
        return;
    if (message->kind == MESSAGE_TEXT) {
        host->stage.has_failed |= message->detail == GCMON_PROBLEM;
        console_say(console, message->detail, "%s", (const char *)(message + 1));
    } else if (console->callbacks.progress) {
        const struct progress *progress = (const struct progress *)(message + 1);
        console->callbacks.progress(console->callbacks.context, progress->path,
                                    progress->done_bytes, progress->total_bytes);
    }
}

void host_read_message(struct gcmon_host *host, const struct message *message) {
    struct watched *watched = message->watched;
    if (!watched) {
        read_report(host, message);
        return;
    }
    if (message->kind == EVENT_ATTACH) {
        attach(host, watched, (const struct gcmon_process *)(message + 1));
        return;
    }

    host_advance(host, watched->origin_ms + message->elapsed_ms);
    if (message->kind == EVENT_DETACH) {
        /* After scripts have had enough, its totals would count GCs that they never saw. */
        if (!host->is_winding_down)
            take_process(host, watched, (const struct gcmon_process *)(message + 1));
        if (watched->is_attached)
            totals_advance(&watched->process.totals, host->stage.now_ms - watched->origin_ms);
        detach(host, watched, host->is_winding_down ? GCMON_STOPPED : message->detail);
    } else if (!host->is_winding_down) {
        read_event(host, message);
    }
}
