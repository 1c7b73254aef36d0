//! DLPack's tensors of one dimension.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::slice;

use arrow_array::{ArrayRef, BooleanArray, UInt8Array, make_array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::ArrowError;
use arrow_schema::DataType;

use super::{CPU, CUDA, CUDA_HOST, CUDA_MANAGED, MAX_ROWS, unknown_device};
use crate::column::layout::fixed_bytes;
use crate::column::masks::Reduction;
use crate::engine::Resident;
use crate::error::{Result, invalid, unfit_import, wrong_type};
use crate::gpu::{Foreign, Pending};
use crate::program::lit;
use crate::{DeviceArray, Engine, ops};

/// With DLPack's code for each, and its bits. A boolean takes a byte.
const TYPES: [(DataType, u8, u8); 11] = [
    (DataType::Int8, 0, 8),
    (DataType::Int16, 0, 16),
    (DataType::Int32, 0, 32),
    (DataType::Int64, 0, 64),
    (DataType::UInt8, 1, 8),
    (DataType::UInt16, 1, 16),
    (DataType::UInt32, 1, 32),
    (DataType::UInt64, 1, 64),
    (DataType::Float32, 2, 32),
    (DataType::Float64, 2, 64),
    (DataType::Boolean, 6, 8),
];

/// Owns a `DLManagedTensor` of [DLPack](https://dmlc.github.io/dlpack/latest/). Dropping it calls
/// its deleter.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let engine = Engine::global()?;
/// let tensor = contains(&engine.upload(&StringArray::from(vec!["ab", "c"]))?, "b")?.export_tensor()?;
/// assert_eq!(true_count(&engine.import_tensor(&tensor)?)?, 1);
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Debug)]
pub struct Tensor(NonNull<Managed>);

// SAFETY: DLPack lets any thread read a tensor, and call its deleter.
unsafe impl Send for Tensor {}
// SAFETY: as above.
unsafe impl Sync for Tensor {}

#[repr(C)]
struct Managed {
    data: *mut u8,
    device_type: i32,
    device_id: i32,
    dimensions: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
}

/// A tensor of ours, with what it points to.
#[repr(C)]
struct Owned {
    managed: Managed,
    shape_and_stride: [i64; 2],
    _lease: Box<dyn Send>,
}

impl Tensor {
    /// Takes over a `DLManagedTensor`.
    ///
    /// # Safety
    /// It must follow DLPack, and have no other owner.
    pub unsafe fn from_raw(tensor: NonNull<c_void>) -> Self {
        Self(tensor.cast())
    }

    /// Gives up the `DLManagedTensor` to a consumer, which is to call its deleter.
    pub fn into_raw(self) -> NonNull<c_void> {
        std::mem::ManuallyDrop::new(self).0.cast()
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        // SAFETY: this value is the tensor's one owner.
        unsafe { self.0.as_ref().deleter.inspect(|delete| delete(self.0.as_ptr())) };
    }
}

