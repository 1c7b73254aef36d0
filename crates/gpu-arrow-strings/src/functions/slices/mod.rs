//! Keeping a part of each row, padding it, and measuring it.

pub(crate) mod concat;
mod cpu;
#[cfg(feature = "cuda")]
pub(super) mod gpu;
pub(crate) mod strip;
pub(crate) mod zfill;

use std::collections::BTreeSet;

use super::prelude::*;
use super::search;
use crate::call::options::FromPlain;
use crate::process::LazyLock;

/// Which ends of a row a function works on.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Side {
    /// The start and the end.
    Both,
    /// The start alone.
    Start,
    /// The end alone.
    End,
}

impl FromPlain<'_> for Side {
    fn from_plain(value: Plain) -> Option<Self> {
        match value {
            Plain::Text("both") => Some(Self::Both),
            Plain::Text("start") => Some(Self::Start),
            Plain::Text("end") => Some(Self::End),
            _ => None,
        }
    }
}

/// What [`trim_with_options`] takes off. The default is white space, at both ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TrimOptions {
    side: Option<Side>,
    characters: Option<String>,
}

impl TrimOptions {
    /// Trims at this end only.
    #[must_use]
    pub fn with_side(self, side: Side) -> Self {
        Self { side: Some(side), ..self }
    }

    /// Takes off any of these characters, and no white space unless it is among them.
    #[must_use]
    pub fn with_characters(self, characters: &str) -> Self {
        Self { characters: Some(characters.to_owned()), ..self }
    }

    fn op(&self) -> Trim {
        let distinct = |text: &String| BTreeSet::from_iter(text.chars()).into_iter().collect();
        Trim {
            side: self.side.unwrap_or(Side::Both),
            characters: self.characters.as_ref().map(distinct),
        }
    }
}

/// Where and with what [`pad_with_options`] fills. The default is spaces, at the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PadOptions {
    side: Option<Side>,
    fill: Option<char>,
}

impl PadOptions {
    /// Fills at this end. [`Side::Both`] is an error.
    #[must_use]
    pub fn with_side(self, side: Side) -> Self {
        Self { side: Some(side), ..self }
    }

    /// Fills with this character.
    #[must_use]
    pub fn with_fill(self, fill: char) -> Self {
        Self { fill: Some(fill), ..self }
    }

    fn op(&self, width: usize) -> Result<Pad> {
        let fill = self.fill.unwrap_or(' ');
        if self.side == Some(Side::Both) {
            return Err(wrong_option("the option \"side\" of pad must be start or end, not both"));
        }
        if width >= i32::MAX as usize / fill.len_utf8() {
            return Err(wrong_option(format!(
                "the option \"width\" is {width}, past the limit of 2 GiB for a padded row"
            )));
        }
        Ok(Pad { width, at_end: self.side == Some(Side::End), fill })
    }
}

/// Takes white space off both ends of each row, as [`str::trim`] does.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// assert_eq!(trim(&StringArray::from(vec![" a b\n"]))?.value(0), "a b");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("strip", "btrim"))]
pub fn trim<S: Strings + ?Sized>(rows: &S) -> Result<S::Text, ArrowError> {
    trim_with_options(rows, &TrimOptions::default())
}

/// As [`trim`], at one end or of other characters, as [`str::trim_matches`] does.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let zeros = TrimOptions::default().with_side(Side::Start).with_characters("0");
/// assert_eq!(trim_with_options(&StringArray::from(vec!["0070"]), &zeros)?.value(0), "70");
/// # Ok::<(), ArrowError>(())
/// ```
pub fn trim_with_options<S: Strings + ?Sized>(
    rows: &S,
    options: &TrimOptions,
) -> Result<S::Text, ArrowError> {
    run(rows, options.op())
}

/// Returns `length` characters of each row from position `start`, or all that there are.
///
/// A negative `start` counts from the end, and stops at the row's start.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec!["déjà vu"]);
/// assert_eq!(substring(&rows, 1, Some(3))?.value(0), "éjà");
/// assert_eq!(substring(&rows, -2, None)?.value(0), "vu");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("substr", "slice", "substring_by_char"))]
pub fn substring<S: Strings + ?Sized>(
    rows: &S,
    start: i64,
    length: Option<usize>,
) -> Result<S::Text, ArrowError> {
    run(rows, Substring { start, length: length.unwrap_or(usize::MAX) })
}

/// Puts spaces before each row until it has `width` characters. A longer row is not cut.
///
/// # Errors
/// If the input does not hold strings, one row or a `StringArray` result would exceed 2 GiB, or a
/// demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// assert_eq!(pad(&StringArray::from(vec!["é", "long"]), 3)?, StringArray::from(vec!["  é", "long"]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("lpad", "rpad"))]
pub fn pad<S: Strings + ?Sized>(rows: &S, width: usize) -> Result<S::Text, ArrowError> {
    pad_with_options(rows, width, &PadOptions::default())
}

