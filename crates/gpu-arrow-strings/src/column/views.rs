//! Keeping a few views from holding on to all the text that they were picked from.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ByteViewType;
use arrow_array::{Array, ArrayRef, GenericByteViewArray, make_array};
use arrow_buffer::Buffer;
use arrow_schema::DataType;

use super::rearrange::cleaned;

/// Views may hold this many times the text that they use. Sharing it spares them a copy.
const MAX_HELD_PER_USED: usize = 4;

/// The batches of a column, with a copy of their text if their views use little of what they hold.
/// They are judged together, since slices of one array share its buffers.
pub(crate) fn release_unused_text(batches: Vec<ArrayRef>) -> Vec<ArrayRef> {
    if !batches.first().is_some_and(|batch| has_views(batch.data_type())) {
        return batches;
    }
    // Arrow follows the views under nulls when it counts and copies text.
    let batches = Vec::from_iter(batches.iter().map(cleaned));
    let mut usage = Usage::default();
    batches.iter().for_each(|batch| usage.add(batch));
    match usage.held > MAX_HELD_PER_USED * usage.used {
        true => batches.iter().map(compacted).collect(),
        false => batches,
    }
}

/// A dictionary's values are left alone, since other batches may share them.
fn has_views(data_type: &DataType) -> bool {
    use DataType::{BinaryView, FixedSizeList, LargeList, List, Map, Struct, Utf8View};
    match data_type {
        Utf8View | BinaryView => true,
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => {
            has_views(item.data_type())
        }
        Struct(fields) => fields.iter().any(|field| has_views(field.data_type())),
        _ => false,
    }
}

#[derive(Default)]
struct Usage {
    used: usize,
    held: usize,
    /// The allocations that `held` has counted.
    allocations: HashSet<*const u8>,
    /// The last list of buffers, which slices of one array may share.
    buffers: Option<(ArrayRef, *const Buffer)>,
}

impl Usage {
    fn add(&mut self, array: &ArrayRef) {
        match array.data_type() {
            DataType::Utf8View => self.add_views(array, array.as_string_view()),
            DataType::BinaryView => self.add_views(array, array.as_binary_view()),
            nested if has_views(nested) => {
                let children = array.to_data().child_data().to_vec();
                children.into_iter().for_each(|child| self.add(&make_array(child)));
            }
            _ => {}
        }
    }

    fn add_views<T: ByteViewType>(&mut self, owner: &ArrayRef, views: &GenericByteViewArray<T>) {
        self.used += views.total_buffer_bytes_used();
        let buffers: &[Buffer] = views.data_buffers();
        let last = self.buffers.replace((owner.clone(), buffers.as_ptr()));
        if last.is_none_or(|(_, last)| last != buffers.as_ptr()) {
            let is_new = |buffer: &&Buffer| self.allocations.insert(buffer.data_ptr().as_ptr());
            let size = |buffer: &Buffer| buffer.capacity().max(buffer.len());
            self.held += buffers.iter().filter(is_new).map(size).sum::<usize>();
        }
    }
}

fn compacted(array: &ArrayRef) -> ArrayRef {
    match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        nested if has_views(nested) => {
            let data = array.to_data();
            let children = data.child_data().iter().cloned().map(make_array);
            let children = children.map(|child| compacted(&child).to_data()).collect();
            // SAFETY: each child has the type and the rows that it had.
            make_array(unsafe { data.into_builder().child_data(children).build_unchecked() })
        }
        _ => array.clone(),
    }
}
