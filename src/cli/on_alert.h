/* --on-alert: runs a shell command for each alert, one at a time, on a thread of its own. */
#ifndef CLI_ON_ALERT_H
#define CLI_ON_ALERT_H

#include "gcmon.h"

struct on_alert;

/* Failures go to gcmon_host_delivery_failed. */
struct on_alert *on_alert_start(struct gcmon_host *host, const char *command, int timeout_seconds,
                                struct gcmon_error *error);

/* Never waits. */
void on_alert_queue(struct on_alert *sink, const struct gcmon_alert *alert);

/* Gives what is queued one more timeout in all, then frees the sink, which may be NULL. */
void on_alert_finish(struct on_alert *sink);

#endif
