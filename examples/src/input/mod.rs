//! One column of a text, Parquet or Arrow IPC file, in batches large enough to feed a GPU.

mod regroup;
mod table;
pub(crate) mod text;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow, bail};
use arrow::array::ArrayRef;
use arrow::datatypes::DataType;

use crate::format::Format;
pub(crate) use table::value_type;

const BATCH_BYTES: usize = 32 << 20;

/// Which column of a table to read.
#[derive(Clone, Debug)]
pub enum Wanted {
    /// The one of this name.
    Named(String),
    /// The only one, or the only one of strings.
    Strings,
    /// The only one, or the only one of booleans or numbers.
    Values,
}

struct Column {
    data_type: DataType,
    batches: Box<dyn Iterator<Item = Result<ArrayRef>> + Send>,
}

/// The batches of a column. A thread reads the next one while the caller works on the last.
pub struct Input {
    path: PathBuf,
    data_type: DataType,
    batches: Receiver<Result<ArrayRef>>,
    reader: Option<JoinHandle<()>>,
}

impl Input {
    /// Opens a file, or a pipe of text or of an IPC stream.
    pub fn open(path: &Path, wanted: Wanted) -> Result<Self> {
        let column = open_column(path, &wanted).with_context(|| cannot_read(path))?;
        let (sender, batches) = sync_channel(0);
        let reader = thread::spawn(move || {
            // Sending fails when the caller wants no more.
            let _ = regroup::to_size(column.batches, BATCH_BYTES).try_for_each(|b| sender.send(b));
        });
        Ok(Self { path: path.into(), data_type: column.data_type, batches, reader: Some(reader) })
    }

    /// The type of every batch.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }
}

impl Iterator for Input {
    type Item = Result<ArrayRef>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.batches.recv().ok().or_else(|| {
            // Arrow's decoders panic on some damaged files, which must not look like their end.
            self.reader.take()?.join().err().map(|_| Err(anyhow!("the file is damaged")))
        })?;
        Some(batch.with_context(|| cannot_read(&self.path)))
    }
}

pub(crate) fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

fn open_column(path: &Path, wanted: &Wanted) -> Result<Column> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    // A table's name is believed, so that a truncated one is an error and not a text.
    let format = Format::of_content(file.fill_buf()?).or(Format::of_name(path));
    match (format, wanted) {
        (Some(Format::Parquet), _) => table::parquet(file.into_inner(), wanted),
        (Some(Format::IpcFile), _) => table::ipc_file(file, wanted),
        (Some(Format::IpcStream), _) => table::ipc_stream(file, wanted),
        (_, Wanted::Named(name)) => bail!("a text file has no column {name:?}: drop --column"),
        _ => Ok(Column { data_type: DataType::Utf8, batches: Box::new(text::batches(file)) }),
    }
}
