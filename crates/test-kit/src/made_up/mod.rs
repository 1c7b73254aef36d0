//! Seeded text that looks like users': words, logs, documents, and matches of a regex.

mod documents;
mod matches;
mod text;
pub mod tokenizers;

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, BooleanBufferBuilder, GenericStringArray, OffsetSizeTrait, StringArray,
};
use arrow::buffer::{Buffer, OffsetBuffer};
use rayon::prelude::*;

pub use documents::{base64, html, json};
pub use matches::Sampler;
pub use text::{append, generate, logs, multilingual, pick, word, words};

/// Copies of `tile`, which is no slice, end to end. They are LargeUtf8 if Utf8 cannot hold them.
pub fn tiled(tile: &StringArray, times: usize) -> ArrayRef {
    match i32::try_from(times * tile.values().len()) {
        Ok(_) => repeat::<i32>(tile, times),
        Err(_) => repeat::<i64>(tile, times),
    }
}

fn repeat<O: OffsetSizeTrait>(tile: &StringArray, times: usize) -> ArrayRef {
    let (rows, bytes) = (tile.len(), tile.values().len());
    assert_eq!([tile.offsets()[0], tile.offsets()[rows]], [0, bytes as i32], "the tile is a slice");
    let mut text = vec![0; times * bytes];
    text.par_chunks_mut(bytes).for_each(|copy| copy.copy_from_slice(tile.values()));
    let offset = |row: usize| O::usize_as(row / rows * bytes + tile.offsets()[row % rows] as usize);
    let offsets: Vec<_> = (0..times * rows + 1).into_par_iter().map(offset).collect();
    let nulls = tile.nulls().map(|nulls| {
        let mut repeated = BooleanBufferBuilder::new(times * rows);
        (0..times).for_each(|_| repeated.append_buffer(nulls.inner()));
        repeated.finish().into()
    });
    let (offsets, text) = (OffsetBuffer::new(offsets.into()), Buffer::from_vec::<u8>(text));
    // SAFETY: the text is copies of a valid array whose rows span all its bytes, and each offset
    // is one of that array's, moved to its copy. Checking would take longer than the calls.
    Arc::new(unsafe { GenericStringArray::new_unchecked(offsets, text, nulls) })
}
