// A .NET program that loads libgcmon, watches its own GCs, and compares them with its own counts.
// Run it with libgcmon.so on the library path:  LD_LIBRARY_PATH=build dotnet run
using System;
using System.Runtime.InteropServices;
using System.Threading;

if (Gcmon.Start(pid: 0, out var error) is var monitor && monitor == 0 || !Gcmon.Wait(monitor, 30_000, out error))
{
    Console.Error.WriteLine(error.Message);
    return 1;
}
int gcsBefore = GC.CollectionCount(0), gen2Before = GC.CollectionCount(2);
TimeSpan pausedBefore = GC.GetTotalPauseDuration();

// Enough live objects for gen2 to be worth collecting in the background.
var cache = new object[1_000_000];
for (int i = 0; i < 3 * cache.Length; i++)
    cache[i % cache.Length] = new byte[40];

// A profiler that asks for GC callbacks turns background GCs off. This does not.
Gcmon.Snapshot snapshot;
GC.Collect(); // It waits for any background GC that is under way.
GC.Collect(2, GCCollectionMode.Forced, blocking: false);
int gcs = GC.CollectionCount(0) - gcsBefore;
for (int tries = 0; (snapshot = Gcmon.Take(monitor)).Count < gcs && tries < 3000; tries++)
    Thread.Sleep(10);
GC.KeepAlive(cache);

double pausedMs = (GC.GetTotalPauseDuration() - pausedBefore).TotalMilliseconds;
Console.WriteLine($"GCs: {snapshot.Count}, the runtime counts {gcs}");
Console.WriteLine($"gen2 GCs: {snapshot.Gen2.Count}, the runtime counts {GC.CollectionCount(2) - gen2Before}");
Console.WriteLine($"paused ms: {snapshot.PauseMs:F3}, the runtime counts {pausedMs:F3}");
Console.WriteLine($"last GC: {Marshal.PtrToStringUTF8(Gcmon.TypeName(snapshot.LastType))}");
return 0; // There is no need to stop the monitor first.

static class Gcmon
{
    [StructLayout(LayoutKind.Sequential, CharSet = CharSet.Ansi)]
    public struct Error
    {
        public int Kind;
        [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 1024)] public string Message;
    }

    public record struct GenerationTotals(long Count, double PauseMs, double DurationMs, long Reserved);

    // The start of struct gcmon_snapshot. The library fills in only as much as Size says.
    [StructLayout(LayoutKind.Sequential)]
    public struct Snapshot
    {
        public nuint Size;
        public long State, Gaps;
        public long Count, InducedCount;
        public double ElapsedMs, PauseMs, MaxPauseMs, PausePercent;
        public long AllocatedBytes, AllocatedExact, LostEvents;
        public GenerationTotals Gen0, Gen1, Gen2;
        public long Reserved1, Reserved2, Reserved3, Reserved4;
        public long LastIndex, LastGen, LastType, LastReason;
    }

    public static Snapshot Take(nint monitor)
    {
        var snapshot = new Snapshot { Size = (nuint)Marshal.SizeOf<Snapshot>() };
        Fill(monitor, ref snapshot);
        return snapshot;
    }

    [DllImport("gcmon", EntryPoint = "gcmon_monitor_start")]
    public static extern nint Start(int pid, out Error error);

    [DllImport("gcmon", EntryPoint = "gcmon_monitor_wait")]
    [return: MarshalAs(UnmanagedType.U1)]
    public static extern bool Wait(nint monitor, int timeoutMs, out Error error);

    [DllImport("gcmon", EntryPoint = "gcmon_monitor_snapshot"), SuppressGCTransition]
    static extern void Fill(nint monitor, ref Snapshot snapshot);

    [DllImport("gcmon", EntryPoint = "gcmon_type_name")]
    public static extern nint TypeName(long type);
}
