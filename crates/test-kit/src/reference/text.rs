//! Case, literal searches and slices of text.

use std::iter::repeat_n;

use arrow::array::{ArrayRef, BooleanArray, Datum, StringArray};
use arrow::compute::cast;
use arrow::compute::kernels::comparison;
use arrow::compute::kernels::length::length;
use arrow::error::Result;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::Entry;
use super::given::{Given, Strings, erased, position};
use super::operands::{cast_all, spread};
use super::shapes::text_layout;
use crate::Operand;

const WILDCARDS: [&str; 5] = ["%a_b%", "%É%B", "A%", "_", "%"];

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("to_upper", |c| c.to_texts(|row| Some(row.to_uppercase()))),
        Entry::new("to_lower", |c| c.to_texts(|row| Some(row.to_lowercase()))),
        Entry::new("swap_case", |c| c.to_texts(|row| Some(swap_case(row)))),
        Entry::new("to_title", |c| {
            c.to_texts(|row| Some(lower_but(row, |last| !last.is_some_and(char::is_alphanumeric))))
        }),
        Entry::new("capitalize", |c| c.to_texts(|row| Some(lower_but(row, |last| last.is_none())))),
        Entry::new("normalize", |c| match c.text("form") {
            "NFD" => c.to_texts(|row| Some(String::from_iter(row.nfd()))),
            "NFKC" => c.to_texts(|row| Some(String::from_iter(row.nfkc()))),
            "NFKD" => c.to_texts(|row| Some(String::from_iter(row.nfkd()))),
            _ => c.to_texts(|row| Some(String::from_iter(row.nfc()))),
        }),
        Entry::new("strip_accents", |c| {
            let stays = |own: &char| own.general_category() != GeneralCategory::NonspacingMark;
            c.to_texts(|row| Some(String::from_iter(row.nfd().filter(stays))))
        }),
        Entry::new("char_length", |c| c.to_counts(|row| row.chars().count())),
        Entry::new("byte_length", |c| length(c.first())),
        Entry::new("contains", |c| by_arrow(c, comparison::contains)),
        Entry::new("starts_with", |c| by_arrow(c, comparison::starts_with)),
        Entry::new("ends_with", |c| by_arrow(c, comparison::ends_with)),
        Entry::new("like", |c| by_arrow(c, comparison::like)).trying("pattern", WILDCARDS),
        Entry::new("ilike", |c| by_arrow(c, comparison::ilike)).trying("pattern", WILDCARDS),
        Entry::new("find", |c| find(c, |window, needle| window.find(needle))),
        Entry::new("rfind", |c| find(c, |window, needle| window.rfind(needle))),
        Entry::new("count", |c| {
            let needle = c.text("pattern");
            c.to_counts(|row| row.matches(needle).count())
        }),
        Entry::new("replace", |c| {
            let (needle, with) = (c.text("pattern"), c.text("replacement"));
            match c.size("max") {
                Some(max) => c.to_texts(|row| Some(row.replacen(needle, with, max))),
                None => c.to_texts(|row| Some(row.replace(needle, with))),
            }
        }),
        Entry::new("split", |c| {
            let (needle, most, from_end) = (c.text("pattern"), pieces(c), c.is_set("from_end"));
            c.to_lists(|row, items| {
                if from_end {
                    let backwards = Vec::from_iter(row.rsplitn(most, needle));
                    items.extend(backwards.into_iter().rev().map(Some));
                } else {
                    items.extend(row.splitn(most, needle).map(Some));
                }
                true
            })
        })
        // The empty one has tests of its own, since no kernel counts its cuts from the end.
        .trying("pattern", ["ab", "a", "aa", "é", " "]),
        Entry::new("split_part", |c| {
            let (needle, index) = (c.text("pattern"), c.integer("index"));
            c.to_texts(|row| {
                let forward = usize::try_from(index).ok();
                row.split(needle)
                    .nth(forward.or_else(|| position(index, row.split(needle).count()))?)
            })
        }),
        Entry::new("strip_prefix", |c| {
            let prefix = c.text("pattern");
            c.to_texts(|row| row.strip_prefix(prefix).or(Some(row)))
        }),
        Entry::new("strip_suffix", |c| {
            let suffix = c.text("pattern");
            c.to_texts(|row| row.strip_suffix(suffix).or(Some(row)))
        }),
        Entry::new("trim", |c| {
            let set = c.optional_text("characters");
            let goes = |own: char| set.map_or(own.is_whitespace(), |set| set.contains(own));
            match c.text("side") {
                "start" => c.to_texts(|row| Some(row.trim_start_matches(goes))),
                "end" => c.to_texts(|row| Some(row.trim_end_matches(goes))),
                _ => c.to_texts(|row| Some(row.trim_matches(goes))),
            }
        })
        .trying("characters", ["a", "ab", "é😀 a", "1-語", ""]),
        Entry::new("substring", |c| {
            let (start, length) = (c.integer("start"), c.size("length"));
            c.to_texts(|row| {
                let first = match usize::try_from(start) {
                    Ok(start) => byte_at(row, start).unwrap_or(row.len()),
                    Err(_) => row.char_indices().nth_back(!start as usize).map_or(0, |own| own.0),
                };
                let rest = &row[first..];
                Some(&rest[..length.and_then(|length| byte_at(rest, length)).unwrap_or(rest.len())])
            })
        }),
        Entry::new("zfill", |c| {
            let width = c.integer("width") as usize;
            c.to_texts(|row| {
                Some(match row.chars().next() {
                    Some(sign @ ('+' | '-')) => {
                        format!("{sign}{:0>1$}", &row[1..], width.max(1) - 1)
                    }
                    _ => format!("{row:0>width$}"),
                })
            })
        })
        .trying("width", [13, 0, 1, 5, 40]),
        Entry::new("pad", |c| {
            let (width, at_end) = (c.integer("width") as usize, c.text("side") == "end");
            let fill = c.text("fill").chars().next().unwrap_or(' ');
            c.to_texts(|row| {
                let filler = repeat_n(fill, width.saturating_sub(row.chars().count()));
                let filler = String::from_iter(filler);
                Some(if at_end { [row, &filler].concat() } else { filler + row })
            })
        })
        .trying("width", [13, 0, 1, 5, 12, 40])
        .trying("side", ["start", "end"]),
    ]
}

