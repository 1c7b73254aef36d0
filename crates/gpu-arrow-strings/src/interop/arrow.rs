//! Arrow's C Device Data Interface.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::slice;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::{ArrayRef, make_array};
use arrow_data::ArrayData;
use arrow_schema::ArrowError;
use arrow_schema::{DataType, Field};

use super::{CPU, CUDA, CUDA_HOST, CUDA_MANAGED, MAX_ROWS, unknown_device};
use crate::column::layout::check_column_type;
use crate::engine::Resident;
use crate::error::{Result, unfit_import};
use crate::gpu::{Exported, Foreign, Pending};
use crate::{DeviceArray, Engine};

/// The struct of this name in [Arrow's C Device Data Interface][spec]. Dropping it releases it.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let engine = Engine::global()?;
/// let upper = to_upper(&engine.upload(&StringArray::from(vec!["a"]))?)?;
/// let (mut array, schema) = upper.export_array()?;
/// // SAFETY: an export follows the interface.
/// let imported = unsafe { engine.import_array(&mut array, &schema)? };
/// assert_eq!(imported.download()?.as_ref(), &StringArray::from(vec!["A"]) as &dyn Array);
/// # Ok::<(), ArrowError>(())
/// ```
///
/// [spec]: https://arrow.apache.org/docs/format/CDeviceDataInterface.html
#[derive(Debug)]
#[repr(C)]
pub struct ArrowDeviceArray {
    /// Its buffers are on the device.
    pub array: FFI_ArrowArray,
    /// The GPU's ordinal, or -1 for the CPU.
    pub device_id: i64,
    /// 1 for the CPU, and 2 for CUDA.
    pub device_type: i32,
    /// Null, or a pointer to the CUDA event after which the buffers are complete.
    pub sync_event: *mut c_void,
    /// Zeros.
    pub reserved: [i64; 3],
}

// SAFETY: as for the array; CUDA's events may be used from any thread.
unsafe impl Send for ArrowDeviceArray {}

/// `FFI_ArrowArray`, whose own constructor takes only host memory, and whose readers panic.
#[repr(C)]
struct RawArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const u64,
    children: *const *mut RawArray,
    dictionary: *mut RawArray,
    release: Option<unsafe extern "C" fn(*mut RawArray)>,
    private_data: *mut Owned,
}

/// What an exported array points to. A consumer may keep a child alone, so each has the lease.
struct Owned {
    buffers: Vec<u64>,
    children: Vec<*mut RawArray>,
    _lease: Lease,
}

type Lease = std::sync::Arc<parking_lot::Mutex<Box<dyn Send>>>;

impl Engine {
    /// Takes in a column from another library, after waiting for its event. It may hold what
    /// [`upload`](Self::upload) takes, but for views and dictionaries on a GPU.
    ///
    /// An array on this engine's GPU is copied within the card, and stays the caller's to release.
    /// One in host memory is moved out of `array`, and uploaded. Offsets and UTF-8 are checked.
    ///
    /// # Errors
    /// If the array is ill-formed, of another type or on another device, or the GPU fails.
    ///
    /// # Safety
    /// `array` and `schema` must follow the interface, as far as pointers into host memory go.
    pub unsafe fn import_array(
        &self,
        array: &mut ArrowDeviceArray,
        schema: &FFI_ArrowSchema,
    ) -> Result<DeviceArray<ArrayRef>, ArrowError> {
        if array.array.is_released() {
            return Err(unfit_import("it was released").into());
        }
        let data_type = DataType::try_from(schema)?;
        match array.device_type {
            CUDA_HOST if !array.sync_event.is_null() => {
                Err(unfit_import("it is in pinned host memory, with an event; wait for that first")
                    .into())
            }
            CPU | CUDA_HOST => {
                let owned = std::mem::replace(&mut array.array, FFI_ArrowArray::empty());
                // SAFETY: the caller vouches for the pointers, and the values are checked next.
                let data = unsafe { from_ffi_and_data_type(owned, data_type)? };
                self.upload(&make_array(validated(data).map_err(unfit_import)?))
            }
            // SAFETY: `RawArray` mirrors the struct, and the caller vouches for it and its event.
            CUDA | CUDA_MANAGED => unsafe {
                check_column_type(&data_type)?;
                let foreign = describe((&raw const array.array).cast(), &data_type)?;
                let event = array.sync_event.cast::<*mut c_void>().as_ref();
                let pending = event.map_or(Pending::Nothing, |event| Pending::Event(*event));
                Ok(Resident::import(self, array.device_id, &foreign, data_type, pending)
                    .map(DeviceArray::new)?)
            },
            other => Err(unknown_device(other).into()),
        }
    }
}

