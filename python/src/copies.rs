//! Copies of other libraries' memory, which their owners may go on writing to.
//!
//! pandas, Polars and pyarrow all lend a NumPy array's memory as an Arrow buffer of numbers. None of
//! them changes text in place, so text may be shared.

use std::collections::HashSet;

use arrow_array::{ArrayRef, StringViewArray, make_array};
use arrow_data::{ArrayData, transform::MutableArrayData};
use arrow_schema::DataType;

use crate::check::is_text;
use crate::work::Result;

/// The same rows in memory of their own. Only the values of a dictionary are still shared.
pub fn copy(array: &ArrayRef) -> Result<ArrayRef> {
    let data = array.to_data();
    let mut copy = MutableArrayData::new(vec![&data], false, data.len());
    copy.try_extend(0, 0, data.len())?;
    Ok(make_array(with_own_views(copy.freeze())))
}

/// A copy of views still points to the old text.
fn with_own_views(data: ArrayData) -> ArrayData {
    match data.data_type() {
        DataType::Utf8View => StringViewArray::from_iter(&StringViewArray::from(data)).into(),
        DataType::List(_) | DataType::Struct(_) => {
            let children = data.child_data().iter().cloned().map(with_own_views).collect();
            // SAFETY: each child has the type and the rows that it had.
            unsafe { data.into_builder().child_data(children).build_unchecked() }
        }
        _ => data,
    }
}

/// The allocations of some columns that hold anything but text.
#[derive(Default)]
pub struct Borrowed(HashSet<usize>);

impl Borrowed {
    pub fn add(&mut self, chunks: &[ArrayData]) {
        for chunk in chunks {
            allocations(chunk, &mut |address| _ = self.0.insert(address));
        }
    }

    /// The result as it is, or a copy if it lies in one of the allocations.
    pub fn release(&self, result: ArrayRef) -> Result<ArrayRef> {
        let mut is_shared = false;
        if !self.0.is_empty() && !is_text(result.data_type()) {
            allocations(&result.to_data(), &mut |address| is_shared |= self.0.contains(&address));
        }
        if is_shared { copy(&result) } else { Ok(result) }
    }
}

fn allocations(data: &ArrayData, visit: &mut impl FnMut(usize)) {
    if !is_text(data.data_type()) {
        data.buffers().iter().for_each(|buffer| visit(buffer.data_ptr().addr().get()));
        data.child_data().iter().for_each(|child| allocations(child, visit));
    }
}
