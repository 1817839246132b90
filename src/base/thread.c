/* Starts the library's threads. */
#include "base/thread.h"

#include <signal.h>

bool thread_start(uv_thread_t *thread, void (*run)(void *), void *argument,
                  struct gcmon_error *error) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = uv_thread_create(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status == 0 ||
           error_set(error, GCMON_ERROR_SYSTEM,
                     "cannot start a thread: %s; raise this program's limits", uv_strerror(status));
}
