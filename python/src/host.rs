//! Columns and tables in host memory. A table is a column of structs.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, DictionaryArray, Int64Array, RecordBatch, StructArray};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field, Fields};
use arrow_select::concat::concat;
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::{Backend, Engine};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::capsules::{self, Capsule};
use crate::check::Depth;
use crate::copies::Borrowed;
use crate::input::{as_input, batches, holding, unpacked};
use crate::meaning::check_readable;
use crate::work::{Result, detached, type_error};
use crate::{check, values};

#[pyclass(frozen, module = "gpu_arrow_strings._native")]
pub struct Host {
    /// A table's metadata is that of its field.
    pub field: Field,
    /// At least one. A column that no function reads is never checked.
    unchecked: Vec<ArrayData>,
    checked: OnceLock<Vec<ArrayRef>>,
    pub is_foreign: bool,
}

impl Host {
    pub fn foreign(field: Field, unchecked: Vec<ArrayData>) -> Self {
        Self { field, unchecked, checked: OnceLock::new(), is_foreign: true }
    }

    pub fn own(chunks: Vec<ArrayRef>) -> Self {
        Self {
            field: Field::new("", chunks[0].data_type().clone(), true),
            unchecked: chunks.iter().map(|chunk| chunk.to_data()).collect(),
            checked: chunks.into(),
            is_foreign: false,
        }
    }

    /// A function's result, copied if a write to one of its operands would show in it.
    pub fn result(chunks: impl IntoIterator<Item = ArrayRef>, operands: &Borrowed) -> Result<Self> {
        chunks
            .into_iter()
            .map(|chunk| operands.release(chunk))
            .collect::<Result<_>>()
            .map(Self::own)
    }

    pub fn borrowed<'a>(columns: impl IntoIterator<Item = &'a Self>) -> Borrowed {
        let mut borrowed = Borrowed::default();
        columns
            .into_iter()
            .filter(|own| own.is_foreign)
            .for_each(|own| borrowed.add(&own.unchecked));
        borrowed
    }

    pub fn data_type(&self) -> &DataType {
        self.field.data_type()
    }

    fn chunks(&self) -> Result<&[ArrayRef]> {
        if let Some(chunks) = self.checked.get() {
            return Ok(chunks);
        }
        let chunks = check::checked(&self.unchecked, Depth::Text)?;
        Ok(self.checked.get_or_init(|| chunks))
    }

    /// In a type that the functions take.
    pub fn input(&self) -> Result<Vec<ArrayRef>> {
        check_readable(&self.field)?;
        self.chunks()?.iter().map(as_input).collect()
    }

    /// As `input`, but a large column's text may be left unchecked, which lowers `depth`.
    pub fn deferred_input(&self, depth: &mut Depth) -> Result<Vec<ArrayRef>> {
        if self.checked.get().is_some() || Depth::for_input(&self.unchecked) == Depth::Text {
            return self.input();
        }
        *depth = Depth::Bounds;
        check::checked(&self.unchecked, Depth::Bounds)
    }

    /// Its field, for a chunk that `input` gave.
    pub fn field_for(&self, chunk: &ArrayRef) -> Field {
        holding(&self.field, chunk)
    }

    pub fn joined(&self) -> Result<ArrayRef> {
        match self.chunks()? {
            [only] => Ok(only.clone()),
            chunks => Ok(concat(&Vec::from_iter(chunks.iter().map(AsRef::as_ref)))?),
        }
    }
}

#[pymethods]
impl Host {
    #[staticmethod]
    fn from_array(schema: &Capsule, array: &Capsule) -> PyResult<Self> {
        let field = capsules::read_field(schema)?;
        let data = capsules::read_array(array, field.data_type())?;
        Ok(Self::foreign(field, vec![data]))
    }

    #[staticmethod]
    fn from_stream(stream: &Capsule) -> PyResult<Self> {
        let (field, mut chunks) = capsules::read_stream(stream)?;
        chunks.extend(chunks.is_empty().then(|| ArrayData::new_empty(field.data_type())));
        Ok(Self::foreign(field, chunks))
    }

    #[staticmethod]
    fn from_values(values: Vec<Bound<PyAny>>) -> PyResult<Self> {
        Ok(Self::own(vec![values::to_array(&values, 0)?]))
    }

    /// `format` is the type's in Arrow's C interface. A boolean takes a byte, in `missing` too.
    #[staticmethod]
    fn from_bytes(format: &str, values: &[u8], missing: &[u8]) -> PyResult<Self> {
        Ok(Self::own(vec![values::from_bytes(format, values, missing)?]))
    }

