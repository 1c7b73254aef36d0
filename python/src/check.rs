//! Checking another library's arrays before the functions trust their offsets and their UTF-8.
//!
//! arrow's own check reads a slice's whole buffer, on one thread, which takes longer than our work.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};
use std::thread;

use arrow_array::{Array, ArrayRef, GenericBinaryArray, OffsetSizeTrait, make_array};
use arrow_data::{ArrayData, ByteView};
use arrow_schema::{ArrowError, DataType};
use gpu_arrow_strings::interop::with_unchecked_text;
use simdutf8::basic::from_utf8;

use crate::capsules::reading;
use crate::work::{Result, value_error};

/// Text is checked in pieces of about this size, which are still in the cache for their offsets.
const PIECE_BYTES: usize = 256 << 10;
/// A thread checks less than this sooner than another starts.
const PIECES_PER_THREAD: usize = 16;
/// More do not read memory any faster.
const MAX_THREADS: usize = 16;
/// Less text than this is checked at once, which takes no time worth hiding.
const MIN_DEFERRED_BYTES: usize = 4 << 20;
const INLINE_BYTES: usize = 12;

type Flaw = &'static str;
type Piece<'a> = (&'a ArrayData, Range<usize>);
/// An array's type, and where it and its children lie in memory.
type Identity<'a> = (&'a DataType, Vec<usize>);

const NOT_UTF8: Flaw = "its text is not UTF-8";
const LEAVES_BUFFER: Flaw = "a view leaves its buffer";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// That offsets lie in their buffer, and that no null row hides what is not UTF-8. Views are not
    /// checked at all. The arrays may then be used only under [`Self::deferring`].
    Bounds,
    Text,
}

impl Depth {
    /// The least that a function's input needs beforehand.
    pub fn for_input(chunks: &[ArrayData]) -> Self {
        let bytes: usize = chunks.iter().map(buffer_bytes).sum();
        if is_text(chunks[0].data_type()) && bytes >= MIN_DEFERRED_BYTES {
            Self::Bounds
        } else {
            Self::Text
        }
    }

    /// Runs functions on input that was checked this far. The library does the rest as it reads.
    pub fn deferring<T>(self, work: impl FnOnce() -> T) -> T {
        match self {
            Self::Bounds => with_unchecked_text(check_slice, work),
            Self::Text => work(),
        }
    }
}

pub fn is_text(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

fn buffer_bytes(data: &ArrayData) -> usize {
    data.buffers().iter().map(|buffer| buffer.len()).sum()
}

/// Roughly the bytes of a slice of strings, whose offsets or views are not yet checked. The sizes of
/// its buffers will not do, since many slices may share them.
fn rough_bytes(data: &ArrayData) -> usize {
    const SAMPLES: usize = 64;
    fn span<O: OffsetSizeTrait>(data: &ArrayData) -> usize {
        let offsets = data.buffer::<O>(0);
        offsets[data.len()].as_usize().saturating_sub(offsets[0].as_usize())
    }
    let text = match data.data_type() {
        _ if data.is_empty() => 0,
        DataType::Utf8 => span::<i32>(data),
        DataType::LargeUtf8 => span::<i64>(data),
        _ => {
            let (views, step) = (data.buffer::<u128>(0), data.len().div_ceil(SAMPLES));
            let sample = (0..data.len()).step_by(step).filter(|row| data.is_valid(*row));
            step.saturating_mul(sample.map(|row| views[row] as u32 as usize).sum())
        }
    };
    text.min(buffer_bytes(data)) + data.len() * size_of::<u64>()
}

fn ill_formed(flaw: &dyn std::fmt::Display) -> String {
    format!("the column is ill-formed: {flaw}")
}

fn check_slice(slice: &dyn Array) -> std::result::Result<(), ArrowError> {
    if !is_text(slice.data_type()) {
        return Ok(());
    }
    check_rows(&slice.to_data(), &(0..slice.len()), Depth::Text)
        .map_err(|flaw| ArrowError::InvalidArgumentError(ill_formed(&flaw)))
}

pub fn checked(chunks: &[ArrayData], depth: Depth) -> Result<Vec<ArrayRef>> {
    let flawed = |flaw: &dyn std::fmt::Display| value_error(ill_formed(flaw));
    let check = |chunks: &[ArrayData]| -> Result<std::result::Result<Vec<ArrayRef>, Flaw>> {
        let (mut pieces, mut seen) = (Vec::new(), HashSet::new());
        for chunk in chunks {
            check_structure(chunk, &mut pieces, &mut seen).map_err(|flaw| flawed(&flaw))?;
        }
        pieces.retain(|(data, _)| depth == Depth::Text || *data.data_type() != DataType::Utf8View);
        Ok(check_pieces(&pieces, depth).map(|_| chunks.iter().cloned().map(make_array).collect()))
    };
    reading(|| {
        let outcome = match check(chunks)? {
            // Arrow lets a null row hide any bytes, but the functions read all text as one run.
            Err(NOT_UTF8) => {
                let mut done = HashMap::new();
                check(&Vec::from_iter(
                    chunks.iter().map(|chunk| with_empty_nulls(chunk, &mut done)),
                ))?
            }
            outcome => outcome,
        };
        outcome.map_err(|flaw| flawed(&flaw))
    })
}

/// Chunks often share a child, such as a dictionary's values or the items of sliced lists.
fn identity(data: &ArrayData) -> Identity<'_> {
    let nulls = data.nulls().map_or([0; 2], |own| [own.buffer().as_ptr().addr(), own.offset()]);
    let mut places = vec![data.offset(), data.len(), data.null_count(), nulls[0], nulls[1]];
    places.extend(data.buffers().iter().flat_map(|own| [own.as_ptr().addr(), own.len()]));
    places.extend(data.child_data().iter().flat_map(|child| identity(child).1));
    (data.data_type(), places)
}