impl Engine {
    /// Copies a contiguous tensor of numbers or booleans, of one dimension, from host memory or
    /// within this engine's GPU. It first waits for CUDA's default stream.
    ///
    /// # Errors
    /// If the tensor is of another shape or type or on another device, or the GPU fails.
    pub fn import_tensor(&self, tensor: &Tensor) -> Result<DeviceArray<ArrayRef>, ArrowError> {
        // SAFETY: a `Tensor` follows DLPack.
        let raw = unsafe { tensor.0.as_ref() };
        if raw.dimensions != 1 {
            return Err(unfit_import(format!("it has {} dimensions, not 1", raw.dimensions)).into());
        }
        // SAFETY: the shape has one number, and so have the strides unless they are null.
        let (length, stride) = unsafe { (*raw.shape, raw.strides.as_ref().copied().unwrap_or(1)) };
        if !(0..MAX_ROWS).contains(&length) || (stride != 1 && length > 1) {
            return Err(unfit_import("it is not contiguous").into());
        }
        let is_its = |(_, code, bits): &_| (*code, *bits, 1) == (raw.code, raw.bits, raw.lanes);
        let (data_type, ..) = TYPES.into_iter().find(is_its).ok_or_else(|| {
            unfit_import("it holds neither booleans, integers nor floats of 32 or 64 bits")
        })?;
        let is_mask = data_type == DataType::Boolean;
        let data_type = if is_mask { DataType::UInt8 } else { data_type };
        let (data, length) = (raw.data.wrapping_add(raw.byte_offset as usize), length as usize);

        let numbers = match raw.device_type {
            CPU | CUDA_HOST => {
                let bytes = match length * raw.bits as usize / 8 {
                    0 => &[],
                    // SAFETY: the tensor has these bytes in host memory.
                    count => unsafe { slice::from_raw_parts(data, count) },
                };
                let copy = ArrayData::builder(data_type).add_buffer(Buffer::from_slice_ref(bytes));
                self.upload(&make_array(copy.len(length).build()?))?
            }
            CUDA | CUDA_MANAGED => {
                let array = Foreign { length, buffers: vec![0, data as u64], ..Foreign::default() };
                let (ordinal, pending) = (raw.device_id.into(), Pending::DefaultStream);
                // SAFETY: there is no event.
                DeviceArray::new(unsafe {
                    Resident::import(self, ordinal, &array, data_type, pending)?
                })
            }
            other => return Err(unknown_device(other).into()),
        };
        if is_mask { Ok(ops::neq(&numbers, 0)?.into_dyn()) } else { Ok(numbers) }
    }
}

impl<A> DeviceArray<A> {
    /// A complete copy of a column of numbers or booleans, on the GPU if the column is there.
    ///
    /// # Errors
    /// If the column is of another type or has a null, or a demanded GPU fails.
    pub fn export_tensor(&self) -> Result<Tensor, ArrowError> {
        let data_type = self.data_type();
        let (_, code, bits) =
            TYPES.into_iter().find(|(own, ..)| own == data_type).ok_or_else(|| {
                wrong_type(format!("a tensor holds numbers or booleans, not {data_type}"))
            })?;
        if self.column.reduce(Reduction::NullCount)? > 0 {
            return Err(invalid("a tensor cannot hold nulls: use fill_null first").into());
        }
        let column = match data_type {
            DataType::Boolean => {
                let mask = DeviceArray::<BooleanArray>::new(self.column.clone());
                let [yes, no] = [1, 0].map(|byte| lit(UInt8Array::new_scalar(byte)));
                ops::if_else(&mask, yes, no)?.column
            }
            _ => self.column.clone(),
        };
        let (data, device_type, device_id, lease) = match column.export()? {
            Some((on_gpu, ordinal)) => {
                (on_gpu.array.buffers[1] as _, CUDA, ordinal as i32, on_gpu.lease)
            }
            None => {
                let copy = Buffer::from_slice_ref(fixed_bytes(&column.download()?).as_slice());
                (copy.data_ptr().as_ptr(), CPU, 0, Box::new(copy) as _)
            }
        };
        let managed = Managed {
            data,
            device_type,
            device_id,
            dimensions: 1,
            code,
            bits,
            lanes: 1,
            shape: null_mut(),
            strides: null_mut(),
            byte_offset: 0,
            context: null_mut(),
            deleter: Some(delete),
        };
        let shape_and_stride = [self.len() as i64, 1];
        let owned = Box::leak(Box::new(Owned { managed, shape_and_stride, _lease: lease }));
        owned.managed.shape = &owned.shape_and_stride[0];
        owned.managed.strides = &owned.shape_and_stride[1];
        Ok(Tensor(NonNull::from(owned).cast()))
    }
}

unsafe extern "C" fn delete(tensor: *mut Managed) {
    // SAFETY: `export_tensor` made it the first field of a box, and DLPack has this called once.
    drop(unsafe { Box::from_raw(tensor.cast::<Owned>()) });
}
