# For `promtool test rules`: each rule fires for the sick process, and not for the healthy one.
rule_files:
  - ../../../examples/deploy/prometheus-rules.yaml
tests:
  - interval: 1m
    input_series:
      - series: dotnet_gc_pause_time_seconds_total{process="Sick"}
        values: 0+12x15
      - series: dotnet_gc_pause_time_seconds_total{process="Well"}
        values: 0+3x15
      - series: dotnet_gc_pause_duration_seconds_count{process="Sick",type="NonConcurrentGC"}
        values: 0+10x15
      - series: dotnet_gc_pause_duration_seconds_bucket{process="Sick",type="NonConcurrentGC",le="0.25"}
        values: 0+9x15
      - series: dotnet_gc_pause_duration_seconds_count{process="Well",type="NonConcurrentGC"}
        values: 0+10x15
      - series: dotnet_gc_pause_duration_seconds_bucket{process="Well",type="NonConcurrentGC",le="0.25"}
        values: 0+10x15
      - series: dotnet_gc_last_collection_memory_load_ratio{process="Sick"}
        values: 0.95+0x15
      - series: dotnet_gc_last_collection_memory_load_ratio{process="Well"}
        values: 0.5+0x15
      - series: gcmon_failed_deliveries_total{instance="sick"}
        values: 0+1x15
      - series: gcmon_failed_deliveries_total{instance="well"}
        values: 3+0x15
    alert_rule_test:
      - eval_time: 15m
        alertname: DotnetGcTimePaused
        exp_alerts:
          - exp_labels: { process: Sick, severity: critical }
            exp_annotations: { summary: Sick is paused 20% of the time }
      - eval_time: 15m
        alertname: DotnetGcLongPauses
        exp_alerts:
          - exp_labels: { process: Sick, severity: warning }
            exp_annotations: { summary: Sick had a GC pause of over 250 ms }
      - eval_time: 15m
        alertname: DotnetGcMemoryLoad
        exp_alerts:
          - exp_labels: { process: Sick, severity: critical }
            exp_annotations: { summary: Sick sees a memory load of 95% }
      - eval_time: 15m
        alertname: GcmonTrouble
        exp_alerts:
          - exp_labels: { instance: sick, severity: warning }
            exp_annotations: { summary: gcmon-lua on sick is missing GCs or alerts; read its log }
