//! Moving columns between Arrow's buffers and the device.

mod chunk;
mod crew;
mod output;
mod pipeline;
mod sink;
mod turns;
mod undecided;
mod upload;

pub(super) use crew::Crew;
pub(super) use pipeline::stream;
pub(super) use sink::{Expected, Sink};
pub(super) use undecided::UndecidedRows;
pub(super) use upload::upload;
