// Scenarios for tests/bench.
using System;
using System.Runtime.CompilerServices;

static partial class Workload
{
    // GCs under 100 frames, which a session that takes stacks must walk for each event.
    [Scenario("deep-gusts")]
    static void DeepGusts(int count) => GustsUnder(100, count);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void GustsUnder(int frames, int count)
    {
        if (frames > 0) GustsUnder(frames - 1, count);
        else Gusts(count);
    }

    // Something for every detail to report.
    [Scenario("medley")]
    static void Medley(int rounds)
    {
        Finalizers(rounds);
        LargeObjects(rounds);
        Gusts(100 * rounds);
        Pinning(rounds); // Last, since its objects stay pinned.
    }
}
