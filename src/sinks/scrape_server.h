/* Answers GET /metrics from a thread of its own. */
#ifndef SINKS_SCRAPE_SERVER_H
#define SINKS_SCRAPE_SERVER_H

#include "base/buffer.h"

enum { MOST_SCRAPERS = 16 };

struct scrape_server;

/* Listens at "[HOST:]PORT" before it returns. `render` is called on the server's thread. */
struct scrape_server *scrape_server_start(const char *address,
                                          void (*render)(void *context, struct buffer *out),
                                          void *context, struct gcmon_error *error);

/* Drops every connection and frees the server, which may be NULL. */
void scrape_server_stop(struct scrape_server *server);

#endif
