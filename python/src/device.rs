//! Uploaded columns, and their exchange with other libraries.

use std::ffi::CStr;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::{ArrayRef, BooleanArray, RecordBatch, new_empty_array};
use arrow_schema::{DataType, Field};
use gpu_arrow_strings::interop::{ArrowDeviceArray, Tensor};
use gpu_arrow_strings::{Backend, DeviceArray};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pyo3::{IntoPyObjectExt, ffi};

use crate::capsules::{self, Capsule, SCHEMA, contents};
use crate::check::is_text;
use crate::copies::copy;
use crate::engine::Engine;
use crate::host::Host;
use crate::input::unpacked;
use crate::meaning::{check_readable, is_ordered};
use crate::work::{Error, Result, detached, type_error};

const DEVICE_ARRAY: &CStr = c"arrow_device_array";
const TENSOR: &CStr = c"dltensor";
const USED_TENSOR: &CStr = c"used_dltensor";
const CPU: i32 = 1;

#[pyclass(frozen, module = "gpu_arrow_strings._native")]
pub struct Device {
    pub column: DeviceArray<ArrayRef>,
    /// It keeps an extension type of text.
    field: Field,
}

impl Device {
    pub fn new(column: DeviceArray<ArrayRef>) -> Self {
        Self { field: Field::new("", column.data_type().clone(), true), column }
    }

    /// The rows of a column that had this field.
    fn of_field(column: DeviceArray<ArrayRef>, source: &Field) -> Self {
        let mut own = Self::new(if is_ordered(source) { column.into_ordered() } else { column });
        if source.extension_type_name().is_some() {
            own.field.set_metadata(source.metadata().clone());
        }
        own
    }

    fn mask(&self) -> Result<DeviceArray<BooleanArray>> {
        let wrong =
            |_| type_error(format!("a mask holds booleans, not {}", self.column.data_type()));
        self.column.downcast::<BooleanArray>().map_err(wrong)
    }
}

/// As a table, whose upload says what kind of failure it meets.
fn upload(
    engine: &gpu_arrow_strings::Engine,
    chunks: &[ArrayRef],
) -> Result<DeviceArray<ArrayRef>> {
    const NAME: &str = "input";
    let batch = |chunk: &ArrayRef| Ok(RecordBatch::try_from_iter([(NAME, chunk.clone())])?);
    let batches = chunks.iter().map(batch).collect::<Result<Vec<_>>>()?;
    Ok(engine.upload_table(&batches)?.column(NAME)?)
}

/// Makes a `TypeError` of a type that no engine holds.
fn check_type(data_type: &DataType) -> Result<()> {
    let engine = gpu_arrow_strings::Engine::builder().backend(Backend::Cpu).build()?;
    upload(&engine, &[new_empty_array(data_type)]).map(drop)
}

/// A `Host` if the array is in host memory.
#[pyfunction]
pub fn import_device_array<'py>(
    schema: &Capsule<'py>,
    array: &Capsule,
    engine: Option<&Engine>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, field) = (schema.py(), capsules::read_field(schema)?);
    let data_type = field.data_type();
    // SAFETY: the capsule's name vouches for its contents. It also releases them, and with the GIL,
    // which pylibcudf needs.
    let array = unsafe { &mut *contents::<ArrowDeviceArray>(array, DEVICE_ARRAY)? };
    if array.device_type == CPU {
        // SAFETY: as above.
        let data = unsafe { capsules::take_array(&mut array.array, data_type)? };
        return Host::foreign(field, vec![data]).into_bound_py_any(py);
    }
    let imported = detached(py, || {
        check_readable(&field)?;
        let (engine, schema) = (
            Engine::or_default_on(engine, array.device_id)?,
            FFI_ArrowSchema::try_from(data_type)?,
        );
        // SAFETY: as above.
        let imported = capsules::reading(|| Ok(unsafe { engine.import_array(array, &schema) }?));
        imported.or_else(|error| check_type(data_type).and(Err(error)))
    });
    Device::of_field(imported?, &field).into_bound_py_any(py)
}

