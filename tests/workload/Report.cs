// What the runtime itself says of its GCs, as JSON lines.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

static partial class Workload
{
    static long largeBytes;

    // GC.GetTotalPauseDuration is missing before .NET 6.0.21.
    static readonly Func<TimeSpan> totalPause =
        (Func<TimeSpan>)typeof(GC).GetMethod("GetTotalPauseDuration")?.CreateDelegate(typeof(Func<TimeSpan>));

    static void ReportTotals(long allocatedBytes)
    {
        int count = GC.CollectionCount(0), gen1 = GC.CollectionCount(1), gen2 = GC.CollectionCount(2);
        string pause = totalPause == null ? "" : $",\"pause_ms\":{totalPause().TotalMilliseconds}";
        Console.WriteLine($"{{\"totals\":{{\"gcs\":{count},\"gen1_or_older\":{gen1},\"gen2\":{gen2}{pause}"
            + $",\"allocated_bytes\":{allocatedBytes},\"loh_allocated_bytes\":{largeBytes}}}}}");
    }

#if MODERN
    static int seenCollections;
    static readonly SortedDictionary<long, GCMemoryInfo> observed = new SortedDictionary<long, GCMemoryInfo>();

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Observe() { if (GC.CollectionCount(0) != seenCollections) Record(); }

    static void Record()
    {
        seenCollections = GC.CollectionCount(0);
        foreach (var kind in new[] { GCKind.Ephemeral, GCKind.FullBlocking, GCKind.Background })
        {
            var info = GC.GetGCMemoryInfo(kind);
            if (info.Index > 0) observed[info.Index] = info;
        }
    }

    static void ReportCollections()
    {
        string[] names = { "gen0", "gen1", "gen2", "loh", "poh" };
        foreach (var gc in observed.Values)
        {
            string line = $"{{\"index\":{gc.Index},\"gen\":{gc.Generation},\"background\":{Json(gc.Concurrent)},\"compacting\":{Json(gc.Compacted)}"
                + $",\"pause_ms\":{(gc.PauseDurations[0] + gc.PauseDurations[1]).TotalMilliseconds},\"after_bytes\":{gc.HeapSizeBytes}"
                + $",\"committed_bytes\":{gc.TotalCommittedBytes},\"pinned_objects\":{gc.PinnedObjectsCount}";
            for (int g = 0; g < names.Length; g++)
                line += $",\"{names[g]}\":{{\"before_bytes\":{gc.GenerationInfo[g].SizeBeforeBytes},\"after_bytes\":{gc.GenerationInfo[g].SizeAfterBytes}}}";
            Console.WriteLine(line + "}");
        }
    }

    static string Json(bool value) => value ? "true" : "false";
#else
    static void Observe() { }
    static void ReportCollections() { }
#endif
}
