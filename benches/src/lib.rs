//! Workloads and timing shared by `compare`, `stress` and the criterion benchmarks.

pub mod call;
mod card;
mod checksum;
mod dialect;
pub mod expected;
mod floor;
mod input;
pub mod job;
pub mod measure;
pub mod reference;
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
