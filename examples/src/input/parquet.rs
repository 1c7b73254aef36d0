//! One column of a Parquet file.

use std::fs::File;
use std::iter;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow::datatypes::{DataType, Field, Fields, Schema};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::Type as PhysicalType;
use parquet::file::metadata::{
    FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::pick::pick;
use super::seam::ensure_one_file;
use super::unpack::{self, string_type, value_type};
use super::{Column, Wanted};

/// Few, because a batch holds on to the pages of all its rows, and any of them may be long.
const STRING_BATCH_ROWS: usize = 128;
const VALUE_BATCH_ROWS: usize = 8192;

pub(super) fn column(file: File, wanted: &Wanted) -> Result<Column> {
    let footer = ParquetMetaDataReader::new().parse_and_finish(&file)?;
    let chunks = footer.row_groups().iter().flat_map(RowGroupMetaData::columns);
    let data_bytes = chunks.map(|chunk| i128::from(chunk.compressed_size())).sum();
    ensure_one_file(&file, data_bytes, b"PAR1PAR1\x15")?;
    let place = pick(&fields(footer.file_metadata()), wanted)?;
    let is_text = string_type(value_type(&place.data_type)).is_some();
    let batch_rows = if is_text { STRING_BATCH_ROWS } else { VALUE_BATCH_ROWS };
    let metadata = only_column(&footer, &place.path, is_text)
        .with_context(|| format!("the column {:?} cannot be decoded", place.name))?;
    let mut reader = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata)
        .with_batch_size(batch_rows)
        .build()?;

    let promised = footer.row_groups().iter().map(|group| i128::from(group.num_rows())).sum();
    let mut found = 0;
    let mut next_array = move || {
        let Some(batch) = reader.next().transpose()? else {
            ensure!(found >= promised, "the file is damaged: it holds {found} of {promised} rows");
            return Ok(None);
        };
        found += batch.num_rows() as i128;
        Ok(Some(batch.column(0).clone()))
    };
    let path = vec![0; place.path.len() - 1];
    Ok(unpack::column(place, path, iter::from_fn(move || next_array().transpose())))
}

/// The columns as the writer typed them or, if arrow lacks one of its types, as Parquet does.
fn fields(footer: &FileMetaData) -> Fields {
    let alone = |column: &TypePtr| -> Result<Field> {
        let root = Type::group_type_builder("").with_fields(vec![column.clone()]).build()?;
        let schema = parquet_to_arrow_schema(&SchemaDescriptor::new(Arc::new(root)), None)?;
        Ok(schema.field(0).clone())
    };
    // This type is picked only by name, and decoding the column then gives the error again.
    let unknown = |column: &TypePtr| Field::new(column.name(), DataType::FixedSizeBinary(16), true);
    match parquet_to_arrow_schema(footer.schema_descr(), footer.key_value_metadata()) {
        Ok(schema) => schema.fields,
        Err(_) => (footer.schema().get_fields().iter())
            .filter(|column| leaves(column) > 0)
            .map(|column| alone(column).unwrap_or_else(|_| unknown(column)))
            .collect(),
    }
}

/// A footer for a file with only the column at `path`. It leaves out all that could go wrong
/// elsewhere: other columns' types, the width of dictionary keys, and the total of the rows.
fn only_column(
    footer: &ParquetMetaData,
    path: &[usize],
    is_text: bool,
) -> Result<ArrowReaderMetadata> {
    let (root, first_leaf) =
        pruned(&footer.file_metadata().schema_descr().root_schema_ptr(), path, is_text)?;
    let schema = Arc::new(SchemaDescriptor::new(root));
    let groups = footer.row_groups().iter().map(|group| {
        let chunks = group.columns().iter().skip(first_leaf).take(schema.num_columns());
        let builder = RowGroupMetaData::builder(schema.clone()).set_num_rows(group.num_rows());
        builder.set_column_metadata(chunks.cloned().collect()).build()
    });
    let groups = groups.collect::<Result<_, _>>()?;
    let types = Schema::new(with_views(parquet_to_arrow_schema(&schema, None)?.fields()));
    // The reader uses the total only to cap its batches, and would take 0 for an empty file.
    let total = i64::MAX;
    let file = FileMetaData::new(footer.file_metadata().version(), total, None, None, schema, None);
    let options = ArrowReaderOptions::new().with_schema(Arc::new(types));
    Ok(ArrowReaderMetadata::try_new(Arc::new(ParquetMetaData::new(file, groups)), options)?)
}

/// `node` with only the branch along `path`, and the number of leaves before that branch.
fn pruned(node: &TypePtr, path: &[usize], is_text: bool) -> Result<(TypePtr, usize)> {
    let info = node.get_basic_info();
    let Some((&index, below)) = path.split_first() else {
        if is_text && node.is_primitive() && node.get_physical_type() == PhysicalType::BYTE_ARRAY {
            let bytes = Type::primitive_type_builder(node.name(), PhysicalType::BYTE_ARRAY);
            return Ok((Arc::new(bytes.with_repetition(info.repetition()).build()?), 0));
        }
        return Ok((node.clone(), 0));
    };
    // Arrow's schema leaves out a group without leaves, so `index` does not count it.
    let children = Vec::from_iter(node.get_fields().iter().filter(|child| leaves(child) > 0));
    let (child, within) = pruned(children[index], below, is_text)?;
    let mut group = Type::group_type_builder(node.name()).with_fields(vec![child]);
    if info.has_repetition() {
        group = group.with_repetition(info.repetition());
    }
    let before: usize = children[..index].iter().copied().map(leaves).sum();
    Ok((Arc::new(group.build()?), before + within))
}

fn leaves(node: &TypePtr) -> usize {
    if node.is_primitive() { 1 } else { node.get_fields().iter().map(leaves).sum() }
}

/// Views point into the pages, so no offset overflows and a dictionary's value is not repeated.
fn with_views(fields: &Fields) -> Fields {
    let viewed = |field: &Field| match field.data_type() {
        DataType::Binary => field.clone().with_data_type(DataType::BinaryView),
        DataType::Struct(inner) => {
            field.clone().with_data_type(DataType::Struct(with_views(inner)))
        }
        _ => field.clone(),
    };
    fields.iter().map(|field| viewed(field)).collect()
}
