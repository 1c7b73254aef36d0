//! Moving columns between Arrow's buffers, on the host or in another library, and our parts.

mod download;
mod export;
mod import;
mod raw_views;
mod text;
mod upload;
mod views;

pub(crate) use download::Download;
pub(crate) use download::{download, queue_all};
pub(crate) use export::export;
pub(crate) use import::import;
pub(crate) use upload::{constant, empty, upload_chunk, upload_column, upload_inputs};
