/* The running sums of a process. */
#ifndef GC_TOTALS_H
#define GC_TOTALS_H

#include "gcmon/record.h"

void totals_start(struct gcmon_totals *totals);

/* Moves `elapsed_ms` on to `now_ms`, if that is later. */
void totals_advance(struct gcmon_totals *totals, double now_ms);

void totals_add_gc(struct gcmon_totals *totals, const struct gcmon_gc *gc);
void totals_add_gap(struct gcmon_totals *totals, const struct gcmon_gap *gap);

#endif
