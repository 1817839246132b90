/* An alert as the JSON that a webhook receives. */
#ifndef SINKS_WEBHOOK_BODY_H
#define SINKS_WEBHOOK_BODY_H

#include "base/buffer.h"
#include "gcmon/host.h"

/* The alert's own JSON object, with the `text` that Slack-style hooks show. */
void webhook_body_plain(struct buffer *out, const struct gcmon_alert *alert);

/* A list of one alert, for Alertmanager's /api/v2/alerts. `now` is in Unix seconds. */
void webhook_body_alertmanager(struct buffer *out, const struct gcmon_alert *alert, double now);

#endif
