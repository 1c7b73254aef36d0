//! Collecting strings run by run, and joining the runs into one array of the input's layout.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::builder::make_view;
use arrow_array::{ArrayRef, GenericStringArray, ListArray, OffsetSizeTrait, StringViewArray};
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::ArrowError;

use crate::error::{Result, list_overflow, offset_overflow};
use crate::layout::{Layout, Rows};
use crate::workers::Workers;

/// The strings that one run of rows gives, perhaps grouped in lists.
pub(super) struct Texts<'a> {
    text: String,
    /// Where each string ends in `text`.
    ends: Vec<usize>,
    nulls: NullBufferBuilder,
    /// Where each list ends in `ends`.
    list_ends: Vec<usize>,
    list_nulls: NullBufferBuilder,
    /// The bytes that all runs together may still write. It stops a runaway result early.
    allowance: &'a AtomicUsize,
    charged: usize,
    failure: Option<ArrowError>,
}

impl Texts<'_> {
    pub(super) fn reserve(&mut self, bytes: usize) {
        self.text.reserve(bytes);
    }

    /// Adds to the current string.
    pub(super) fn push(&mut self, text: &str) {
        if text.len() <= self.text.capacity() - self.text.len() || self.grow(text.len()) {
            self.text.push_str(text);
        }
    }

    pub(super) fn push_edited(&mut self, text: &str, edit: impl FnOnce(&mut str)) {
        let start = self.text.len();
        self.push(text);
        edit(&mut self.text[start..]);
    }

    pub(super) fn end_string(&mut self, valid: bool) {
        self.ends.push(self.text.len());
        self.nulls.append(valid);
    }

    pub(super) fn add_string(&mut self, text: Option<&str>) {
        self.push(text.unwrap_or_default());
        self.end_string(text.is_some());
    }

    pub(super) fn end_list(&mut self, valid: bool) {
        self.list_ends.push(self.ends.len());
        self.list_nulls.append(valid);
    }

    #[cold]
    fn grow(&mut self, more: usize) -> bool {
        if self.failure.is_none() {
            let charge = self.text.len() + more - self.charged;
            self.charged += charge;
            let spend = |left: usize| left.checked_sub(charge);
            self.failure =
                match self.allowance.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend) {
                    Ok(_) => self.text.try_reserve(more).err().map(|error| {
                        ArrowError::MemoryError(format!("no room for the result: {error}"))
                    }),
                    Err(_) => Some(offset_overflow()),
                };
        }
        self.failure.is_none()
    }
}

/// `fill` adds one string for each row of its run.
pub(super) fn build_texts(
    rows: Rows,
    workers: &Workers,
    fill: impl Fn(Rows, &mut Texts) + Sync,
) -> Result<ArrayRef> {
    let allowance = allowance(rows.layout());
    join(collect(rows, workers, &allowance, fill)?, rows.layout(), workers)
}

/// `fill` adds one list for each row of its run.
pub(super) fn build_lists(
    rows: Rows,
    workers: &Workers,
    fill: impl Fn(Rows, &mut Texts) + Sync,
) -> Result<ArrayRef> {
    let allowance = allowance(rows.layout());
    let mut runs = collect(rows, workers, &allowance, fill)?;
    let (mut offsets, mut strings) = (Vec::with_capacity(rows.len() + 1), 0);
    offsets.push(0);
    for run in &runs {
        offsets.extend(run.list_ends.iter().map(|end| (strings + end) as i32));
        strings += run.ends.len();
    }
    i32::try_from(strings).map_err(|_| list_overflow())?;
    let nulls = join_nulls(runs.iter_mut().map(|run| &mut run.list_nulls));
    let values = join(runs, rows.layout(), workers)?;
    let offsets = OffsetBuffer::new(offsets.into());
    Ok(Arc::new(ListArray::try_new(rows.layout().list_field(), offsets, values, nulls)?))
}

fn allowance(layout: Layout) -> AtomicUsize {
    AtomicUsize::new(if layout == Layout::Utf8 { i32::MAX as usize } else { usize::MAX })
}

fn collect<'a>(
    rows: Rows,
    workers: &Workers,
    allowance: &'a AtomicUsize,
    fill: impl Fn(Rows, &mut Texts) + Sync,
) -> Result<Vec<Texts<'a>>> {
    workers.map_runs(rows, |run| {
        let mut texts = Texts {
            text: String::new(),
            ends: Vec::with_capacity(run.len()),
            nulls: NullBufferBuilder::new(run.len()),
            list_ends: Vec::new(),
            list_nulls: NullBufferBuilder::new(run.len()),
            allowance,
            charged: 0,
            failure: None,
        };
        fill(run, &mut texts);
        texts.failure.take().map_or(Ok(texts), Err)
    })
}

