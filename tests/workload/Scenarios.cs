// Scenarios that each provoke one kind of GC behaviour.
using System;
using System.Collections.Generic;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

sealed class Order { public Order Next; public byte[] Lines; }
sealed class Session { public byte[] State = new byte[64]; ~Session() { } }

static partial class Workload
{
    [Scenario("storm")]
    static void Storm(int count)
    {
        for (int i = 0; i < count; i++) { sink = new byte[200]; GC.Collect(0); }
    }

    [Scenario("gusts")]
    static void Gusts(int count)
    {
        for (int i = 0; i < count; i++) { GC.Collect(0); if (i % 50 == 0) Thread.Sleep(10); }
    }

    [Scenario("steady")]
    static void Steady(int scale) => Steady(scale * 400_000, 20_000);

    static void Steady(int allocations, int cacheSize)
    {
        var cache = new Order[Math.Min(cacheSize, 10_000)];
        for (int i = 0; i < allocations; i++)
        {
            var order = new Order { Lines = new byte[random.Next(16, 900)] };
            if (i % 25 == 0) cache[random.Next(cache.Length)] = order;
            sink = order;
            Observe();
        }
    }

    [Scenario("background")]
    static void Background(int scale)
    {
        var chains = new Order[8_000];
        for (int i = 0; i < scale * 60_000; i++)
        {
            Order head = null;
            for (int k = 0; k < 60; k++) { head = new Order { Next = head, Lines = new byte[24] }; Observe(); }
            if (i % 2 == 0) chains[random.Next(chains.Length)] = head;
        }
    }

    [Scenario("loh")]
    static void LargeObjects(int scale)
    {
        var chains = new Order[4_000];
        for (int i = 0; i < chains.Length; i++)
            for (int k = 0; k < 100; k++) { chains[i] = new Order { Next = chains[i] }; Observe(); }
        var kept = new byte[24][];
        for (int i = 0; i < scale * 1_500; i++)
        {
            kept[random.Next(kept.Length)] = RenderInvoice(random.Next(90_000, 900_000));
            Observe();
            for (int k = 0; k < 100; k++) { sink = new byte[300]; Observe(); }
        }
        GC.KeepAlive(chains);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static byte[] RenderInvoice(int size) { largeBytes += (size + 24 + 7) & ~7; return new byte[size]; }

    [Scenario("induced")]
    static void Induced(int scale)
    {
        var kept = new List<Order>();
        for (int i = 0; i < scale * 28; i++)
        {
            for (int k = 0; k < 8_000; k++) { var o = new Order { Lines = new byte[200] }; if (k % 4 == 0) kept.Add(o); Observe(); }
            if (kept.Count > 7_000) kept.RemoveRange(0, 3_000);
            FlushCaches(i % 7);
            Observe();
            Thread.Sleep(5);
            Observe();
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void FlushCaches(int how)
    {
        switch (how)
        {
            case 0: GC.Collect(0); break;
            case 1: GC.Collect(1); break;
            case 2: GC.Collect(); break;
            case 3: GC.Collect(2, GCCollectionMode.Forced, false); break;
            case 4: GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce; GC.Collect(2, GCCollectionMode.Forced, true, true); break;
            case 5: if (Environment.Version.Major >= 7) GC.Collect(2, (GCCollectionMode)3, true, true); else GC.Collect(2, GCCollectionMode.Optimized); break;
            case 6: if (GC.TryStartNoGCRegion(4_000_000)) { Observe(); sink = new byte[1000]; GC.EndNoGCRegion(); } break;
        }
    }

    [Scenario("pinning")]
    static void Pinning(int scale)
    {
        var pins = new GCHandle[600];
        for (int i = 0; i < scale * 400_000; i++)
        {
            var buffer = new byte[random.Next(100, 1_200)];
            if (i % 400 == 0)
            {
                ref GCHandle pin = ref pins[random.Next(pins.Length)];
                if (pin.IsAllocated) pin.Free();
                pin = GCHandle.Alloc(buffer, GCHandleType.Pinned);
#if MODERN
                sink = GC.AllocateArray<byte>(4_096, pinned: true);
#endif
            }
            Observe();
        }
    }

    [Scenario("finalizers")]
    static void Finalizers(int scale)
    {
        for (int i = 0; i < scale * 300_000; i++) { sink = i % 150 == 0 ? new Session() : (object)new byte[700]; Observe(); }
    }

    // Heavy and idle spells, so that a dynamically sized server heap changes its heap count.
    [Scenario("bursts")]
    static void Bursts(int scale)
    {
        for (int round = 0; round < scale; round++)
        {
            Background(1);
            for (int i = 0; i < 25; i++) { Steady(8_000, 100); Thread.Sleep(40); }
        }
    }

    // One GC every 250 ms, each announced with its CLOCK_MONOTONIC time: for measuring a monitor's delay.
    [Scenario("paced")]
    static void Paced(int count)
    {
        for (int i = 0; i < count; i++)
        {
            Thread.Sleep(200 + random.Next(100));
            GC.Collect(0);
            Console.WriteLine($"gc {GC.CollectionCount(0)} {System.Diagnostics.Stopwatch.GetTimestamp()}");
        }
    }
}