impl<A> DeviceArray<A> {
    /// The column for another library: on the GPU if it is there, and otherwise in host memory.
    ///
    /// On the GPU it is one complete array, with offsets in place of views. Its text is shared, and
    /// the rest is a copy that the consumer may write to. Releasing it waits for the card's queued
    /// work.
    ///
    /// # Errors
    /// If a demanded GPU fails.
    pub fn export_array(&self) -> Result<(ArrowDeviceArray, FFI_ArrowSchema), ArrowError> {
        let (array, data_type, device_id, device_type) = match self.column.export()? {
            Some((Exported { array, data_type, lease }, ordinal)) => {
                let mut raw = lend(array, &Lease::new(lease.into()));
                // SAFETY: `RawArray` mirrors the struct, and `lend` has filled it.
                let array = unsafe { FFI_ArrowArray::from_raw((&raw mut raw).cast()) };
                (array, data_type, ordinal.into(), CUDA)
            }
            None => {
                let array = FFI_ArrowArray::new(&self.column.download()?.to_data());
                (array, self.data_type().clone(), -1, CPU)
            }
        };
        let schema = FFI_ArrowSchema::try_from(Field::new("", data_type, true))?;
        let (sync_event, reserved) = (null_mut(), [0; 3]);
        Ok((ArrowDeviceArray { array, device_id, device_type, sync_event, reserved }, schema))
    }
}

/// Checks the values of `data` and of its children.
fn validated(data: ArrayData) -> Result<ArrayData> {
    // Arrow 59 imports an empty slice with no text, but keeps its offset into that text.
    if data.is_empty() && matches!(data.data_type(), DataType::Utf8 | DataType::LargeUtf8) {
        return Ok(ArrayData::new_empty(data.data_type()));
    }
    let children = data.child_data().iter().cloned().map(validated).collect::<Result<_>>()?;
    Ok(data.into_builder().child_data(children).build()?)
}

/// # Safety
/// `raw` must be null or follow the interface.
unsafe fn describe(raw: *const RawArray, data_type: &DataType) -> Result<Foreign> {
    let (buffers, fields) = match data_type {
        DataType::Utf8View => return Err(unfit_import("it has views; cast them to offsets")),
        DataType::Utf8 | DataType::LargeUtf8 => (3, &[][..]),
        DataType::List(item) => (2, slice::from_ref(item)),
        DataType::Struct(fields) => (1, &fields[..]),
        _ => (2, &[][..]),
    };
    let fits = |raw: &&RawArray| {
        (raw.n_buffers, raw.n_children) == (buffers as i64, fields.len() as i64)
            && !raw.buffers.is_null()
            && (fields.is_empty() || !raw.children.is_null())
            && [raw.length, raw.offset].iter().all(|rows| (0..MAX_ROWS).contains(rows))
    };
    // SAFETY: the caller vouches for the pointers, and `fits` for how many there are.
    unsafe {
        let misfit =
            || unfit_import(format!("its buffers, children or length do not fit {data_type}"));
        let raw = raw.as_ref().filter(fits).ok_or_else(misfit)?;
        let children = fields.iter().enumerate();
        let children =
            children.map(|(at, field)| describe(*raw.children.add(at), field.data_type()));
        Ok(Foreign {
            length: raw.length as usize,
            offset: raw.offset as usize,
            null_count: raw.null_count.try_into().ok(),
            buffers: slice::from_raw_parts(raw.buffers, buffers).to_vec(),
            children: children.collect::<Result<_>>()?,
        })
    }
}

fn lend(array: Foreign, lease: &Lease) -> RawArray {
    let children = array.children.into_iter().map(|child| Box::into_raw(lend(child, lease).into()));
    let owned =
        Owned { buffers: array.buffers, children: children.collect(), _lease: lease.clone() };
    RawArray {
        length: array.length as i64,
        null_count: array.null_count.map_or(-1, |nulls| nulls as i64),
        offset: array.offset as i64,
        n_buffers: owned.buffers.len() as i64,
        n_children: owned.children.len() as i64,
        buffers: owned.buffers.as_ptr(),
        children: owned.children.as_ptr(),
        dictionary: null_mut(),
        release: Some(release),
        private_data: Box::into_raw(owned.into()),
    }
}

unsafe extern "C" fn release(array: *mut RawArray) {
    // SAFETY: `lend` made the array and these boxes, and the interface has this called once.
    unsafe {
        for child in Box::from_raw((*array).private_data).children {
            (*child).release.inspect(|release| release(child));
            drop(Box::from_raw(child));
        }
        (*array).release = None;
    }
}
