//! Unicode's normal forms, and text without its accents.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
#[cfg(feature = "cuda")]
mod tables;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::prelude::*;

/// One of Unicode's normal forms.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub enum NormalForm {
    /// Composed: `é` is one character.
    #[default]
    Nfc,
    /// Decomposed: `é` is `e` and an accent.
    Nfd,
    /// As `Nfc`, and compatibility characters are replaced: `ﬁ` becomes `fi`.
    Nfkc,
    /// As `Nfd`, and compatibility characters are replaced.
    Nfkd,
}

/// Brings each row to one of Unicode's normal forms, so that text which reads the same is equal.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded GPU
/// fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec!["cafe\u{301} ﬁn"]);
/// assert_eq!(normalize(&rows, NormalForm::Nfkc)?.value(0), "café fin");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("nfc", "nfd", "nfkc", "nfkd"))]
pub fn normalize<S: Strings + ?Sized>(rows: &S, form: NormalForm) -> Result<S::Text, ArrowError> {
    run(rows, Normalize::To(form))
}

/// Decomposes each row as [`NormalForm::Nfd`] does, and drops the nonspacing marks, category Mn.
///
/// A letter with no decomposition stays, as `ø` and `ß` do. Many vowel signs of Indic scripts are
/// such marks, and Hangul stays decomposed.
///
/// # Errors
/// As [`normalize`].
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// assert_eq!(strip_accents(&StringArray::from(vec!["Crème brûlée"]))?.value(0), "Creme brulee");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("unaccent", "diacritics"))]
pub fn strip_accents<S: Strings + ?Sized>(rows: &S) -> Result<S::Text, ArrowError> {
    run(rows, Normalize::StripAccents)
}

const FORM: Parameter =
    Parameter::new("form", Kind::Choice(&["NFC", "NFD", "NFKC", "NFKD"]), "the normal form")
        .or(Plain::Text("NFC"));

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(normalize(ROWS) [FORM] cost 2 "One of Unicode's normal forms"
    => |o| Normalize::To(match o.get(FORM) {
        "NFC" => NormalForm::Nfc,
        "NFD" => NormalForm::Nfd,
        "NFKC" => NormalForm::Nfkc,
        _ => NormalForm::Nfkd,
    })),
    entry!(strip_accents(ROWS) [] cost 2 "Decomposes, and drops the nonspacing marks"
        => |_| Normalize::StripAccents),
];

#[cfg(all(feature = "cuda", feature = "tokens"))]
pub(super) fn nfc_on_gpu(stream: &mut Stream, input: &crate::gpu::Part) -> GpuResult<Outcome> {
    gpu::normalize(stream, tables::Tables::of(Normalize::To(NormalForm::Nfc)), input)
}

fn is_accent(c: char) -> bool {
    c >= '\u{300}' && c.general_category() == GeneralCategory::NonspacingMark
}

#[derive(Clone, Copy, Hash, PartialEq)]
enum Normalize {
    To(NormalForm),
    StripAccents,
}

impl Operation for Normalize {
    fn name(&self) -> &'static str {
        if *self == Self::StripAccents { "strip_accents" } else { "normalize" }
    }

    fn options(&self) -> String {
        match self {
            Self::To(form) => format!("\"{form:?}\"").to_uppercase(),
            Self::StripAccents => String::new(),
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        1.5
    }

    fn can_fail(&self) -> bool {
        false
    }

    #[cfg(feature = "cuda")]
    fn has_tables(&self) -> bool {
        tables::Tables::are_built(*self)
    }

    #[cfg(feature = "cuda")]
    fn build_tables(&self) {
        tables::Tables::of(*self);
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::normalize(call, *self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::normalize(stream, tables::Tables::of(*self), call.first())
    }
}
