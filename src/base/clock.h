/* The clock for deadlines outside an event loop. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <uv.h>

static inline uint64_t monotonic_ms(void) {
    return uv_hrtime() / 1000000;
}

#endif
