// TraceEvent's counts and sums of the events behind each detail, as one JSON object.
using System;
using System.Collections.Generic;
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Parsers;
using Microsoft.Diagnostics.Tracing.Parsers.Clr;

static class Details
{
    public static int Print(string file)
    {
        var sums = new SortedDictionary<string, double>();
        var waitingSince = new Dictionary<int, double>();
        // What happens after the last GC is in no record.
        var pending = new List<(string, double)>();
        void Add(string key, double amount) => pending.Add((key, amount));

        using var source = new EventPipeEventSource(file);
        source.Clr.GCStop += _ =>
        {
            foreach (var (key, amount) in pending) sums[key] = sums.GetValueOrDefault(key) + amount;
            pending.Clear();
        };
        source.Clr.GCAllocationTick += tick =>
        {
            string heap = tick.AllocationKind.ToString().ToLowerInvariant();
            Add($"allocated {heap}", tick.AllocationAmount64);
            Add($"allocated {heap} {tick.TypeName}", tick.AllocationAmount64);
            Add("samples", 1);
        };
        new ClrPrivateTraceEventParser(source).GCFinalizeObject += done => Add($"finalized {done.TypeName}", 1);
        source.Clr.GCPinObjectAtGCTime += pin =>
        {
            Add($"pinned {pin.TypeName}", 1);
            Add("pinned bytes", pin.ObjectSize);
        };
        source.Clr.GCMarkWithType += mark => Add($"marked {mark.HeapNum}", mark.Promoted);
        source.Clr.GCJoin += join =>
        {
            if (join.JoinType == GcJoinType.Join && join.JoinTime == GcJoinTime.Start)
                waitingSince[join.ThreadID] = join.TimeStampRelativeMSec;
            // The other joins straddle the start or the end of a GC, which cuts them short.
            else if (join.JoinType == GcJoinType.Join && join.GCID is >= 3 and <= 16)
                Add($"waited {join.Heap}", join.TimeStampRelativeMSec - waitingSince[join.ThreadID]);
        };
        source.Process();
        Console.WriteLine(JsonSerializer.Serialize(sums));
        return 0;
    }
}