    /// `rows` counts where there is no column.
    #[staticmethod]
    fn table(
        py: Python,
        columns: Vec<(String, Py<Self>)>,
        rows: usize,
        metadata: HashMap<String, String>,
    ) -> PyResult<Self> {
        detached(py, || {
            let fields = columns.iter().map(|(name, own)| own.get().field.clone().with_name(name));
            let fields = Fields::from_iter(fields);
            let chunks = columns.iter().map(|(_, column)| Ok(column.get().chunks()?.to_vec()));
            let batch = |arrays: Vec<ArrayRef>| {
                let rows = arrays.first().map_or(rows, |first| first.len());
                Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), arrays, None, rows)?)
                    as _)
            };
            let batches = batches(&chunks.collect::<Result<Vec<_>>>()?)?;
            let table = Self::own(batches.into_iter().map(batch).collect::<Result<_>>()?);
            let is_foreign = columns.iter().any(|(_, own)| own.get().is_foreign);
            Ok(Self { field: table.field.with_metadata(metadata), is_foreign, ..table })
        })
    }

    fn metadata(&self) -> HashMap<&str, &str> {
        self.field.metadata().iter().map(|(key, value)| (key.as_ref(), value.as_ref())).collect()
    }

    fn columns(&self) -> PyResult<Vec<(String, Self)>> {
        let (DataType::Struct(fields), 0) = (self.data_type(), self.null_count()) else {
            return Err(type_error(format!(
                "expected a table, not a column of {}",
                self.data_type()
            ))
            .into());
        };
        let column = |(index, field): (usize, &Arc<Field>)| {
            let own =
                |batch: &ArrayData| batch.child_data()[index].slice(batch.offset(), batch.len());
            let chunks = self.unchecked.iter().map(own).collect();
            (field.name().clone(), Self::foreign(field.as_ref().clone(), chunks))
        };
        Ok(capsules::reading(|| Ok(fields.iter().enumerate().map(column).collect()))?)
    }

    /// Each chunk gives one chunk. Every slice of views lists all the buffers of the whole, so
    /// cutting them where the mask's chunks end would take quadratic memory.
    fn filter(&self, py: Python, mask: &Self) -> PyResult<Self> {
        detached(py, || {
            let pairs = batches(&[self.chunks()?.to_vec(), vec![mask.joined()?]])?;
            let batch = |pair| RecordBatch::try_from_iter(["rows", "mask"].into_iter().zip(pair));
            let input = pairs.into_iter().map(batch).collect::<std::result::Result<Vec<_>, _>>()?;
            // No function runs, so the caller's engine has no rows to count.
            let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build()?;
            let select = Select::new().on(&engine).filter(col("mask")).output("rows", col("rows"));
            let kept =
                select.run_with_mask(&input)?.0.into_iter().map(|batch| batch.column(0).clone());
            Ok(Self { field: self.field.clone(), ..Self::result(kept, &Self::borrowed([self]))? })
        })
    }

    /// The same rows as ordered categories, for a library that cannot say so itself.
    fn ordered(&self) -> PyResult<Self> {
        let encode = |values: &ArrayRef| {
            let keys = Int64Array::new((0..values.len() as i64).collect(), values.logical_nulls());
            Arc::new(DictionaryArray::new(keys, values.clone())) as _
        };
        let encoded = Self::own(self.input()?.iter().map(encode).collect());
        Ok(Self { field: encoded.field.with_dict_is_ordered(true), ..encoded })
    }

    /// With no dictionary.
    fn unpacked(slf: Bound<Self>) -> PyResult<Bound<Self>> {
        let (py, own) = (slf.py(), slf.get());
        if !matches!(own.data_type(), DataType::Dictionary(..)) {
            return Ok(slf);
        }
        let plain = detached(py, || own.chunks()?.iter().map(unpacked).collect())?;
        Bound::new(py, Self::own(plain))
    }

    fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        check_readable(&self.field)?;
        let chunks = self.chunks()?.iter().map(|chunk| values::to_values(py, chunk));
        PyList::new(py, chunks.collect::<Result<Vec<_>>>()?.concat())
    }

    /// A byte for each row of a mask, which is 1 if the row is true.
    fn true_bytes(&self) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.__len__());
        for chunk in self.chunks()? {
            let mask = chunk.as_boolean_opt().ok_or_else(|| type_error("a mask holds booleans"))?;
            bytes.extend(mask.iter().map(|row| u8::from(row == Some(true))));
        }
        Ok(bytes)
    }

    fn null_count(&self) -> usize {
        self.unchecked.iter().map(ArrayData::null_count).sum()
    }

    fn type_name(&self) -> String {
        self.data_type().to_string()
    }

    pub fn __len__(&self) -> usize {
        self.unchecked.iter().map(ArrayData::len).sum()
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<(Capsule<'py>, Capsule<'py>)> {
        // `HostArray` sees to that.
        drop(requested_schema);
        let array = capsules::write_array(py, &self.joined()?.to_data())?;
        Ok((capsules::write_schema(py, &self.field)?, array))
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<Capsule<'py>> {
        drop(requested_schema);
        capsules::write_stream(py, self.field.clone(), self.unchecked.clone())
    }
}
