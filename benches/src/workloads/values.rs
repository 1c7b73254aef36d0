//! Seeded numbers and masks, and the lists and structs that earlier calls would have made.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array, ListArray, ListBuilder,
    StringArray, StringBuilder, StructArray,
};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::datatypes::{DataType, Field};
use fastrand::Rng;

/// From 0 to 999.
pub(super) fn integers(rows: usize, seed: u64) -> Int64Array {
    let mut rng = Rng::with_seed(seed);
    Int64Array::from_iter_values((0..rows).map(|_| rng.i64(0..1000)))
}

/// Microseconds, from 1970 to 2033.
pub(super) fn times(rows: usize) -> Int64Array {
    let mut rng = Rng::with_seed(0);
    Int64Array::from_iter_values((0..rows).map(|_| rng.i64(0..2_000_000_000_000_000)))
}

/// From 0 to 1.
pub(super) fn floats(rows: usize, seed: u64) -> Float64Array {
    let mut rng = Rng::with_seed(seed);
    Float64Array::from_iter_values((0..rows).map(|_| rng.f64()))
}

/// Half are true.
pub(super) fn mask(rows: usize, seed: u64, nulls: Option<NullBuffer>) -> BooleanArray {
    BooleanArray::new(bits(rows, seed, |rng| rng.u64(..)), nulls)
}

/// One row in eight is null.
pub(super) fn some_nulls(rows: usize, seed: u64) -> NullBuffer {
    NullBuffer::new(bits(rows, seed, |rng| rng.u64(..) | rng.u64(..) | rng.u64(..)))
}

fn bits(rows: usize, seed: u64, word: impl Fn(&mut Rng) -> u64) -> BooleanBuffer {
    let mut rng = Rng::with_seed(seed);
    let words = Vec::from_iter((0..rows.div_ceil(64)).map(|_| word(&mut rng)));
    BooleanBuffer::new(Buffer::from_vec(words), 0, rows)
}

/// The rows, split at spaces.
pub(super) fn word_lists(rows: &StringArray) -> ListArray {
    let mut lists = ListBuilder::new(StringBuilder::new());
    rows.iter().for_each(|row| lists.append_option(row.map(|row| row.split(' ').map(Some))));
    lists.finish()
}

/// Lists of the same shape as these lists of text, with other items.
pub(super) fn map_items<A: Array + 'static>(
    lists: &ListArray,
    map: impl FnOnce(&StringArray) -> A,
) -> ListArray {
    let items = map(lists.values().as_string());
    let field = Field::new_list_field(items.data_type().clone(), true);
    ListArray::new(field.into(), lists.offsets().clone(), Arc::new(items), None)
}

/// Structs of the text up to each row's first space, `head`, and the text after it, `tail`.
pub(super) fn heads_and_tails(rows: &StringArray) -> StructArray {
    let parts = || rows.iter().map(|row| row?.split_once(' '));
    let heads: ArrayRef = Arc::new(StringArray::from_iter(parts().map(|parts| Some(parts?.0))));
    let tails: ArrayRef = Arc::new(StringArray::from_iter(parts().map(|parts| Some(parts?.1))));
    let fields = ["head", "tail"].map(|name| Field::new(name, DataType::Utf8, true));
    StructArray::new(fields.into_iter().collect(), vec![heads, tails], None)
}
