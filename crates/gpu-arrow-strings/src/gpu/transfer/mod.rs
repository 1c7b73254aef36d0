//! Moving columns between Arrow's buffers and the device.

mod download;
mod text;
mod upload;

pub(crate) use download::Download;
pub(super) use download::{download, queue_all};
pub(super) use upload::{constant, empty, upload_chunk, upload_column};
