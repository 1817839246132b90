/* Carries messages from one thread to one other, in batches. A message stays where it was written
 * until it has been read, so it may hold pointers into itself. */
#ifndef ENGINE_QUEUE_H
#define ENGINE_QUEUE_H

#include "base/error.h"

struct queue;

struct queue *queue_new(struct gcmon_error *error);
void queue_free(struct queue *queue);

/* ---- The writing thread ---- */

/* Room for a message whose size is a multiple of 8, or NULL if memory ran out. Fill it in before
 * the next call. It does not look at any limit. */
void *queue_reserve(struct queue *queue, size_t size);

/* From now on, offers the CPU to a reader that falls behind, without waiting for it. Where both
 * threads share a CPU, a burst would otherwise pile up whole. */
void queue_give_way(struct queue *queue);

/* Lets the reader have all that was reserved. */
void queue_publish(struct queue *queue);

/* Whether the queue has passed `limit_bytes` and has not yet drained to half of that. */
bool queue_is_full(struct queue *queue, size_t limit_bytes);
void queue_wait_for_room(struct queue *queue, size_t limit_bytes);

/* ---- The reading thread ---- */

/* The next run of whole messages, valid until the next call. After 0, wait for queue_fd. */
size_t queue_take(struct queue *queue, const char **messages);
int queue_fd(const struct queue *queue);

/* Nothing more will be read, so the writer must not wait. */
void queue_abandon(struct queue *queue);

/* Makes queue_fd readable. Any thread, or a signal handler, may call it. */
void queue_wake(struct queue *queue);

#endif
