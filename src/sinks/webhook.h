/* Posts alerts to a URL from a thread of its own. */
#ifndef SINKS_WEBHOOK_H
#define SINKS_WEBHOOK_H

#include "gcmon/host.h"

struct webhook;

/* Checks the URL and sends nothing. `failed` may be called on any thread, until webhook_close
 * returns, once for each alert that is given up on. */
struct webhook *webhook_open(const char *url, void (*failed)(void *context, const char *text),
                             void *context, struct gcmon_error *error);

/* Queues a copy, and never waits. */
void webhook_send(struct webhook *webhook, const struct gcmon_alert *alert);

/* Delivers what is queued, within a deadline, and frees the webhook. */
void webhook_close(struct webhook *webhook);

#endif
