/* Polls a monitor from several threads until its process ends, checks that every snapshot is of one
 * instant, and prints what a snapshot costs.  Usage: poll-snapshot PID THREADS */
#include <gcmon.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_THREADS = 16, SNAPSHOTS_IN_A_ROUND = 1000 };

struct poller {
    pthread_t thread;
    const struct gcmon_monitor *monitor;
    struct gcmon_snapshot last;
    int64_t snapshots, torn;
    double cpu_ns;
};

/* The totals come first in a snapshot and the phases last, so a torn one shows. */
static bool is_of_one_instant(const struct gcmon_snapshot *now, int64_t *index_offset) {
    const struct gcmon_totals *totals = &now->totals;
    const struct gcmon_gc *gc = &now->last_gc;
    if (totals->count == 0)
        return gc->index == GCMON_UNKNOWN;
    if (*index_offset == GCMON_UNKNOWN)
        *index_offset = gc->index - totals->count;
    int64_t after_bytes = gc->gen0.after_bytes + gc->gen1.after_bytes + gc->gen2.after_bytes +
                          gc->loh.after_bytes + gc->poh.after_bytes;
    return totals->count == totals->gen0.count + totals->gen1.count + totals->gen2.count &&
           (now->gaps > 0 || gc->index - totals->count == *index_offset) &&
           gc->after_bytes == after_bytes && !gc->heaps.items;
}

static void *poll_monitor(void *argument) {
    struct poller *poller = argument;
    int64_t index_offset = GCMON_UNKNOWN;
    poller->last.size = sizeof poller->last;
    while (poller->last.state != GCMON_OVER) {
        for (int i = 0; i < SNAPSHOTS_IN_A_ROUND; i++) {
            gcmon_monitor_snapshot(poller->monitor, &poller->last);
            poller->torn += !is_of_one_instant(&poller->last, &index_offset);
        }
        poller->snapshots += SNAPSHOTS_IN_A_ROUND;
    }
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    poller->cpu_ns = (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
    return NULL;
}

int main(int argc, char **argv) {
    long threads = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS) {
        fprintf(stderr, "usage: poll-snapshot PID THREADS\n");
        return 2;
    }
    struct gcmon_error error;
    struct gcmon_monitor *monitor = gcmon_monitor_start((int)strtol(argv[1], NULL, 10), &error);
    if (!monitor || !gcmon_monitor_wait(monitor, 30000, &error)) {
        fprintf(stderr, "%s\n", error.message);
        gcmon_monitor_stop(monitor);
        return 1;
    }
    puts("attached");
    fflush(stdout);

    static struct poller pollers[MOST_THREADS];
    for (long i = 0; i < threads; i++) {
        pollers[i].monitor = monitor;
        pthread_create(&pollers[i].thread, NULL, poll_monitor, &pollers[i]);
    }
    struct poller all = {0};
    for (long i = 0; i < threads; i++) {
        pthread_join(pollers[i].thread, NULL);
        all.snapshots += pollers[i].snapshots;
        all.torn += pollers[i].torn;
        all.cpu_ns += pollers[i].cpu_ns;
    }
    gcmon_monitor_stop(monitor);
    printf("{\"gcs\":%" PRId64 ",\"last_index\":%" PRId64 ",\"torn\":%" PRId64
           ",\"snapshot_ns\":%.1f}\n",
           pollers[0].last.totals.count, pollers[0].last.last_gc.index, all.torn,
           all.cpu_ns / (double)all.snapshots);
    return 0;
}
