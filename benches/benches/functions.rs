//! Criterion benchmarks of every function, on the GPU and on one core beside its reference.

use std::cell::LazyCell;
use std::time::Duration;

use arrow::array::ArrayRef;
use benches::{cases, demanded_engine};
use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use gpu_arrow_strings::{Backend, Engine};
use test_kit::Operand;

fn every_function(criterion: &mut Criterion) {
    let gpu = demanded_engine(Engine::builder());
    let gpu = gpu.inspect_err(|error| eprintln!("timing the CPU alone: {error}")).ok();
    let gpu = gpu.filter(|engine| engine.backend() == Backend::Gpu);
    let cpu = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build().unwrap();
    for case in cases::all() {
        let (call, mut group) =
            (case.call.compiled().unwrap(), criterion.benchmark_group(case.name));
        group.sampling_mode(SamplingMode::Flat).sample_size(10);
        group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_millis(500));
        // Only the selected cases make their columns.
        let share = |name: &&str| cases::share(name, 1).unwrap();
        let columns = LazyCell::new(|| Vec::<ArrayRef>::from_iter(case.columns.iter().map(share)));
        if let Some(gpu) = &gpu {
            group.bench_function("resident", |bencher| {
                let uploaded = Vec::from_iter(columns.iter().map(|own| gpu.upload(own).unwrap()));
                bencher.iter(|| call.run(Vec::from_iter(&uploaded)).unwrap());
            });
        }
        for (variant, engine) in gpu.iter().map(|gpu| ("gpu", gpu)).chain([("cpu", &cpu)]) {
            group.bench_function(variant, |bencher| {
                let bound = Vec::from_iter(columns.iter().map(|own| engine.bind(own)));
                bencher.iter(|| call.run(Vec::from_iter(&bound)).unwrap());
            });
        }
        group.bench_function("arrow", |bencher| {
            let operands = Vec::from_iter(columns.iter().cloned().map(Operand::Column));
            bencher.iter(|| call.reference(&operands).unwrap());
        });
    }
}

criterion_group!(functions, every_function);
criterion_main!(functions);
