//! Arrow's PyCapsule interface, for host memory.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, null};
use std::vec;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::meaning::unreadable;
use crate::work::{Result, type_error, value_error};

pub const SCHEMA: &CStr = c"arrow_schema";
const ARRAY: &CStr = c"arrow_array";
const STREAM: &CStr = c"arrow_array_stream";
const EINVAL: c_int = 22;
/// Above any real array's rows or bytes, and low enough for no size to overflow.
const MAX_SIZE: usize = 1 << 48;

pub type Capsule<'py> = Bound<'py, PyCapsule>;

/// `ArrowArrayStream`. arrow's own can only be made of record batches.
#[repr(C)]
struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Stream, *mut FFI_ArrowSchema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Stream, *mut FFI_ArrowArray) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Stream) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Stream)>,
    private_data: *mut Chunks,
}

struct Chunks(Field, vec::IntoIter<ArrayData>);

// SAFETY: the interface lets any one thread at a time use a stream.
unsafe impl Send for Stream {}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: a stream that has this callback is still to be released.
        self.release.inspect(|release| unsafe { release(self) });
    }
}

/// The struct that a capsule of this name holds.
pub fn contents<T>(capsule: &Capsule, name: &CStr) -> Result<*mut T> {
    let wrong = |_| type_error(format!("expected a capsule named {name:?}"));
    Ok(capsule.pointer_checked(Some(name)).map_err(wrong)?.as_ptr().cast())
}

/// For arrow's readers, which panic at some ill-formed structs.
pub fn reading<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(value_error("the column's Arrow structs are ill-formed")))
}

pub fn read_field(schema: &Capsule) -> Result<Field> {
    // SAFETY: the capsule's name vouches for its contents.
    field_of(unsafe { &*contents(schema, SCHEMA)? })
}

fn field_of(schema: &FFI_ArrowSchema) -> Result<Field> {
    if schema.release().is_none() {
        return Err(value_error("the column's schema was released"));
    }
    reading(|| {
        let field = Field::try_from(schema).map_err(|error| type_error(error.to_string()))?;
        check_dictionaries(schema).map(|()| with_enums_ordered(field))
    })
}

/// Polars 1 says only in a field's metadata that its dictionary is an Enum, which has an order.
fn with_enums_ordered(field: Field) -> Field {
    match field.data_type() {
        DataType::Dictionary(..) if field.metadata().contains_key("_PL_ENUM_VALUES2") => {
            field.with_dict_is_ordered(true)
        }
        DataType::Struct(fields) => {
            let fields =
                fields.iter().map(|own| with_enums_ordered(own.as_ref().clone())).collect();
            field.with_data_type(DataType::Struct(fields))
        }
        _ => field,
    }
}

/// arrow has no place for the extension type of a dictionary's values, and would drop it.
fn check_dictionaries(schema: &FFI_ArrowSchema) -> Result<()> {
    if let Some(values) = schema.dictionary() {
        if let Some(extension) = Field::try_from(values)?.extension_type_name() {
            return Err(unreadable(&format!("{extension} in a dictionary")));
        }
        check_dictionaries(values)?;
    }
    schema.children().try_for_each(check_dictionaries)
}

/// Takes the array out of its struct. Its values are not checked yet.
///
/// # Safety
/// It must point to an `ArrowArray` in host memory.
pub unsafe fn take_array(array: *mut FFI_ArrowArray, data_type: &DataType) -> Result<ArrayData> {
    // SAFETY: the caller vouches for the pointer.
    let mut array = unsafe { FFI_ArrowArray::from_raw(array) };
    if array.is_released() {
        return Err(value_error("the column's array was released"));
    }
    // SAFETY: as above, and `check` sees the values before anything else does.
    reading(|| unsafe {
        if !has_possible_sizes(&array, data_type) {
            return Err(value_error("the column is ill-formed: a size is negative or absurd"));
        }
        forget_buffers_of_nulls(&raw mut array, data_type);
        Ok(from_ffi_and_data_type(array, data_type.clone())?)
    })
}

/// The start of `ArrowArray`. arrow's own lets no field be changed.
#[repr(C)]
struct ArrayHead {
    sizes: [i64; 3],
    n_buffers: i64,
    n_children: i64,
    buffers: *const c_void,
    children: *const *mut FFI_ArrowArray,
}

/// Polars lists a buffer for an array of the type Null, at any depth, and arrow refuses that.
///
/// # Safety
/// The array must be ours, and have the children that its type says.
unsafe fn forget_buffers_of_nulls(array: *mut FFI_ArrowArray, data_type: &DataType) {
    use DataType::*;
    let head = array.cast::<ArrayHead>();
    // SAFETY: both structs are laid out as the interface says, and the caller vouches for the
    // children. A producer frees its buffers through its private data, and not by this count.
    unsafe {
        let child = |index, own: &Field| {
            forget_buffers_of_nulls(*(*head).children.add(index), own.data_type());
        };
        match data_type {
            Null => (*head).n_buffers = 0,
            List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => child(0, item),
            Struct(fields) => fields.iter().enumerate().for_each(|(at, field)| child(at, field)),
            _ => {}
        }
    }
}

