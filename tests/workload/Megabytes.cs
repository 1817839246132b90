static partial class Workload
{
    // So many MB of small objects, and nothing else.
    [Scenario("megabytes")]
    static void Megabytes(int count)
    {
        for (int i = 0; i < count * 1_000; i++) sink = new byte[1_000 - 24];
    }
}
