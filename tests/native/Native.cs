// A NativeAOT program to monitor. For each line of input it collects once, and prints the GC's number.
using System;

Console.WriteLine("ready");
while (Console.ReadLine() != null)
{
    GC.Collect(0);
    Console.WriteLine($"collected {GC.CollectionCount(0)}");
}