/// The most pieces that the option `max` allows a split.
pub(super) fn pieces(c: &Given) -> usize {
    c.size("max").unwrap_or(usize::MAX).saturating_add(1)
}

/// The rows and the needles, in one layout. A needle is the second operand or the option `pattern`.
fn rows_and_needles(c: &Given) -> Result<Vec<Operand>> {
    let layout = text_layout(c.operands);
    let mut both = cast_all(c.operands, &layout)?;
    if both.len() == 1 {
        both.push(Operand::Constant(cast(&StringArray::from(vec![c.text("pattern")]), &layout)?));
    }
    Ok(both)
}

fn by_arrow(
    c: &Given,
    kernel: fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray>,
) -> Result<ArrayRef> {
    let both = rows_and_needles(c)?;
    erased(kernel(&spread(&both[0], c.count())?, &both[1]))
}

/// Python's `str.find` and `str.rfind`.
fn find(c: &Given, search: fn(&str, &str) -> Option<usize>) -> Result<ArrayRef> {
    let (start, end, both) = (c.integer("start") as usize, c.size("end"), rows_and_needles(c)?);
    let found = |row: &str, needle: &str| {
        let end = end.and_then(|end| byte_at(row, end)).unwrap_or(row.len());
        let window = row.get(byte_at(row, start)?..end)?;
        Some((start + window[..search(window, needle)?].chars().count()) as i64)
    };
    let [rows, needles] = [Strings::of(both[0].array())?, Strings::of(both[1].array())?];
    let [row_step, needle_step] = [0, 1].map(|side| usize::from(both[side].column().is_some()));
    let position = |at: usize| {
        Some(found(rows.get(at * row_step)?, needles.get(at * needle_step)?).unwrap_or(-1))
    };
    Ok(c.sizes((0..c.count()).map(position)))
}

/// Where the character at `position` starts. The row's end counts as a position.
fn byte_at(row: &str, position: usize) -> Option<usize> {
    row.char_indices().map(|(at, _)| at).chain([row.len()]).nth(position)
}

fn swap_case(row: &str) -> String {
    let mut swapped = String::with_capacity(row.len());
    for c in row.chars() {
        match c {
            _ if c.is_uppercase() => swapped.extend(c.to_lowercase()),
            _ if c.is_lowercase() => swapped.extend(c.to_uppercase()),
            _ => swapped.push(c),
        }
    }
    swapped
}

/// The row in lower case, but for the characters that `is_raised` picks by the one before.
fn lower_but(row: &str, is_raised: impl Fn(Option<char>) -> bool) -> String {
    // Only the whole row tells which sigma is final.
    let (lower, mut result) = (row.to_lowercase(), String::with_capacity(row.len()));
    let (mut lower, mut before) = (lower.chars(), None);
    for c in row.chars() {
        let lowered = lower.by_ref().take(if c.is_ascii() { 1 } else { c.to_lowercase().len() });
        if is_raised(before.replace(c)) {
            lowered.for_each(drop);
            push_title_case(c, &mut result);
        } else {
            result.extend(lowered);
        }
    }
    result
}

/// By Unicode's own table, and std's for the characters that are newer than that.
fn push_title_case(c: char, text: &mut String) {
    let chars = |mapped: [u32; 3]| {
        let mapped = if mapped[0] == 0 { [c.into(), 0, 0] } else { mapped };
        mapped.into_iter().filter(|code| *code != 0).filter_map(char::from_u32)
    };
    if !c.is_ascii() && chars(unicode_case_mapping::to_uppercase(c)).eq(c.to_uppercase()) {
        text.extend(chars(unicode_case_mapping::to_titlecase(c)));
    } else {
        text.extend(c.to_uppercase());
    }
}
