//! Criterion benchmarks: every function on our CPU back end beside its reference, on one core and
//! on all. `programs functions` times the same cases quickly.

#[path = "../src/bin/programs/cases/mod.rs"]
mod cases;

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};

use cases::Cores;

fn every_function(criterion: &mut Criterion) {
    let mut one_and_all = Cores::one_and_all(1).unwrap();
    for case in cases::all() {
        let mut group = criterion.benchmark_group(case.name);
        group.sampling_mode(SamplingMode::Flat);
        for (name, cores) in &mut one_and_all {
            let mut is_prepared = false;
            for variant in ["cpu", "arrow"] {
                group.bench_function(BenchmarkId::new(variant, &name), |bencher| {
                    // Here, so that only the selected cases make their columns.
                    if !is_prepared {
                        cores.prepare(&case).unwrap();
                        is_prepared = true;
                    }
                    match variant {
                        "cpu" => bencher.iter(|| cores.ours(&case).unwrap()),
                        _ => bencher.iter(|| cores.reference(&case).unwrap()),
                    }
                });
            }
        }
    }
}

criterion_group! {
    name = functions;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(500));
    targets = every_function
}
criterion_main!(functions);