/// With no bytes under null rows of text, at any depth. Its structure must have been checked.
fn with_empty_nulls<'a>(
    data: &'a ArrayData,
    done: &mut HashMap<Identity<'a>, ArrayData>,
) -> ArrayData {
    /// `None` if the offsets are flawed, which the next check reports.
    fn valid_rows<O: OffsetSizeTrait>(data: &ArrayData) -> Option<ArrayData> {
        let (offsets, text) = (&data.buffer::<O>(0)[..=data.len()], &data.buffers()[1]);
        offsets.is_sorted().then_some(())?;
        let row = |row: usize| &text[offsets[row].as_usize()..offsets[row + 1].as_usize()];
        let rows = (0..data.len()).map(|at| data.is_valid(at).then(|| row(at)));
        let bytes = GenericBinaryArray::<O>::from_iter(rows).into_data().into_builder();
        // SAFETY: the layouts are the same, and the text is checked before anything reads it.
        Some(unsafe { bytes.data_type(data.data_type().clone()).build_unchecked() })
    }
    let key = identity(data);
    if let Some(known) = done.get(&key) {
        return known.clone();
    }
    let emptied = match data.data_type() {
        DataType::Utf8 if data.null_count() > 0 => valid_rows::<i32>(data),
        DataType::LargeUtf8 if data.null_count() > 0 => valid_rows::<i64>(data),
        _ => {
            let children = data.child_data().iter().map(|own| with_empty_nulls(own, done));
            // SAFETY: each child has the type and the rows that it had.
            Some(unsafe {
                data.clone().into_builder().child_data(children.collect()).build_unchecked()
            })
        }
    };
    done.entry(key).or_insert(emptied.unwrap_or_else(|| data.clone())).clone()
}

/// Checks all but the rows of text, which it lists. It passes over children that it has `seen`.
fn check_structure<'a>(
    data: &'a ArrayData,
    pieces: &mut Vec<Piece<'a>>,
    seen: &mut HashSet<Identity<'a>>,
) -> std::result::Result<(), ArrowError> {
    data.validate()?;
    if let Some(nulls) = data.nulls()
        && nulls.null_count() != nulls.len() - nulls.inner().count_set_bits()
    {
        data.validate_nulls()?;
    }
    if is_text(data.data_type()) {
        let step = data.len().div_ceil(rough_bytes(data) / PIECE_BYTES + 1).max(1);
        let rows = (0..data.len()).step_by(step);
        pieces.extend(rows.map(|start| (data, start..data.len().min(start + step))));
        return Ok(());
    }
    data.validate_values()?;
    for child in data.child_data() {
        if seen.insert(identity(child)) {
            check_structure(child, pieces, seen)?;
        }
    }
    Ok(())
}

