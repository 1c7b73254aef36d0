//! Lists of text as the kernels of n-grams read them.

use super::NgramShape;
use crate::functions::list::gpu::keep_items;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, padded};
use crate::gpu::memory::Address;
use crate::gpu::primitives::gather::addressable;
use crate::gpu::stream::{Grid, Stream, kernels, mirror};

pub(crate) const NGRAM_TILE: u32 = 1024;
const JOINED_STRETCH: u32 = 512;

mirror! {
    pub(crate) struct Ngrams {
        pub text: Address,
        item_offsets: Address,
        list_offsets: Address,
        tile_lists: Address,
        pub rows: u32,
        pub items: u32,
        n: u32,
        separator_bytes: u32,
    }
}

kernels! { ngrams:
    NGRAMS_INDEX(Ngrams, Address, u32, Address, u32);
    NGRAMS_JOIN(Ngrams, Address, Address, Address, u32);
}

impl Ngrams {
    /// With the bytes of the joined text. All that it points to lasts until the step ends.
    pub(in crate::functions) fn new(
        stream: &mut Stream,
        shape: &NgramShape,
        input: &Part,
    ) -> GpuResult<(Self, u32)> {
        let lists = match &input.lists().1.validity {
            Some(valid) => keep_items(stream, input, valid.clone())?,
            None => input.clone(),
        };
        lists.for_each_buffer(&mut |buffer| _ = stream.hold(buffer.clone()));
        let (offsets, items) = (lists.lists().0, lists.lists().1.text());
        let added = u64::from(items.rows) * shape.separator.len() as u64;
        let bytes = addressable(u64::from(items.bytes) + added)?;

        let tiles = items.rows / NGRAM_TILE + 2;
        let stretches = if added == 0 { 0 } else { bytes / JOINED_STRETCH + 2 };
        let tile_lists = stream.words(tiles + stretches).map(|buffer| stream.hold(buffer))?;
        let stretch_items = tile_lists.plus(tiles as usize * 4);
        let mut grams = Self {
            text: items.text,
            item_offsets: items.offsets,
            list_offsets: offsets.address(),
            tile_lists,
            rows: lists.rows,
            items: items.rows,
            n: shape.n as u32,
            separator_bytes: shape.separator.len() as u32,
        };
        let arguments = (grams, tile_lists, tiles, stretch_items, stretches);
        stream.launch(NGRAMS_INDEX, Grid::threads(tiles.max(stretches)), arguments)?;
        if added > 0 {
            let (separator, size) =
                (stream.constant(shape.separator.as_bytes())?, padded(bytes as usize));
            let joined = stream.bytes(size).map(|buffer| stream.hold(buffer))?;
            let arguments = (grams, separator, stretch_items, joined, bytes);
            stream.launch(NGRAMS_JOIN, Grid::threads(size as u32 / 16), arguments)?;
            grams.text = joined;
        }
        Ok((grams, bytes))
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "ngrams.cu": NGRAM_TILE, JOINED_STRETCH; }
