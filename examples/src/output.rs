//! Where results go: lines of text, or a file that appears under its name only when complete.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef, TimestampMicrosecondType};
use arrow::ipc::writer::{FileWriter, StreamWriter};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::format::Format;
use crate::json::row_value;

/// A Parquet row group is held in memory until it is written.
const MAX_ROW_GROUP_BYTES: usize = 128 << 20;

pub(crate) trait Output {
    fn write(&mut self, results: ArrayRef) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// A result a line. A string is printed as it is unless it [`needs_quotes`], and a timestamp as in
/// RFC 3339. All else is JSON.
pub(crate) struct Printer<W: Write>(BufWriter<W>);

impl<W: Write> Printer<W> {
    pub(crate) fn new(sink: W) -> Self {
        Self(BufWriter::with_capacity(1 << 16, sink))
    }
}

impl<W: Write> Output for Printer<W> {
    fn write(&mut self, results: ArrayRef) -> Result<()> {
        let results = match results.as_primitive_opt::<TimestampMicrosecondType>() {
            // Arrow knows a zone by its name only with a database of them.
            Some(times) => cast(&times.clone().with_timezone("+00:00"), &DataType::Utf8)?,
            None => results,
        };
        for row in 0..results.len() {
            match row_value(&results, row)? {
                Value::String(text) if !needs_quotes(&text) => writeln!(self.0, "{text}")?,
                value => writeln!(self.0, "{value}")?,
            }
        }
        Ok(self.0.flush()?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

/// Whether the bare text would be several lines, or the line of a null or of a string in quotes.
fn needs_quotes(text: &str) -> bool {
    let is_line_of = |other: String| {
        serde_json::to_string(&other).is_ok_and(|json| json == text) && needs_quotes(&other)
    };
    text == "null"
        || text.contains('\n')
        || text.contains('\r')
        || (text.starts_with('"') && serde_json::from_str(text).is_ok_and(is_line_of))
}

/// The file that writing to `path` replaces. Through a symbolic link, that is the link's target.
pub(crate) fn destination(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path))
}

enum Encoder {
    Text(Printer<File>),
    Parquet(ArrowWriter<File>),
    IpcFile(FileWriter<BufWriter<File>>),
    IpcStream(StreamWriter<BufWriter<File>>),
}

/// A file of one column, written beside its destination and renamed at the end.
pub(crate) struct OutputFile {
    destination: PathBuf,
    draft: NamedTempFile,
    schema: SchemaRef,
    encoder: Encoder,
}

impl OutputFile {
    pub(crate) fn create(path: &Path, column: Field) -> Result<Self> {
        let format = Format::of_name(path)
            .with_context(|| format!("the name must end in {}", Format::EXTENSIONS))?;
        let destination = destination(path)?;
        let replaced = fs::metadata(&destination).ok();
        ensure!(replaced.as_ref().is_none_or(|old| old.is_file()), "it is not a regular file");
        let draft = tempfile::Builder::new()
            .prefix(".apply-")
            .suffix(".partial")
            .permissions(replaced.map_or(Permissions::from_mode(0o666), |old| old.permissions()))
            .tempfile_in(destination.parent().context("it is in no folder")?)?;

        let stored = stored_type(column.data_type());
        let column = column.with_data_type(stored);
        let (file, schema) = (draft.as_file().try_clone()?, Arc::new(Schema::new(vec![column])));
        let encoder = match format {
            Format::Text => Encoder::Text(Printer::new(file)),
            Format::Parquet => {
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_max_row_group_bytes(Some(MAX_ROW_GROUP_BYTES))
                    .build();
                Encoder::Parquet(ArrowWriter::try_new(file, schema.clone(), Some(properties))?)
            }
            Format::IpcFile => Encoder::IpcFile(FileWriter::try_new_buffered(file, &schema)?),
            Format::IpcStream => Encoder::IpcStream(StreamWriter::try_new_buffered(file, &schema)?),
        };
        Ok(Self { destination, draft, schema, encoder })
    }
}

/// Inner views would bring all of their buffers along, and pandas cannot read a list of them.
fn stored_type(results: &DataType) -> DataType {
    match results {
        DataType::List(item) if *item.data_type() == DataType::Utf8View => {
            DataType::new_list(DataType::LargeUtf8, true)
        }
        DataType::Struct(fields) => {
            let stored = |field: &FieldRef| match field.data_type() {
                DataType::Utf8View => Field::new(field.name(), DataType::LargeUtf8, true),
                _ => Field::clone(field),
            };
            DataType::Struct(fields.iter().map(stored).collect())
        }
        other => other.clone(),
    }
}

impl Output for OutputFile {
    fn write(&mut self, results: ArrayRef) -> Result<()> {
        let results = match results.as_string_view_opt() {
            // IPC would write all of the buffers that the views point into.
            Some(views) => Arc::new(views.gc()),
            None => cast(&results, self.schema.field(0).data_type())?,
        };
        let batch = RecordBatch::try_new(self.schema.clone(), vec![results.clone()])?;
        match &mut self.encoder {
            Encoder::Text(printer) => printer.write(results)?,
            Encoder::Parquet(writer) => writer.write(&batch)?,
            Encoder::IpcFile(writer) => writer.write(&batch)?,
            Encoder::IpcStream(writer) => writer.write(&batch)?,
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        match self.encoder {
            Encoder::Text(_) => {}
            Encoder::Parquet(writer) => drop(writer.close()?),
            Encoder::IpcFile(mut writer) => writer.finish()?,
            Encoder::IpcStream(mut writer) => writer.finish()?,
        }
        self.draft.as_file().sync_all()?;
        self.draft.persist(self.destination).map_err(|failure| failure.error)?;
        Ok(())
    }
}
