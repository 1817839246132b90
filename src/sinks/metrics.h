/* The metrics of one host, and the server that Prometheus scrapes. Any thread may use them. */
#ifndef SINKS_METRICS_H
#define SINKS_METRICS_H

#include "base/buffer.h"
#include "gcmon/record.h"

struct metrics;

/* Cheap: every host has one. */
struct metrics *metrics_new(void);
void metrics_free(struct metrics *metrics);

/* Serves them at "[HOST:]PORT" from a thread of its own, until metrics_free. */
bool metrics_serve(struct metrics *metrics, const char *address, struct gcmon_error *error);

/* The monitor's own troubles. */
enum trouble {
    TROUBLE_SCRIPT_ERROR,
    TROUBLE_LOST_EVENT,
    TROUBLE_DROPPED_GC,
    TROUBLE_FAILED_DELIVERY,
    TROUBLE_REFUSED_UPDATE
};
void metrics_count_trouble(struct metrics *metrics, enum trouble trouble, int64_t count);

/* The series of this process expire, after time enough for a last scrape. Call it after the
 * `detach` handlers, which may still make some. */
void metrics_process_gone(struct metrics *metrics, int64_t process_id);

/* Adds Prometheus's text format. */
void metrics_render(struct metrics *metrics, struct buffer *out);

#endif
