//! Collecting the strings of a result, and making an array of the wanted layout of them.

use std::fmt;
use std::sync::Arc;

use arrow_array::builder::make_view;
use arrow_array::{
    Array, ArrayRef, GenericStringArray, ListArray, OffsetSizeTrait, StringViewArray,
};
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::DataType;

use super::layout::{Layout, Rows, with_rows};
use super::operands::{OnCpu, item_type};
use crate::error::{Error, Result, counted_text, list_overflow, no_room, too_much_text};

/// Strings, perhaps grouped in lists. After a failure it only counts the text, and `finish`
/// reports the failure.
pub(crate) struct Texts {
    layout: Layout,
    text: String,
    /// 0, and then where each string ends in `text`.
    offsets: Vec<i64>,
    nulls: NullBufferBuilder,
    /// Likewise for lists.
    list_offsets: Vec<i32>,
    list_nulls: NullBufferBuilder,
    budget: usize,
    /// The text that came after a failure.
    unwritten: usize,
    failure: Option<Error>,
}

impl Texts {
    /// For a result of strings, or lists of them, of about `bytes`.
    pub(crate) fn new(call: &OnCpu, bytes: usize) -> Self {
        let layout = Layout::of(item_type(call.result_type)).expect("the result holds strings");
        Self::in_layout(layout, call, bytes)
    }

    pub(crate) fn in_layout(layout: Layout, call: &OnCpu, bytes: usize) -> Self {
        let mut texts = Self {
            layout,
            text: String::new(),
            offsets: Vec::new(),
            nulls: NullBufferBuilder::new(call.rows),
            list_offsets: vec![0],
            list_nulls: NullBufferBuilder::new(call.rows),
            budget: call.budget.min(if layout == Layout::Utf8 {
                i32::MAX as usize
            } else {
                usize::MAX
            }),
            unwritten: 0,
            failure: None,
        };
        texts.grow_offsets(call.rows + 1);
        texts.offsets.push(0);
        texts.reserve(bytes);
        texts
    }

