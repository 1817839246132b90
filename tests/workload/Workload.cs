// A .NET program to monitor: Workload [SCENARIO [SEED [SCALE]]]
//
// It prints "ready", then obeys one command a line on standard input:
//   collect N [GEN]      induce N collections of generation GEN (default 0)
//   storm N              N gen0 collections, as fast as possible
//   run SCENARIO SCALE   any scenario
//   report               nothing but the answer
//   monitored            wait until an event session asks for GC events (from .NET 6)
//   exit [STATUS]        exit at once
//   throw                die of an unhandled exception
//   go                   (also an empty line, or the end of input) run SCENARIO and one last full GC,
//                        print a JSON line for each GC observed, the totals and "done", then exit
//                        when standard input closes
// The first five answer with one line, {"totals":{...}}.
//
// To add a scenario, put this in a new file of this folder:
//   static partial class Workload
//   {
//       [Scenario("tiny")]
//       static void Tiny(int scale) { for (int i = 0; i < scale; i++) { sink = new byte[8]; Observe(); } }
//   }
// It must compile for .NET Core 3.1; `#if MODERN` guards what needs .NET 5.
using System;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Reflection;
using System.Threading;

[AttributeUsage(AttributeTargets.Method)]
sealed class ScenarioAttribute : Attribute
{
    public ScenarioAttribute(string name) => Name = name;
    public string Name { get; }
}

static partial class Workload
{
    static Random random;
    static object sink;

    static void Main(string[] args)
    {
        var scenario = FindScenario(args.ElementAtOrDefault(0) ?? "interactive");
        random = new Random(Number(args, 1, 1));
        Console.WriteLine("ready");
        for (string line; (line = Console.ReadLine()) is not (null or "" or "go");)
        {
            Obey(line.Split(' '));
            ReportTotals(GC.GetTotalAllocatedBytes(false));
        }

        scenario(Number(args, 2, 1));
        long allocatedBytes = GC.GetTotalAllocatedBytes(true);
        GC.Collect();
        Observe();
        ReportCollections();
        ReportTotals(allocatedBytes);
        Console.WriteLine("done");
        Console.In.ReadToEnd();
    }

    // Only the commands.
    [Scenario("interactive")]
    static void Interactive(int scale) { }

    static void Obey(string[] words)
    {
        switch (words[0])
        {
            case "collect":
                for (int i = Number(words, 1, 1); i > 0; i--) { GC.Collect(Number(words, 2, 0)); Observe(); }
                break;
            case "storm": Storm(Number(words, 1, 1)); break;
            case "run": FindScenario(words[1])(Number(words, 2, 1)); break;
            case "report": break;
            case "monitored": WaitForSession(); break;
            case "exit": Environment.Exit(Number(words, 1, 0)); break;
            case "throw": throw new InvalidOperationException("thrown on request");
            default: throw new ArgumentException($"unknown command: {words[0]}");
        }
    }

    static void WaitForSession()
    {
        var runtime = EventSource.GetSources().First(source => source.Name == "Microsoft-Windows-DotNETRuntime");
        while (!runtime.IsEnabled(EventLevel.Informational, (EventKeywords)1)) Thread.Sleep(5);
    }

    static Action<int> FindScenario(string name)
    {
        var method = typeof(Workload).Assembly.GetTypes()
            .SelectMany(type => type.GetMethods(BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic))
            .SingleOrDefault(candidate => candidate.GetCustomAttribute<ScenarioAttribute>()?.Name == name)
            ?? throw new ArgumentException($"unknown scenario: {name}");
        return (Action<int>)method.CreateDelegate(typeof(Action<int>));
    }

    static int Number(string[] words, int position, int otherwise) =>
        position < words.Length ? int.Parse(words[position]) : otherwise;
}
