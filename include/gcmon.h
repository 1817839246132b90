/* libgcmon: the garbage collections of .NET processes, one record each, as they happen.
 *
 * Use the lowest level that does the job:
 *   1. gcmon/reader.h   bytes in, a callback for each GC out. No I/O, no threads, no Lua.
 *   2. gcmon/monitor.h  watches one process on a thread of its own; any thread polls a snapshot.
 *   3. gcmon/host.h     Lua scripts over any number of processes or traces, as in gcmon-lua.
 *
 * The library has no global state, installs no signal handler, and never prints or exits.
 *
 * Ownership. What a `_new` or `_start` function returns is yours, until you pass it to the matching
 * `_free` or `_stop`. The library copies what it keeps of your arguments. What it passes to a
 * callback is its own, and lasts only until that callback returns.
 *
 * Threads. One object is used by one thread at a time, except where a function says otherwise.
 * Separate objects share nothing.
 *
 * Growth. Later versions only append to structs. One that you fill starts with `size`: zero the
 * struct and set that to its sizeof. Step through a list with GCMON_ITEM, never with []. */
#ifndef GCMON_H
#define GCMON_H

#include "gcmon/error.h"
#include "gcmon/host.h"
#include "gcmon/monitor.h"
#include "gcmon/reader.h"
#include "gcmon/record.h"
#include "gcmon/target.h"

#endif