    /// Whether there is room for this much more text.
    #[inline]
    pub(crate) fn reserve(&mut self, bytes: usize) -> bool {
        bytes <= self.text.capacity() - self.text.len() || self.grow(bytes)
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Adds to the current string.
    #[inline]
    pub(crate) fn push(&mut self, text: &str) {
        if self.reserve(text.len()) {
            self.text.push_str(text);
        } else {
            self.unwritten += text.len();
        }
    }

    /// Adds `bytes` of `run`, over and over. They must end between two of its characters.
    #[inline]
    pub(crate) fn push_cycled(&mut self, run: &str, mut bytes: usize) {
        if !self.reserve(bytes) {
            self.unwritten += bytes;
            return;
        }
        while bytes > 0 {
            self.text.push_str(&run[..bytes.min(run.len())]);
            bytes -= bytes.min(run.len());
        }
    }

    #[inline(always)]
    pub(crate) fn push_char(&mut self, c: char) {
        if self.reserve(c.len_utf8()) {
            self.text.push(c);
        } else {
            self.unwritten += c.len_utf8();
        }
    }

    #[inline]
    pub(crate) fn push_chars(&mut self, chars: impl Iterator<Item = char>) {
        chars.for_each(|c| self.push_char(c));
    }

    pub(crate) fn push_edited(&mut self, text: &str, edit: impl FnOnce(&mut str)) {
        let start = self.text.len();
        self.push(text);
        edit(&mut self.text[start..]);
    }

    /// All of the text so far.
    pub(crate) fn text_mut(&mut self) -> &mut str {
        &mut self.text
    }

    #[inline]
    pub(crate) fn end_string(&mut self, valid: bool) {
        if self.offsets.len() < self.offsets.capacity() || self.grow_offsets(1) {
            self.offsets.push(self.text.len() as i64);
            self.nulls.append(valid);
        }
    }

    #[inline]
    pub(crate) fn add_string(&mut self, text: Option<&str>) {
        self.push(text.unwrap_or_default());
        self.end_string(text.is_some());
    }

    pub(crate) fn add_strings(&mut self, rows: Rows) {
        match rows {
            Rows::Utf8(array) if array.null_count() == 0 => self.add_end_to_end(array),
            Rows::LargeUtf8(array) if array.null_count() == 0 => self.add_end_to_end(array),
            _ => with_rows!(rows, array => array.iter().for_each(|row| self.add_string(row))),
        }
    }

    fn add_end_to_end<O: OffsetSizeTrait>(&mut self, array: &GenericStringArray<O>) {
        let (offsets, before) = (array.value_offsets(), self.text.len());
        let (first, last) = (offsets[0].as_usize(), offsets[array.len()].as_usize());
        // SAFETY: these are the array's strings, none of which is null.
        self.push(unsafe { str::from_utf8_unchecked(&array.value_data()[first..last]) });
        if self.grow_offsets(array.len()) {
            self.offsets
                .extend(offsets[1..].iter().map(|end| (before + end.as_usize() - first) as i64));
            self.nulls.append_n_non_nulls(array.len());
        }
    }

    /// Replaces the character at each of `places`, which are ascending byte positions in the
    /// text. `push` appends the replacement. It is given the old character and `[index of its
    /// string, byte position in that string before any replacement]`.
    pub(crate) fn replace_chars(
        &mut self,
        places: impl Iterator<Item = usize>,
        mut push: impl FnMut(&mut Self, char, [usize; 2]),
    ) {
        let (old, mut from, mut string, mut start) = (std::mem::take(&mut self.text), 0, 0, 0);
        self.reserve((old.len() + old.len() / 16).min(self.budget));
        for at in places.chain([old.len()]) {
            self.push(&old[from..at]);
            let shift = self.text.len() as i64 - at as i64;
            for end in self.offsets[string + 1..].iter_mut().take_while(|end| **end <= at as i64) {
                (string, start, *end) = (string + 1, *end as usize, *end + shift);
            }
            if let Some(c) = old[at..].chars().next() {
                push(self, c, [string, at - start]);
                from = at + c.len_utf8();
            }
        }
    }

    pub(crate) fn end_list(&mut self, valid: bool) {
        self.list_offsets.push((self.offsets.len() - 1) as i32);
        self.list_nulls.append(valid);
    }

    pub(crate) fn finish(mut self) -> Result<ArrayRef> {
        let bytes = self.text.len() + self.unwritten;
        match self.failure {
            None if bytes <= self.budget => {}
            Some(error) if !error.is_too_much_text() => return Err(error),
            _ => return Err(counted_text(bytes)),
        }
        if self.text.capacity() > self.text.len() + self.text.len() / 4 {
            self.text.shrink_to_fit();
        }
        let (text, nulls) = (Buffer::from_vec(self.text.into_bytes()), self.nulls.finish());
        match self.layout {
            Layout::Utf8 => {
                Ok(with_offsets(self.offsets.iter().map(|end| *end as i32).collect(), text, nulls))
            }
            Layout::LargeUtf8 => Ok(with_offsets(self.offsets, text, nulls)),
            Layout::Utf8View => with_views(&self.offsets, &text, nulls),
        }
    }

    pub(crate) fn finish_lists(mut self, data_type: &DataType) -> Result<ArrayRef> {
        let DataType::List(field) = data_type else { unreachable!("{data_type} is no list") };
        let (offsets, nulls) = (std::mem::take(&mut self.list_offsets), self.list_nulls.finish());
        i32::try_from(self.offsets.len() - 1).map_err(|_| list_overflow())?;
        let items = self.finish()?;
        Ok(Arc::new(ListArray::try_new(
            field.clone(),
            OffsetBuffer::new(offsets.into()),
            items,
            nulls,
        )?))
    }

    #[cold]
    fn grow(&mut self, more: usize) -> bool {
        let size = self.text.len().saturating_add(more);
        if self.failure.is_none() && size > self.budget {
            self.failure = Some(too_much_text());
        }
        if self.failure.is_none() && self.text.try_reserve(more).is_err() {
            self.failure = Some(no_room(size));
        }
        self.failure.is_none()
    }

    #[cold]
    fn grow_offsets(&mut self, more: usize) -> bool {
        if self.failure.is_none() && self.offsets.try_reserve(more).is_err() {
            self.failure = Some(no_room((self.offsets.len() + more) * size_of::<i64>()));
        }
        self.failure.is_none()
    }
}

/// Adds to the current string. It never fails, since `finish` reports that.
impl fmt::Write for Texts {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

fn with_offsets<O: OffsetSizeTrait>(
    offsets: Vec<O>,
    text: Buffer,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    // SAFETY: the text was a `String`, and the offsets are lengths that it had in turn, so they
    // ascend and lie on character boundaries. There is a null bit for each.
    Arc::new(unsafe {
        GenericStringArray::<O>::new_unchecked(
            OffsetBuffer::new_unchecked(offsets.into()),
            text,
            nulls,
        )
    })
}

fn with_views(offsets: &[i64], text: &Buffer, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    /// A data buffer starts at each multiple of this, and runs to the end.
    const BUFFER_BYTES: usize = 1 << 30;
    let (mut views, mut longest) = (Vec::new(), 0);
    views
        .try_reserve_exact(offsets.len())
        .map_err(|_| no_room(offsets.len() * size_of::<u128>()))?;
    views.extend(offsets.windows(2).map(|pair| {
        let (start, end) = (pair[0] as usize, pair[1] as usize);
        longest = longest.max(end - start);
        make_view(&text[start..end], (start / BUFFER_BYTES) as u32, (start % BUFFER_BYTES) as u32)
    }));
    i32::try_from(longest).map_err(|_| too_much_text())?;
    let buffers: Arc<[_]> =
        (0..text.len()).step_by(BUFFER_BYTES).map(|start| text.slice(start)).collect();
    // SAFETY: each view was made from a whole string, at its place in one of these buffers.
    Ok(Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) }))
}

/// A piece of each row, or null. They will take about `bytes`.
pub(crate) fn map_rows(
    call: &OnCpu,
    bytes: usize,
    piece: impl Fn(&str) -> Option<&str>,
) -> Result<ArrayRef> {
    let mut texts = Texts::new(call, bytes);
    with_rows!(call.text(), array => array.iter().for_each(|row| texts.add_string(row.and_then(&piece))));
    texts.finish()
}
