//! One column of a file or a folder, in batches large enough to feed a GPU.

mod delimited;
mod folder;
mod ipc;
mod json_lines;
mod parquet;
mod pick;
mod regroup;
mod seam;
mod source;
pub(crate) mod text;
mod unpack;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow, bail};
use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use clap::Args;

use crate::format::{Format, TextTable};
pub(crate) use folder::entries as folder_entries;
pub(crate) use source::STDIN;
use source::Source;

const BATCH_BYTES: usize = 32 << 20;

/// Which column of a table to read.
#[derive(Clone, Debug)]
pub enum Wanted {
    /// The one of this name. `a.b` is the field `b` of the struct `a`.
    Named(String),
    /// As `Named`, but text formats give booleans and numbers in place of strings.
    NamedValues(String),
    /// The only one, or the only one of strings.
    Strings,
    /// The only one, or the only one of booleans or numbers.
    Values,
}

impl Wanted {
    fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) | Self::NamedValues(name) => Some(name),
            Self::Strings | Self::Values => None,
        }
    }
}

// What the user says of a text file with columns, since nothing is guessed from its content.
#[derive(Args, Clone, Copy, Debug, Default)]
pub(crate) struct Dialect {
    /// The format of text with columns, where the file's name does not give it
    #[arg(long, requires = "column")]
    format: Option<TextTable>,
    /// The character between the fields of CSV, such as ';'
    #[arg(long, value_name = "CHAR", requires = "column", value_parser = delimited::delimiter)]
    delimiter: Option<u8>,
    /// Reads a quote in CSV or TSV as an ordinary character
    #[arg(long, requires = "column")]
    no_quotes: bool,
}

struct Column {
    /// Its name in a Parquet or IPC file.
    name: Option<String>,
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
    /// Opens a file, a pipe, a folder of part files, or stdin for `-`.
    pub fn open(path: &Path, wanted: Wanted) -> Result<Self> {
        Self::open_as(path, wanted, Dialect::default())
    }

    pub(crate) fn open_as(path: &Path, wanted: Wanted, dialect: Dialect) -> Result<Self> {
        let open = move |path: &Path| open_column(Source::open(path)?, &wanted, dialect);
        let is_folder = path != STDIN && path.is_dir();
        let column = if is_folder { folder::column(path, open) } else { open(path) };
        let column = column.with_context(|| cannot_read(path))?;
        let (sender, batches) = sync_channel(0);
        let reader = thread::spawn(move || {
            // Sending fails when the caller wants no more.
            let _ =
                regroup::joined(column.batches, BATCH_BYTES / 2).try_for_each(|b| sender.send(b));
        });
        Ok(Self { path: path.into(), data_type: column.data_type, batches, reader: Some(reader) })
    }

    /// The type of every batch. Dictionaries and runs are unpacked, and binary rows are strings.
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

fn open_column(source: Source, wanted: &Wanted, dialect: Dialect) -> Result<Column> {
    match source.format() {
        Format::Parquet => parquet::column(source.into_file()?, wanted),
        Format::IpcFile => ipc::file_column(source.into_file()?, wanted),
        Format::IpcStream => ipc::stream_column(source.into_bytes(), wanted),
        Format::Text => match wanted {
            Wanted::Named(name) => text_column(source, name, dialect),
            Wanted::NamedValues(name) => text_column(source, name, dialect).map(text::as_numbers),
            Wanted::Strings | Wanted::Values => Ok(text::column(source.into_text()?)),
        },
    }
}

fn text_column(source: Source, name: &str, dialect: Dialect) -> Result<Column> {
    let format = dialect.format.or(TextTable::of_name(source.name()));
    let delimiter = match (dialect.delimiter, format) {
        (Some(delimiter), _) => delimiter,
        (_, Some(TextTable::Csv)) => b',',
        (_, Some(TextTable::Tsv)) => b'\t',
        (_, Some(TextTable::Jsonl)) => return Ok(json_lines::column(source.into_text()?, name)),
        (_, None) => bail!(
            "a text file has no column {name:?}: drop --column, or give --format csv, tsv or jsonl"
        ),
    };
    delimited::column(source.into_text()?, name, delimiter, !dialect.no_quotes)
}
