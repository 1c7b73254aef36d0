//! Workloads and timing shared by `compare` and the criterion benchmarks.