/// Its threads end with it, so a forked child misses none.
fn check_pieces(pieces: &[Piece], depth: Depth) -> std::result::Result<(), Flaw> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    let (next, flaw) = (AtomicUsize::new(0), OnceLock::new());
    let work = || {
        while let Some((data, rows)) = pieces.get(next.fetch_add(1, Relaxed)) {
            check_rows(data, rows, depth).unwrap_or_else(|found| _ = flaw.set(found));
        }
    };
    thread::scope(|scope| {
        let wanted = pieces.len() / PIECES_PER_THREAD;
        for _ in 1..if wanted > 1 { wanted.min(*CORES).min(MAX_THREADS) } else { 1 } {
            // If the system refuses a thread, the others do its share.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    flaw.into_inner().map_or(Ok(()), Err)
}

fn check_rows(
    data: &ArrayData,
    rows: &Range<usize>,
    depth: Depth,
) -> std::result::Result<(), Flaw> {
    match data.data_type() {
        DataType::Utf8 => check_offsets::<i32>(data, rows, depth),
        DataType::LargeUtf8 => check_offsets::<i64>(data, rows, depth),
        _ => check_views(data, rows),
    }
}

fn check_offsets<O: OffsetSizeTrait>(
    data: &ArrayData,
    rows: &Range<usize>,
    depth: Depth,
) -> std::result::Result<(), Flaw> {
    let (offsets, whole) = (&data.buffer::<O>(0)[rows.start..=rows.end], &data.buffers()[1]);
    let ascend = offsets.windows(2).fold(true, |so_far, pair| so_far & (pair[0] <= pair[1]));
    let (first, last) = (offsets[0].as_usize(), offsets[rows.len()].as_usize());
    let text = whole.get(first..last).filter(|_| ascend).ok_or("its offsets do not ascend")?;
    if depth == Depth::Bounds {
        // The check that follows cannot tell the bytes of a null row from the others.
        let Some(nulls) = data.nulls() else { return Ok(()) };
        let missing = !&nulls.inner().slice(rows.start, rows.len());
        let hidden = |row: usize| &whole[offsets[row].as_usize()..offsets[row + 1].as_usize()];
        let is_utf8 = |bytes: &[u8]| bytes.is_empty() || from_utf8(bytes).is_ok();
        return missing.set_indices().map(hidden).all(is_utf8).then_some(()).ok_or(NOT_UTF8);
    }
    if text.is_ascii() {
        return Ok(());
    }
    let text = from_utf8(text).map_err(|_| NOT_UTF8)?;
    let is_whole = |offset: &O| text.is_char_boundary(offset.as_usize() - first);
    offsets.iter().all(is_whole).then_some(()).ok_or(NOT_UTF8)
}

/// Rows that lie end to end in a buffer are checked as one run of text. So are short views, whole and
/// many at a time: their lengths are ASCII, and keep the rows apart.
fn check_views(data: &ArrayData, rows: &Range<usize>) -> std::result::Result<(), Flaw> {
    let (mut short, mut gathered) = ([[0; 16]; 64], 0);
    let is_utf8 = |bytes: &[u8]| from_utf8(bytes).map(drop).map_err(|_| NOT_UTF8);
    let (mut buffer, mut run): (&[u8], _) = (&[], 0..0);
    for (row, &view) in rows.clone().zip(&data.buffer::<u128>(0)[rows.clone()]) {
        let length = view as u32 as usize;
        if data.is_null(row) {
            continue;
        }
        if length <= INLINE_BYTES {
            if length < INLINE_BYTES && view >> (32 + 8 * length) != 0 {
                return Err("a short view is not padded with zeros");
            }
            (short[gathered], gathered) = (view.to_le_bytes(), (gathered + 1) % short.len());
            if gathered == 0 {
                is_utf8(short.as_flattened())?;
            }
            continue;
        }
        let ByteView { prefix, buffer_index, offset, .. } = ByteView::from(view);
        let (own, start) = (data.buffers().get(buffer_index as usize + 1), offset as usize);
        let own = own.filter(|own| start + length <= own.len()).ok_or(LEAVES_BUFFER)?;
        if own[start..start + 4] != prefix.to_le_bytes() {
            return Err("a view's prefix differs from its text");
        }
        let starts_character = prefix as u8 as i8 >= -0x40;
        if !(std::ptr::eq(own.as_slice(), buffer) && start == run.end && starts_character) {
            is_utf8(&buffer[run])?;
            (buffer, run) = (own, start..start);
        }
        run.end += length;
    }
    is_utf8(short[..gathered].as_flattened()).and(is_utf8(&buffer[run]))
}
