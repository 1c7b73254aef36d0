//! A job's columns, read from their files and uploaded.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use arrow::array::{Array, ArrayRef, new_empty_array};
use arrow::compute::concat;
use arrow::ipc::reader::FileReader;
use gpu_arrow_strings::{DeviceArray, Engine};

use crate::checksum::checksum;
use crate::floor::value_bytes;
use crate::job::{Column, Source};

pub(crate) struct Input {
    pub sources: Vec<Source>,
    pub host: Vec<ArrayRef>,
    pub device: Vec<DeviceArray<ArrayRef>>,
    pub checksum: String,
}

impl Input {
    pub fn read(sources: &[Source], folder: &Path, engine: &Engine) -> Result<Self> {
        let read = |source: &Source| {
            let path = folder.join(&source.file);
            read_column(&path, &source.column)
                .with_context(|| format!("cannot read {}", path.display()))
        };
        let host = sources.iter().map(read).collect::<Result<Vec<_>>>()?;
        let (device, checksum) = (upload(engine, &host)?, checksum(&host)?);
        Ok(Self { sources: sources.to_vec(), host, device, checksum })
    }

    pub fn value_bytes(&self) -> usize {
        self.host.iter().map(|column| value_bytes(column)).sum()
    }
}

pub(crate) fn upload(engine: &Engine, columns: &[ArrayRef]) -> Result<Vec<DeviceArray<ArrayRef>>> {
    columns.iter().map(|column| Ok(engine.upload(column)?)).collect()
}

fn read_column(path: &Path, column: &Column) -> Result<ArrayRef> {
    let reader = FileReader::try_new(File::open(path)?, None)?;
    let schema = reader.schema();
    let index = match column {
        Column::Index(index) => *index,
        Column::Name(name) => schema.index_of(name)?,
    };
    ensure!(index < schema.fields().len(), "there is no column {index}");
    let chunks: Result<Vec<_>> = reader.map(|batch| Ok(batch?.column(index).clone())).collect();
    Ok(match chunks?.as_slice() {
        [] => new_empty_array(schema.field(index).data_type()),
        chunks => join(chunks)?,
    })
}

pub(crate) fn join(batches: &[ArrayRef]) -> Result<ArrayRef> {
    Ok(concat(&batches.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?)
}
