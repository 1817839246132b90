// A mix of GCs at a pace that a person can read, for `./bootstrap demo`.
using System;
using System.Diagnostics;
using System.Threading;

static partial class Workload
{
    [Scenario("demo")]
    static void Demo(int seconds)
    {
        var cache = new Order[60_000];
        var clock = Stopwatch.StartNew();
        for (int round = 1; clock.Elapsed.TotalSeconds < seconds; round++)
        {
            // The gen0 budget follows the processor's cache size, so allocate until a GC comes.
            for (int seen = GC.CollectionCount(0), i = 0; GC.CollectionCount(0) == seen; i++)
            {
                var order = new Order { Lines = new byte[random.Next(16, 900)] };
                if (i % 25 == 0) cache[random.Next(cache.Length)] = order;
                if (round % 5 == 0 && i % 500 == 0) sink = RenderInvoice(400_000);
            }
            if (round % 8 == 0) FlushCaches(2);
            Thread.Sleep(250);
        }
    }
}