fn join_nulls<'a>(runs: impl Iterator<Item = &'a mut NullBufferBuilder>) -> Option<NullBuffer> {
    let mut joined = NullBufferBuilder::new(0);
    for run in runs {
        match (run.len(), run.finish()) {
            (_, Some(nulls)) => joined.append_buffer(&nulls),
            (rows, None) => joined.append_n_non_nulls(rows),
        }
    }
    joined.finish()
}

fn join(mut runs: Vec<Texts>, layout: Layout, workers: &Workers) -> Result<ArrayRef> {
    let nulls = join_nulls(runs.iter_mut().map(|run| &mut run.nulls));
    match layout {
        Layout::Utf8 => join_offsets::<i32>(runs, nulls, workers),
        Layout::LargeUtf8 => join_offsets::<i64>(runs, nulls, workers),
        Layout::Utf8View => join_views(runs, nulls, workers),
    }
}

fn join_offsets<O: OffsetSizeTrait>(
    mut runs: Vec<Texts>,
    nulls: Option<NullBuffer>,
    workers: &Workers,
) -> Result<ArrayRef> {
    let bytes = runs.iter().map(|run| run.text.len()).sum();
    O::from_usize(bytes).ok_or_else(offset_overflow)?;
    let mut offsets =
        vec![O::usize_as(0); 1 + runs.iter().map(|run| run.ends.len()).sum::<usize>()];
    let mut text = match &mut runs[..] {
        [only] => std::mem::take(&mut only.text).into_bytes(),
        _ => vec![0; bytes],
    };
    let (mut offsets_left, mut text_left, mut base) = (&mut offsets[1..], &mut text[..], 0);
    let mut shares = Vec::new();
    for run in runs {
        let (run_offsets, run_text, run_bytes);
        (run_offsets, offsets_left) = offsets_left.split_at_mut(run.ends.len());
        (run_text, text_left) = text_left.split_at_mut(run.text.len());
        run_bytes = run.text.len();
        shares.push((run, run_offsets, run_text, base));
        base += run_bytes;
    }
    workers.map(shares, |(run, offsets, text, base)| {
        text.copy_from_slice(run.text.as_bytes());
        offsets.iter_mut().zip(&run.ends).for_each(|(to, end)| *to = O::usize_as(base + end));
    });
    // SAFETY: the text is a concatenation of `String`s, and the offsets are lengths that they had
    // in turn, so they ascend and lie on character boundaries. There is a null bit for each.
    Ok(Arc::new(unsafe {
        let offsets = OffsetBuffer::new_unchecked(offsets.into());
        GenericStringArray::<O>::new_unchecked(offsets, Buffer::from_vec(text), nulls)
    }))
}

fn join_views(runs: Vec<Texts>, nulls: Option<NullBuffer>, workers: &Workers) -> Result<ArrayRef> {
    /// Each run's text is cut into buffers at the first string that starts past a multiple of this.
    const BUFFER_BYTES: usize = 1 << 30;
    let mut views = vec![0; runs.iter().map(|run| run.ends.len()).sum()];
    let (mut views_left, mut buffers, mut shares) = (&mut views[..], Vec::new(), Vec::new());
    for run in runs {
        let text = Buffer::from_vec(run.text.into_bytes());
        let run_views;
        (run_views, views_left) = views_left.split_at_mut(run.ends.len());
        shares.push((text.clone(), run.ends, run_views, buffers.len()));
        buffers.extend((0..text.len()).step_by(BUFFER_BYTES).map(|start| text.slice(start)));
    }
    let longest = workers.map(shares, |(text, ends, views, first_buffer)| {
        let (mut start, mut longest) = (0, 0);
        for (view, end) in views.iter_mut().zip(ends) {
            let buffer = (first_buffer + start / BUFFER_BYTES) as u32;
            *view = make_view(&text[start..end], buffer, (start % BUFFER_BYTES) as u32);
            (start, longest) = (end, longest.max(end - start));
        }
        longest
    });
    if longest.iter().any(|length| i32::try_from(*length).is_err()) {
        return Err(offset_overflow());
    }
    // SAFETY: each view was made from a whole string, at its place in a buffer that runs from a
    // multiple of `BUFFER_BYTES` to the end of its run's text.
    Ok(Arc::new(unsafe {
        StringViewArray::new_unchecked(views.into(), Arc::<[_]>::from(buffers), nulls)
    }))
}
