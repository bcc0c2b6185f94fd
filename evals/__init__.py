"""Playing and measuring: sweeps, measurements, baselines, benchmarks, reports and audits."""
