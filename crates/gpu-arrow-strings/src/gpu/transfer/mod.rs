//! Moving columns between Arrow's buffers, on the host or in another library, and our parts.

mod download;
mod export;
mod import;
mod text;
mod upload;

pub(crate) use download::Download;
pub(crate) use download::{download, queue_all};
pub(crate) use export::export;
pub(crate) use import::import;
pub(crate) use upload::{constant, empty, upload_chunk, upload_column};
