//! Adding a host array of views to a sink, with a copy of the text that they use.

use std::hint::select_unpredictable;
use std::ptr::copy_nonoverlapping;

use arrow_array::{Array, StringViewArray};
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};

use super::{Forecast, HostCopy, Place, Sink, TextPlace, VIEW_BYTES};
use crate::error::Result;

impl Sink {
    pub(super) fn add_views(
        &mut self,
        array: &StringViewArray,
        extent: Extent,
        forecast: &Forecast,
        copies: &mut Vec<HostCopy>,
    ) -> Result<()> {
        let (Extent::Run(Run { bytes, .. }) | Extent::Scattered { bytes }) = extent;
        let (text, array) = (self.text(bytes, forecast)?, array.clone());
        let views = self.fixed(array.len() * VIEW_BYTES, forecast)?;
        copies.push(Box::new(move || match extent {
            Extent::Run(run) => copy_as_run(&array, run, &views, &text),
            Extent::Scattered { .. } => copy_row_by_row(&array, bytes, &views, &text),
        }));
        Ok(())
    }
}

/// Where the text of an array's long rows lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extent {
    /// In one stretch of a buffer, with the short rows between them.
    Run(Run),
    Scattered {
        bytes: usize,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Run {
    buffer: u32,
    start: u32,
    bytes: usize,
}

impl Extent {
    /// It finds a run only in a buffer that holds just these rows, end to end, as our functions give
    /// them. In any other, the text of rows that a filter dropped may lie in between.
    pub(super) fn of(array: &StringViewArray) -> Self {
        let (mut long_bytes, mut bytes, mut is_packed) = (0, 0, true);
        for_each_view(array, |_, raw| {
            let ByteView { length, offset, .. } = raw.into();
            is_packed &= !is_long(raw) | (offset as usize == bytes);
            long_bytes += length as usize * usize::from(is_long(raw));
            bytes += length as usize;
        });
        let fills_buffer = matches!(&array.data_buffers()[..], [only] if only.len() == bytes);
        match is_packed && fills_buffer && bytes <= (2 * long_bytes).min(i32::MAX as usize) {
            true => Self::Run(Run { buffer: 0, start: 0, bytes }),
            false => Self::Scattered { bytes: long_bytes },
        }
    }

    /// For an array whose rows lie in order in one buffer. It looks only for the first long row and the last.
    pub(super) fn of_ordered(array: &StringViewArray) -> Self {
        let views = array.views().iter().enumerate();
        let mut long = views.filter(|(row, raw)| is_long(**raw) && array.is_valid(*row));
        let [first, last] = [long.next(), long.next_back()].map(|own| own.map(|own| *own.1));
        let Some(first) = first else { return Self::Run(Run::default()) };
        let [first, last] = [first, last.unwrap_or(first)].map(ByteView::from);
        let bytes = (last.offset + last.length - first.offset) as usize;
        Self::Run(Run { buffer: first.buffer_index, start: first.offset, bytes })
    }
}

fn is_long(view: u128) -> bool {
    view as u32 > MAX_INLINE_VIEW_LEN
}

/// A view under a null may be garbage, so it counts as empty.
fn for_each_view(array: &StringViewArray, mut visit: impl FnMut(usize, u128)) {
    let views = array.views().iter().enumerate();
    match array.nulls() {
        None => views.for_each(|(row, view)| visit(row, *view)),
        Some(nulls) => views.zip(nulls).for_each(|((row, view), is_valid)| {
            visit(row, select_unpredictable(is_valid, *view, 0))
        }),
    }
}

fn copy_as_run(array: &StringViewArray, run: Run, views: &Place, text: &TextPlace) {
    if run.bytes > 0 {
        let from = &array.data_buffers()[run.buffer as usize][run.start as usize..][..run.bytes];
        // SAFETY: the room for the text has the run's size.
        unsafe { copy_nonoverlapping(from.as_ptr(), text.place.pointer(run.bytes), run.bytes) };
    }
    // A view's upper half has its buffer's index, and above that its offset.
    let upper_half = |buffer: u32, offset: u32| u64::from(buffer) | u64::from(offset) << 32;
    let new_start = upper_half(text.buffer as u32, text.base as u32);
    let shift = new_start.wrapping_sub(upper_half(run.buffer, run.start));
    let target = views.pointer(array.len() * VIEW_BYTES).cast::<u128>();
    for (row, raw) in array.views().iter().enumerate() {
        let shift = select_unpredictable(is_long(*raw), shift, 0);
        // SAFETY: the place was reserved for these views, after other views.
        unsafe { target.add(row).write(raw.wrapping_add(u128::from(shift) << 64)) };
    }
    if let Some(nulls) = array.nulls() {
        // SAFETY: as above.
        (!nulls.inner()).set_indices().for_each(|row| unsafe { target.add(row).write(0) });
    }
}

/// `bytes` is the sum of the long rows' lengths.
fn copy_row_by_row(array: &StringViewArray, bytes: usize, views: &Place, text: &TextPlace) {
    let views = views.pointer(array.len() * VIEW_BYTES).cast::<u128>();
    let (target, mut at) = (text.place.pointer(bytes), 0);
    for_each_view(array, |row, mut raw| {
        if is_long(raw) {
            let value = array.value(row);
            // SAFETY: the room for the text is the sum of these lengths.
            unsafe { copy_nonoverlapping(value.as_ptr(), target.add(at), value.len()) };
            let (buffer_index, offset) = (text.buffer as u32, (text.base + at) as u32);
            raw = ByteView { buffer_index, offset, ..raw.into() }.as_u128();
            at += value.len();
        }
        // SAFETY: the place was reserved for these views, after other views.
        unsafe { views.add(row).write(raw) };
    });
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::cast::AsArray;
    use arrow_array::{StringArray, UInt32Array};
    use arrow_select::take::take;

    use super::*;
    use crate::column::memory::BlockPool;
    use crate::column::sink::Measured;
    use crate::column::workers::Workers;

    const ROWS: [Option<&str>; 6] = [
        Some("the first long row"),
        Some("short"),
        None,
        Some("the second long row"),
        Some("a secret that is dropped"),
        Some("the last long row"),
    ];

    /// Joins the arrays, and gives the text that the result holds.
    fn held_text(arrays: &[&StringViewArray]) -> String {
        let (pool, mut sink) = (BlockPool::new(0), Sink::new(arrays[0].data_type()));
        let mut copies = Vec::new();
        for array in arrays {
            let array = Measured::new(Arc::new((*array).clone()));
            sink.add_array(&array, &Forecast::exact(&pool), &mut copies).unwrap();
        }
        copies.into_iter().for_each(|copy| copy());
        // SAFETY: the copies have run, from valid arrays.
        let joined = unsafe { sink.finish(&pool, &Workers::new(1)) }.unwrap();
        joined.to_data().validate_full().unwrap();
        assert!(joined.as_string_view().iter().eq(arrays.iter().flat_map(|array| array.iter())));
        let buffers = joined.as_string_view().data_buffers().iter();
        buffers.map(|buffer| str::from_utf8(buffer).unwrap()).collect()
    }

    #[test]
    fn rows_that_fill_their_buffer_are_copied_as_one_run() {
        let [first, second] = [&ROWS[5..], &ROWS[..4]]
            .map(|rows| StringViewArray::from(&StringArray::from(rows.to_vec())));
        assert_eq!(
            held_text(&[&first, &second]),
            "the last long rowthe first long rowshortthe second long row"
        );
    }

    #[test]
    fn the_ends_of_ordered_rows_give_their_run() {
        let rows = StringViewArray::from(&StringArray::from(ROWS.to_vec()));
        for (first, count, start, bytes) in
            [(0, 6, 0, 83), (1, 4, 23, 43), (1, 3, 23, 19), (1, 2, 0, 0)]
        {
            let run = Run { buffer: 0, start, bytes };
            assert_eq!(Extent::of_ordered(&rows.slice(first, count)), Extent::Run(run));
        }
    }

    #[test]
    fn the_text_of_dropped_rows_is_left_behind() {
        // Twice this row is as long as the secret.
        let rows = ROWS.into_iter().chain([Some("twelve bytes")]);
        let rows = StringViewArray::from_iter(rows);
        for (order, kept) in [
            (vec![3, 6, 6, 5], "the second long rowthe last long row"),
            (vec![0, 3, 5, 6, 6], "the first long rowthe second long rowthe last long row"),
        ] {
            let picked = take(&rows, &UInt32Array::from(order), None).unwrap();
            assert_eq!(held_text(&[picked.as_string_view()]), kept);
        }
    }
}
