/* Writes the blocks that name a process, for a stream whose runtime did not get to. No I/O. */
#ifndef ATTACH_EPILOGUE_H
#define ATTACH_EPILOGUE_H

#include "base/buffer.h"

/* The magic and the Trace object of a version 4 stream. */
enum { STREAM_HEAD_SIZE = 102 };

/* Adds what follows the first `offset` bytes of the stream that began with `head`, `elapsed_ns`
 * after it did. Adds nothing for a stream of another version. */
void epilogue_add(struct buffer *out, const char head[STREAM_HEAD_SIZE], uint64_t offset,
                  uint64_t elapsed_ns, const char *name);

#endif
