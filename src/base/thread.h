/* Starts the library's threads. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include "base/error.h"

#include <uv.h>

/* The thread has every signal blocked: they belong to the program, and a closed socket must not
 * raise SIGPIPE in it. */
bool thread_start(uv_thread_t *thread, void (*run)(void *), void *argument,
                  struct gcmon_error *error);

#endif
