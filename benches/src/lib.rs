//! Workloads and timing shared by `compare`, `programs` and the criterion benchmarks.

mod call;
mod card;
pub mod cases;
mod checksum;
mod dialect;
mod floor;
mod input;
pub mod job;
pub mod measure;
mod task;
pub mod timing;
pub mod workloads;

use gpu_arrow_strings::{Backend, Engine, EngineBuilder};

/// Builds an engine that demands the GPU, unless `GPU_ARROW_STRINGS_BACKEND` asks for the CPU.
pub fn demanded_engine(builder: EngineBuilder) -> anyhow::Result<Engine> {
    let engine = builder.clone().build()?;
    Ok(match engine.backend() {
        Backend::Auto => builder.backend(Backend::Gpu).build()?,
        _ => engine,
    })
}
