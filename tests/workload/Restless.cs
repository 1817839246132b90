// Scenarios for attaching to a process that is busy, or large.
using System;
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Emit;
using System.Threading;

static partial class Workload
{
    static volatile bool calm;
    static Thread restless;
    static long longestStallTicks;

    static void Repeat(Action step)
    {
        calm = false;
        restless = new Thread(() => { while (!calm) step(); }) { IsBackground = true };
        restless.Start();
    }

    // Gen0 collections on another thread, until "calm".
    [Scenario("tempest")]
    static void Tempest(int scale) => Repeat(() => GC.Collect(0));

    // Background collections back to back, with foreground ones inside them, until "calm".
    [Scenario("churn")]
    static void Churn(int scale)
    {
        Order chain = null;
        for (int i = 0; i < scale * 500_000; i++) chain = new Order { Next = chain };
        Repeat(() =>
        {
            GC.Collect(2, GCCollectionMode.Forced, blocking: false);
            for (int i = 0; i < 3; i++) { Thread.Sleep(1); GC.Collect(0); }
            GC.KeepAlive(chain);
        });
    }

    // Collects and compiles in turn until "calm", and times the longest turn.
    [Scenario("pulse")]
    static void Pulse(int scale)
    {
        longestStallTicks = 0;
        Repeat(() =>
        {
            long began = Stopwatch.GetTimestamp();
            GC.Collect(0);
            CompileMethods(1);
            longestStallTicks = Math.Max(longestStallTicks, Stopwatch.GetTimestamp() - began);
            Thread.Sleep(5);
        });
    }

    [Scenario("calm")]
    static void Calm(int scale)
    {
        calm = true;
        restless.Join();
        Console.WriteLine($"longest stall {longestStallTicks * 1000 / Stopwatch.Frequency} ms");
    }

    static ModuleBuilder generated;
    static int generatedTypes;

    [Scenario("methods")]
    static void CompileMethods(int count)
    {
        generated ??= AssemblyBuilder
            .DefineDynamicAssembly(new AssemblyName("Generated"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("Generated");
        for (; count > 0; count -= 100)
        {
            var type = generated.DefineType($"Generated.Services.Handler{generatedTypes++}", TypeAttributes.Public);
            for (int i = 0; i < Math.Min(count, 100); i++)
                type.DefineMethod($"Handle{i}", MethodAttributes.Public | MethodAttributes.Static)
                    .GetILGenerator().Emit(OpCodes.Ret);
            foreach (var method in type.CreateType().GetMethods(BindingFlags.Public | BindingFlags.Static))
                System.Runtime.CompilerServices.RuntimeHelpers.PrepareMethod(method.MethodHandle);
        }
    }
}