/// As [`pad`], at either end and with any character.
///
/// # Errors
/// As [`pad`], or if the side is [`Side::Both`].
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let dots = PadOptions::default().with_side(Side::End).with_fill('.');
/// assert_eq!(pad_with_options(&StringArray::from(vec!["a"]), 3, &dots)?.value(0), "a..");
/// # Ok::<(), ArrowError>(())
/// ```
pub fn pad_with_options<S: Strings + ?Sized>(
    rows: &S,
    width: usize,
    options: &PadOptions,
) -> Result<S::Text, ArrowError> {
    run(rows, options.op(width)?)
}

/// Counts the bytes in each row.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// assert_eq!(byte_length(&StringArray::from(vec!["né"]))?, Int32Array::from(vec![3]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("octet_length", "count_bytes"))]
pub fn byte_length<S: Strings + ?Sized>(rows: &S) -> Result<S::Numbers, ArrowError> {
    run(rows, ByteLength)
}

const TRIM_SIDE: Parameter =
    Parameter::new("side", Kind::Choice(&["both", "start", "end"]), "which ends to trim")
        .or(Plain::Text("both"));
const CHARACTERS: Parameter =
    Parameter::new("characters", Kind::Text, "those to take off; by default white space")
        .optional();
const START: Parameter =
    Parameter::new("start", Kind::Integer, "in characters, counted from the end if negative");
const LENGTH: Parameter =
    Parameter::new("length", Kind::Count, "in characters; by default all that follow").optional();
const WIDTH: Parameter = Parameter::new("width", Kind::Count, "in characters");
const PAD_SIDE: Parameter =
    Parameter::new("side", Kind::Choice(&["start", "end"]), "where to fill")
        .or(Plain::Text("start"));
const FILL: Parameter =
    Parameter::new("fill", Kind::Character, "what to fill with").or(Plain::Text(" "));

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(trim(ROWS) [TRIM_SIDE, CHARACTERS] cost 0
    "Takes white space, or any of the characters, off the ends" => |o| {
        let characters = o.optional::<&str>(CHARACTERS).map(Into::into);
        TrimOptions { side: o.optional(TRIM_SIDE), characters }.op()
    }),
    entry!(substring(ROWS) [START, LENGTH] cost 0
        "Characters from a position; a negative one counts from the end"
        => |o| Substring { start: o.get(START), length: o.optional(LENGTH).unwrap_or(usize::MAX) }),
    entry!(pad(ROWS) [WIDTH, PAD_SIDE, FILL] cost 0 "Fills up to a width in characters"
        => |o| PadOptions { side: o.optional(PAD_SIDE), fill: o.optional(FILL) }.op(o.get(WIDTH))?),
    entry!(zfill(ROWS) [WIDTH] cost 0 "Fills up to a width with zeros, after a leading sign"
        => |o| zfill::ZeroFill::new(o.get(WIDTH))?),
    entry!(byte_length(ROWS) [] cost 0 "Counts bytes" => |_| ByteLength),
];

#[derive(Hash, PartialEq)]
pub(crate) struct Trim {
    pub side: Side,
    /// Ascending; `None` for white space.
    pub characters: Option<Vec<char>>,
}

impl Trim {
    pub(crate) fn is_white_space(&self) -> bool {
        self.characters.is_none()
    }

    /// Ascending.
    pub(crate) fn characters(&self) -> &[char] {
        // None lies past the ideographic space.
        static WHITE_SPACE: LazyLock<Vec<char>> =
            LazyLock::new(|| ('\0'..='\u{3000}').filter(|c| c.is_whitespace()).collect());
        self.characters.as_ref().unwrap_or_else(|| &WHITE_SPACE)
    }
}

impl Operation for Trim {
    fn name(&self) -> &'static str {
        "trim"
    }

    fn options(&self) -> String {
        let characters =
            self.characters.as_ref().map(|set| format!("{:?}", String::from_iter(set)));
        let side = (self.side != Side::Both).then(|| format!("{:?}", self.side));
        Vec::from_iter(characters.into_iter().chain(side)).join(", ")
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        0.4
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::trim(call, self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::trim(stream, self, call.first())
    }
}

/// In characters.
#[derive(Hash, PartialEq)]
pub(crate) struct Substring {
    pub start: i64,
    pub length: usize,
}

impl Operation for Substring {
    fn name(&self) -> &'static str {
        "substring"
    }

    fn options(&self) -> String {
        if self.length == usize::MAX {
            self.start.to_string()
        } else {
            format!("{}, {}", self.start, self.length)
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        0.4
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::substring(call, self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::substring(stream, self, call.first())
    }
}

/// The fill of one row is under 2 GiB.
#[derive(Hash, PartialEq)]
pub(crate) struct Pad {
    pub width: usize,
    pub at_end: bool,
    pub fill: char,
}

impl Operation for Pad {
    fn name(&self) -> &'static str {
        "pad"
    }

    fn options(&self) -> String {
        format!("{}, {:?}, {}", self.width, self.fill, if self.at_end { "End" } else { "Start" })
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        0.6
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::pad(call, self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::pad(stream, self, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct ByteLength;

impl Operation for ByteLength {
    fn name(&self) -> &'static str {
        "byte_length"
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.number_type())
    }

    fn cost(&self) -> f64 {
        0.002
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        search::cpu::byte_length(call.text())
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::lengths(stream, call.first())
    }
}