/// arrow makes slices of these sizes before anything can check them.
///
/// # Safety
/// The array's pointers must lead to what its lengths say.
unsafe fn has_possible_sizes(array: &FFI_ArrowArray, data_type: &DataType) -> bool {
    use DataType::*;
    if array.len() >= MAX_SIZE || array.offset() >= MAX_SIZE {
        return false;
    }
    let (end, buffers) = (array.offset() + array.len(), array.num_buffers());
    // SAFETY: the caller vouches for the offsets of every row, and for the sizes of views' buffers.
    let is_size = |buffer: usize, index: usize, is_wide: bool| unsafe {
        let size = match array.buffer(buffer) {
            missing if missing.is_null() => return false,
            wide if is_wide => wide.cast::<i64>().add(index).read_unaligned(),
            narrow => narrow.cast::<i32>().add(index).read_unaligned().into(),
        };
        (0..MAX_SIZE as i64).contains(&size)
    };
    // SAFETY: the caller vouches for the children too.
    let child =
        |index, own: &Field| unsafe { has_possible_sizes(array.child(index), own.data_type()) };
    match data_type {
        Utf8 | Binary => buffers == 3 && (end == 0 || is_size(1, end, false)),
        LargeUtf8 | LargeBinary => buffers == 3 && (end == 0 || is_size(1, end, true)),
        Utf8View | BinaryView => {
            (3..MAX_SIZE).contains(&buffers)
                && (0..buffers - 3).all(|at| is_size(buffers - 1, at, true))
        }
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => child(0, item),
        ListView(item) | LargeListView(item) => child(0, item),
        Struct(fields) => fields.iter().enumerate().all(|(at, field)| child(at, field)),
        Union(fields, _) => fields.iter().enumerate().all(|(at, (_, field))| child(at, field)),
        RunEndEncoded(ends, values) => child(0, ends) && child(1, values),
        Dictionary(_, values) => {
            // SAFETY: as for a child.
            array.dictionary().is_some_and(|own| unsafe { has_possible_sizes(own, values) })
        }
        _ => true,
    }
}

pub fn read_array(array: &Capsule, data_type: &DataType) -> Result<ArrayData> {
    // SAFETY: the capsule's name vouches for its contents.
    unsafe { take_array(contents(array, ARRAY)?, data_type) }
}

pub fn read_stream(capsule: &Capsule) -> Result<(Field, Vec<ArrayData>)> {
    let source = contents::<Stream>(capsule, STREAM)?;
    // SAFETY: the capsule's name vouches for its contents, and clearing `release` moves them out.
    let mut stream = unsafe { (source.read(), (*source).release = None).0 };
    let (Some(get_schema), Some(get_next), Some(_)) =
        (stream.get_schema, stream.get_next, stream.release)
    else {
        return Err(value_error("the column's stream was released"));
    };
    let (mut schema, mut chunks) = (FFI_ArrowSchema::empty(), Vec::new());
    // SAFETY: the stream is live, and the pointers are to live locals.
    let code = unsafe { get_schema(&mut stream, &mut schema) };
    check_code(code, &mut stream)?;
    let field = field_of(&schema)?;
    loop {
        let mut array = FFI_ArrowArray::empty();
        // A producer may compute its batches on threads that need the GIL.
        let (from, to) = (&mut stream, &mut array);
        // SAFETY: as above.
        let code = capsule.py().detach(move || unsafe { get_next(from, to) });
        check_code(code, &mut stream)?;
        if array.is_released() {
            return Ok((field, chunks));
        }
        // SAFETY: the stream has filled it.
        chunks.push(unsafe { take_array(&mut array, field.data_type())? });
        capsule.py().check_signals()?;
    }
}

fn check_code(code: c_int, stream: &mut Stream) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    // SAFETY: the stream is live, and its message is null or a C string.
    let cause = unsafe {
        let message = stream.get_last_error.map_or(null(), |message| message(stream));
        message.as_ref().map(|start| CStr::from_ptr(start).to_string_lossy())
    };
    Err(value_error(format!(
        "the column's stream failed: {}",
        cause.unwrap_or(code.to_string().into())
    )))
}

pub fn write_schema<'py>(py: Python<'py>, field: &Field) -> Result<Capsule<'py>> {
    Ok(PyCapsule::new_with_value(py, FFI_ArrowSchema::try_from(field)?, SCHEMA)?)
}

pub fn write_array<'py>(py: Python<'py>, data: &ArrayData) -> PyResult<Capsule<'py>> {
    PyCapsule::new_with_value(py, FFI_ArrowArray::new(data), ARRAY)
}

pub fn write_stream<'py>(
    py: Python<'py>,
    field: Field,
    chunks: Vec<ArrayData>,
) -> PyResult<Capsule<'py>> {
    unsafe extern "C" fn get_schema(stream: *mut Stream, out: *mut FFI_ArrowSchema) -> c_int {
        // SAFETY: the consumer passes our live stream, and room for a schema.
        unsafe {
            FFI_ArrowSchema::try_from(&(*(*stream).private_data).0)
                .map_or(EINVAL, |own| (out.write(own), 0).1)
        }
    }
    unsafe extern "C" fn get_next(stream: *mut Stream, out: *mut FFI_ArrowArray) -> c_int {
        // SAFETY: the consumer passes our live stream, and room for an array.
        unsafe {
            let chunk = (*(*stream).private_data).1.next();
            ptr::write(out, chunk.as_ref().map_or_else(FFI_ArrowArray::empty, FFI_ArrowArray::new));
        }
        0
    }
    unsafe extern "C" fn get_last_error(_: *mut Stream) -> *const c_char {
        null()
    }
    unsafe extern "C" fn release(stream: *mut Stream) {
        // SAFETY: the box is made below, and the interface has this called once.
        unsafe {
            drop(Box::from_raw((*stream).private_data));
            (*stream).release = None;
        }
    }
    let stream = Stream {
        get_schema: Some(get_schema),
        get_next: Some(get_next),
        get_last_error: Some(get_last_error),
        release: Some(release),
        private_data: Box::into_raw(Chunks(field, chunks.into_iter()).into()),
    };
    PyCapsule::new_with_value(py, stream, STREAM)
}
