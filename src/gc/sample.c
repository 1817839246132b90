/* One sample of allocation, from either of the runtime's two events. */
#include "gc/sample.h"

#include <math.h>

enum { MEAN_BYTES_BETWEEN_SAMPLES = 100 * 1024 };

/* A tick comes after each 100 KB or so, counts all of it, and names the last object. */
static bool decode_tick(struct cursor in, uint32_t pointer_size, struct sample *sample) {
    read_u32(&in); /* The amount, in too few bits. */
    sample->heap = read_u32(&in);
    read_u16(&in); /* The runtime's instance. */
    sample->bytes = size_or_unknown(read_u64(&in));
    read_pointer(&in, pointer_size); /* The type's id. */
    sample->type = read_utf16(&in);
    bool whole = !in.failed;
    read_bytes(&in, 4 + pointer_size); /* The heap's number and the object's address. */
    uint64_t size_bytes = read_u64(&in);
    sample->size_bytes = in.failed ? GCMON_UNKNOWN : size_or_unknown(size_bytes);
    return whole;
}

/* Each byte has the same small chance of being sampled, so an object stands for its size over its
 * chance of holding such a byte. */
static bool decode_sample(struct cursor in, uint32_t pointer_size, struct sample *sample) {
    sample->heap = read_u32(&in);
    read_bytes(&in, 2 + pointer_size); /* The runtime's instance and the type's id. */
    sample->type = read_utf16(&in);
    read_pointer(&in, pointer_size); /* The object's address. */
    sample->size_bytes = size_or_unknown(read_u64(&in));
    if (in.failed || sample->size_bytes <= 0)
        return false;
    double size = (double)sample->size_bytes;
    sample->bytes = llround(size / -expm1(-size / MEAN_BYTES_BETWEEN_SAMPLES));
    return true;
}

bool decode_allocation(const struct event *event, uint32_t pointer_size, struct sample *sample) {
    bool whole = event->kind == ALLOCATION_TICK
                     ? decode_tick(payload_of(event), pointer_size, sample)
                     : decode_sample(payload_of(event), pointer_size, sample);
    return whole && sample->heap <= GCMON_PINNED && sample->bytes != GCMON_UNKNOWN;
}
