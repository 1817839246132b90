/* Level 2: watches one process on a thread of its own, and keeps a snapshot to poll. No Lua.
 * Include <gcmon.h>. */
#ifndef GCMON_MONITOR_H
#define GCMON_MONITOR_H

#include "record.h"

/* In place of a PID: the process that calls. */
#define GCMON_SELF 0

enum gcmon_monitor_state {
    GCMON_ATTACHING,
    GCMON_WATCHING,
    GCMON_OVER /* The process has gone, or attaching failed. The figures stay as they were. */
};

/* All of it describes one instant. It trails the process by about 100 ms, the time for which the
 * runtime holds its events. */
struct gcmon_snapshot {
    size_t size;   /* Set it. A smaller one gets only the first members, and is quicker. */
    int64_t state; /* An enum gcmon_monitor_state. */
    int64_t gaps;  /* Times that events were lost. The totals lack the GCs in those. */
    struct gcmon_totals totals;
    struct gcmon_gc last_gc; /* All unknown before the first GC. Its lists are always unknown. */
};

struct gcmon_monitor;

/* Starts attaching, and does not wait for the runtime. So it may be called while the runtime is
 * still starting, as from a profiler. The process may exit without stopping the monitor. */
GCMON_API struct gcmon_monitor *gcmon_monitor_start(int pid, struct gcmon_error *error);

/* Waits until every later GC will be seen. Fails, with the reason, if attaching has failed or takes
 * longer than this. Any thread may call it. */
GCMON_API bool gcmon_monitor_wait(struct gcmon_monitor *monitor, int timeout_ms,
                                  struct gcmon_error *error);

/* Takes no lock and makes no system call. Any number of threads may call it at once, and so may a
 * signal handler, or a thread that the GC has stopped the others for. */
GCMON_API void gcmon_monitor_snapshot(const struct gcmon_monitor *monitor,
                                      struct gcmon_snapshot *snapshot);

/* Ends the session, waits for that, and frees the monitor. No other call may be under way. */
GCMON_API void gcmon_monitor_stop(struct gcmon_monitor *monitor);

#endif
