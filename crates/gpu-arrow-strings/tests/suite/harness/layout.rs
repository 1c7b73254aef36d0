//! The same rows in each of Arrow's layouts, with junk wherever Arrow allows some.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, DictionaryArray, GenericStringArray, Int32Array, OffsetSizeTrait,
    StringViewArray, make_view,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use fastrand::Rng;

use super::text::pick;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Utf8,
    LargeUtf8,
    Views,
    /// Views that run backwards through three buffers, with gaps; equal rows share their bytes.
    ScatteredViews,
    /// Under nulls the views point anywhere, as they may after an import, which validates nothing.
    GarbageViews,
    /// With unused values, null values, and keys out of range under nulls.
    Dictionary(&'static Kind),
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub kind: Kind,
    /// The array is a slice, with this many other rows before it and after it.
    pub margin: usize,
}

impl Layout {
    pub const PLAIN: Self = Self { kind: Kind::Utf8, margin: 0 };

    pub const ALL: [Self; 9] = [
        Self::PLAIN,
        Self { kind: Kind::Utf8, margin: 3 },
        Self { kind: Kind::LargeUtf8, margin: 0 },
        Self { kind: Kind::LargeUtf8, margin: 37 },
        Self { kind: Kind::Views, margin: 0 },
        Self { kind: Kind::ScatteredViews, margin: 9 },
        Self { kind: Kind::Dictionary(&Kind::Utf8), margin: 0 },
        Self { kind: Kind::Dictionary(&Kind::LargeUtf8), margin: 5 },
        Self { kind: Kind::Dictionary(&Kind::ScatteredViews), margin: 1 },
    ];

    /// One of each layout that the back ends read.
    pub const UNPACKED: [Self; 3] = [Self::ALL[1], Self::ALL[3], Self::ALL[5]];

    pub fn random(rng: &mut Rng) -> Self {
        let kind = if rng.u8(..4) == 0 { Kind::Utf8 } else { pick(rng, &Self::ALL).kind };
        Self { kind, margin: if rng.bool() { 0 } else { rng.usize(1..70) } }
    }

    pub fn build(self, rows: &[Option<String>]) -> ArrayRef {
        // Junk is made of the column's own text, so that it holds what the calls look for.
        let sample = rows.iter().flatten().find(|row| !row.is_empty()).map_or("aΣb", |row| row);
        let junk = &sample[..sample.ceil_char_boundary(45)];
        let margin = || (0..self.margin).map(|row| (row % 5 != 3).then_some(junk));
        let all: Vec<_> =
            margin().chain(rows.iter().map(Option::as_deref)).chain(margin()).collect();
        build(self.kind, &all, junk).slice(self.margin, rows.len())
    }
}

fn build(kind: Kind, rows: &[Option<&str>], junk: &str) -> ArrayRef {
    let nulls = rows.contains(&None).then(|| rows.iter().map(Option::is_some).collect());
    let hidden = |row: usize| if row.is_multiple_of(3) { "" } else { junk };
    let texts = || rows.iter().enumerate().map(|(row, text)| text.unwrap_or(hidden(row)));
    match kind {
        Kind::Utf8 => Arc::new(with_offsets::<i32>(texts().collect(), nulls)),
        Kind::LargeUtf8 => Arc::new(with_offsets::<i64>(texts().collect(), nulls)),
        Kind::Views => Arc::new(rows.iter().collect::<StringViewArray>()),
        Kind::ScatteredViews => Arc::new(scattered(texts().collect(), nulls)),
        Kind::GarbageViews => Arc::new(with_garbage(rows.iter().collect())),
        Kind::Dictionary(values) => dictionary(*values, rows, junk),
    }
}

fn with_offsets<O: OffsetSizeTrait>(
    texts: Vec<&str>,
    nulls: Option<NullBuffer>,
) -> GenericStringArray<O> {
    let offsets = OffsetBuffer::from_lengths(texts.iter().map(|text| text.len()));
    GenericStringArray::new(offsets, texts.concat().into_bytes().into(), nulls)
}

fn scattered(texts: Vec<&str>, nulls: Option<NullBuffer>) -> StringViewArray {
    let mut buffers = [const { Vec::<u8>::new() }; 3];
    let (mut known, mut views) = (HashMap::new(), vec![0; texts.len()]);
    for (row, text) in texts.into_iter().enumerate().rev() {
        views[row] = *known.entry(text).or_insert_with(|| {
            let buffer = &mut buffers[row % 3];
            buffer.extend(std::iter::repeat_n(0xF0, row % 4));
            let view = make_view(text.as_bytes(), (row % 3) as u32, buffer.len() as u32);
            buffer.extend(text.as_bytes());
            view
        });
    }
    StringViewArray::new(views.into(), buffers.map(Buffer::from_vec).to_vec(), nulls)
}

fn with_garbage(array: StringViewArray) -> StringViewArray {
    let view = |length: u32, buffer: u32, offset: u32| {
        u128::from(length) | 0x6162 << 32 | u128::from(buffer) << 64 | u128::from(offset) << 96
    };
    let garbage = [view(40, 77, 0), view(99, 0, 1 << 31), view(1 << 30, 0, 0), !0, !0 << 32 | 12];
    let views = array.views().iter().enumerate();
    let views = views.map(|(row, view)| if array.is_null(row) { garbage[row % 5] } else { *view });
    let views = views.collect();
    let (_, buffers, nulls) = array.into_parts();
    // SAFETY: the views of valid rows are unchanged, and the tests read no others.
    unsafe { StringViewArray::new_unchecked(views, buffers, nulls) }
}

fn dictionary(kind: Kind, rows: &[Option<&str>], junk: &str) -> ArrayRef {
    let (mut known, mut values) = (HashMap::new(), vec![Some(junk)]);
    let null_key = |row: usize| rows[row].is_none() && row.is_multiple_of(2);
    let key = |row: usize| match null_key(row) {
        true => [i32::MAX, -7][row / 2 % 2],
        false => *known.entry(rows[row]).or_insert_with(|| {
            values.push(rows[row]);
            values.len() as i32 - 1
        }),
    };
    let nulls = (0..rows.len()).map(|row| !null_key(row)).collect();
    let keys = Int32Array::new((0..rows.len()).map(key).collect(), Some(nulls));
    Arc::new(DictionaryArray::new(keys, build(kind, &values, junk)))
}