#[pymethods]
impl Device {
    #[staticmethod]
    fn upload(py: Python, column: &Host, engine: Option<&Engine>) -> PyResult<Self> {
        detached(py, || {
            let (chunks, engine) = (column.input()?, Engine::or_global(engine)?);
            let upload = |chunks: &[ArrayRef]| -> Result<Self> {
                Ok(Self::of_field(upload(engine, chunks)?, &column.field))
            };
            let upload_copy = || {
                upload(&chunks.iter().map(|own| copy(&unpacked(own)?)).collect::<Result<Vec<_>>>()?)
            };
            match engine.backend() {
                _ if !column.is_foreign => upload(&chunks),
                // `auto` keeps the source, for the CPU to read if the card fails.
                Backend::Auto if !is_text(chunks[0].data_type()) => upload_copy(),
                Backend::Cpu => upload_copy(),
                _ => match upload(&chunks)? {
                    uploaded if uploaded.column.is_on_gpu() => Ok(uploaded),
                    _ => upload_copy(),
                },
            }
        })
    }

    #[staticmethod]
    fn from_tensor(capsule: &Capsule, ordinal: i64, engine: Option<&Engine>) -> PyResult<Self> {
        let raw = capsule.pointer_checked(Some(TENSOR))?;
        // SAFETY: the name vouches for the contents, and the new name passes them to us.
        let tensor = unsafe {
            ffi::PyCapsule_SetName(capsule.as_ptr(), USED_TENSOR.as_ptr());
            Tensor::from_raw(raw)
        };
        detached(capsule.py(), || {
            Ok(Self::new(Engine::or_default_on(engine, ordinal)?.import_tensor(&tensor)?))
        })
    }

    fn download(&self, py: Python) -> PyResult<Host> {
        let mut host = detached(py, || Ok(Host::own(vec![self.column.download()?])))?;
        host.field = self.field.clone();
        Ok(host)
    }

    fn filter(&self, py: Python, mask: &Self) -> PyResult<Self> {
        let column = detached(py, || Ok(gpu_arrow_strings::filter(&self.column, &mask.mask()?)?))?;
        Ok(Self { column, field: self.field.clone() })
    }

    /// The same rows as ordered categories, for a library that cannot say so itself.
    fn ordered(&self) -> Self {
        Self { column: self.column.clone().into_ordered(), field: self.field.clone() }
    }

    fn type_name(&self) -> String {
        self.column.data_type().to_string()
    }

    /// `None` if it is in host memory.
    fn ordinal(&self) -> Option<u32> {
        self.column.ordinal()
    }

    fn __len__(&self) -> usize {
        self.column.len()
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        Ok(capsules::write_schema(py, &self.field)?)
    }

    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_device_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<(Capsule<'py>, Capsule<'py>)> {
        drop(requested_schema);
        let (array, schema) = detached(py, || Ok(self.column.export_array()?))?;
        let schema = PyCapsule::new_with_value(py, schema, SCHEMA)?;
        Ok((schema, PyCapsule::new_with_value(py, array, DEVICE_ARRAY)?))
    }

    fn to_tensor<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        /// A consumer that takes the tensor renames the capsule.
        unsafe extern "C" fn delete_unused(capsule: *mut ffi::PyObject) {
            // SAFETY: Python passes the live capsule, which under this name still owns its tensor.
            unsafe {
                if ffi::PyCapsule_IsValid(capsule, TENSOR.as_ptr()) == 1 {
                    let raw = ffi::PyCapsule_GetPointer(capsule, TENSOR.as_ptr());
                    drop(std::ptr::NonNull::new(raw).map(|raw| Tensor::from_raw(raw)));
                }
            }
        }
        let tensor = detached(py, || {
            self.column.export_tensor().map_err(|error| match error {
                arrow_schema::ArrowError::InvalidArgumentError(cause) => {
                    PyBufferError::new_err(cause).into()
                }
                other => Error::from(other),
            })
        })?;
        // SAFETY: the name is static, and the call gives a new reference or sets an error.
        unsafe {
            let capsule = ffi::PyCapsule_New(
                tensor.into_raw().as_ptr(),
                TENSOR.as_ptr(),
                Some(delete_unused),
            );
            Bound::from_owned_ptr_or_err(py, capsule)
        }
    }
}
