//! A folder of part files, as Spark, Dask and pyarrow write a table.

use std::iter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use walkdir::{DirEntry, WalkDir};

use super::Column;

/// The column of each part in turn. All parts are opened once before any row is read.
pub(super) fn column(
    folder: &Path,
    open: impl Fn(&Path) -> Result<Column> + Send + 'static,
) -> Result<Column> {
    let parts = parts(folder)?;
    let first = parts.first().context("the folder holds no part files")?;
    let Column { name, mut data_type, .. } = open(first).with_context(|| in_part(first))?;
    for part in &parts[1..] {
        let column = open(part).with_context(|| in_part(part))?;
        let differ = |earlier: String, this: String| {
            format!(
                "the parts differ: {} has {this}, and those before it {earlier}",
                part.display()
            )
        };
        ensure!(column.name == name, differ(described(&name), described(&column.name)));
        data_type = common_type(&data_type, &column.data_type)
            .with_context(|| differ(data_type.to_string(), column.data_type.to_string()))?;
    }

    let common = data_type.clone();
    let batches = parts.into_iter().flat_map(move |part| {
        let batches = match open(&part) {
            Ok(column) => column.batches,
            Err(error) => Box::new(iter::once(Err(error))),
        };
        let common = common.clone();
        batches.map(move |batch| Ok(cast(&batch.with_context(|| in_part(&part))?, &common)?))
    });
    Ok(Column { name, data_type, batches: Box::new(batches) })
}

fn parts(folder: &Path) -> Result<Vec<PathBuf>> {
    ensure!(
        !folder.join("_delta_log").exists(),
        "it is a Delta table, whose files also hold deleted rows; export it as Parquet"
    );
    let mut parts = entries(folder)?;
    parts.retain(|path| !path.is_dir());
    if let Some(other) = parts.iter().find(|path| !path.is_file()) {
        bail!("the part {} is not a regular file", other.display());
    }
    Ok(parts)
}

/// The folder, its subfolders and its parts, in the order of their names.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_data = |entry: &DirEntry| match entry.file_name().as_encoded_bytes() {
        // A partition's key may begin with an underscore, as in `_day=1`.
        [b'_', rest @ ..] if entry.file_type().is_dir() && rest.contains(&b'=') => true,
        // These are the writers' own files, such as `_SUCCESS` and `.x.crc`.
        [b'.' | b'_', ..] => entry.depth() == 0,
        _ => true,
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    walk.into_iter().filter_entry(is_data).map(|entry| Ok(entry?.into_path())).collect()
}

/// Writers choose a type for each part, so one with only nulls may have the null type.
fn common_type(left: &DataType, right: &DataType) -> Option<DataType> {
    match (left, right) {
        (DataType::Null, known) | (known, DataType::Null) => Some(known.clone()),
        _ if left == right => Some(left.clone()),
        _ if left.is_string() && right.is_string() => Some(DataType::LargeUtf8),
        _ if left.is_numeric() && right.is_numeric() => Some(DataType::Float64),
        _ => None,
    }
}

fn described(name: &Option<String>) -> String {
    name.as_ref().map_or("text".to_owned(), |name| format!("the column {name:?}"))
}

fn in_part(part: &Path) -> String {
    format!("in {}", part.display())
}
