//! One column of a Parquet or Arrow IPC file.

use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Result, bail};
use arrow::array::RecordBatchReader;
use arrow::datatypes::{DataType, Schema};
use arrow::ipc::reader::{FileReader, StreamReader};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::metadata::RowGroupMetaData;

use super::{BATCH_BYTES, Column, Wanted};

/// Older writers record only encoded sizes, which may be far below the decoded ones.
const MAX_PARQUET_BATCH_ROWS: usize = 64 << 10;

pub(super) fn parquet(file: File, wanted: &Wanted) -> Result<Column> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
    let projection =
        ProjectionMask::roots(builder.parquet_schema(), [pick(builder.schema(), wanted)?]);
    let row_bytes = |group: &RowGroupMetaData| {
        let chunks = group.columns().iter().enumerate();
        let sizes = chunks.filter(|(leaf, _)| projection.leaf_included(*leaf)).map(|(_, chunk)| {
            chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size())
        });
        sizes.max().unwrap_or(0) / group.num_rows().max(1)
    };
    let widest = builder.metadata().row_groups().iter().map(row_bytes).fold(1, i64::max);
    let rows = (BATCH_BYTES / widest as usize).clamp(1, MAX_PARQUET_BATCH_ROWS);
    Ok(column(builder.with_projection(projection).with_batch_size(rows).build()?, 0))
}

pub(super) fn ipc_file(mut file: BufReader<File>, wanted: &Wanted) -> Result<Column> {
    let index = pick(&FileReader::try_new(&mut file, None)?.schema(), wanted)?;
    Ok(column(FileReader::try_new(file, Some(vec![index]))?, 0))
}

pub(super) fn ipc_stream(source: impl Read + Send + 'static, wanted: &Wanted) -> Result<Column> {
    let reader = StreamReader::try_new(source, None)?;
    let index = pick(&reader.schema(), wanted)?;
    Ok(column(reader, index))
}

fn column(reader: impl RecordBatchReader + Send + 'static, index: usize) -> Column {
    Column {
        data_type: reader.schema().field(index).data_type().clone(),
        batches: Box::new(reader.map(move |batch| Ok(batch?.column(index).clone()))),
    }
}

fn pick(schema: &Schema, wanted: &Wanted) -> Result<usize> {
    let fields = schema.fields();
    let fits = |index: &usize| match (wanted, value_type(fields[*index].data_type())) {
        (Wanted::Named(name), _) => fields[*index].name() == name,
        _ if fields.len() == 1 => true,
        (Wanted::Strings, values) => values.is_string(),
        (Wanted::Values, values) => *values == DataType::Boolean || values.is_numeric(),
    };
    let problem = match (&(0..fields.len()).filter(fits).collect::<Vec<_>>()[..], wanted) {
        ([index], _) => return Ok(*index),
        ([], Wanted::Named(name)) => format!("there is no column {name:?}"),
        (_, Wanted::Named(name)) => format!("several columns are named {name:?}"),
        ([], _) => "no column is of a type that the function takes".to_owned(),
        _ => "several columns would do, so name one with --column".to_owned(),
    };
    let columns = fields.iter().map(|field| format!("{:?} ({})", field.name(), field.data_type()));
    bail!("{problem}; the columns are {}", columns.collect::<Vec<_>>().join(", "))
}

/// The type of the rows, whether or not a dictionary encodes them.
pub(crate) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => values,
        plain => plain,
    }
}
