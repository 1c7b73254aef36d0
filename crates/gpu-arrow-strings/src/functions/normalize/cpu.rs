//! Normal forms by `unicode-normalization`, which is given only what lies between ASCII characters.

use arrow_array::ArrayRef;
use unicode_normalization::{
    IsNormalized, UnicodeNormalization, is_nfc_quick, is_nfd_quick, is_nfkc_quick, is_nfkd_quick,
};

use super::{NormalForm, Normalize, is_accent};
use crate::column::layout::with_rows;
use crate::column::operands::OnCpu;
use crate::column::texts::Texts;
use crate::error::Result;
use crate::process::interrupt::Pace;

pub(super) fn normalize(call: &OnCpu, op: Normalize) -> Result<ArrayRef> {
    let (mut texts, mut pace) = (Texts::new(call, call.text().bytes()), Pace::new());
    with_rows!(call.text(), rows => for row in rows {
        let mut rest = row.unwrap_or_default();
        while let Some(first_wide) = first_wide(rest.as_bytes()).filter(|_| pace.allows(64)) {
            // No character changes anything across an ASCII one, but a mark may join the one before.
            let start = first_wide.saturating_sub(1);
            let wide = rest.as_bytes()[first_wide..].iter().take_while(|byte| !byte.is_ascii());
            let end = first_wide + wide.count();
            texts.push(&rest[..start]);
            push_normalized(&mut texts, &rest[start..end], op);
            rest = &rest[end..];
        }
        texts.push(rest);
        texts.end_string(row.is_some());
    });
    texts.finish()
}

fn first_wide(bytes: &[u8]) -> Option<usize> {
    let ascii = 16 * bytes.as_chunks::<16>().0.iter().take_while(|part| part.is_ascii()).count();
    bytes[ascii..].iter().position(|byte| !byte.is_ascii()).map(|at| ascii + at)
}

fn push_normalized(texts: &mut Texts, text: &str, op: Normalize) {
    use NormalForm::{Nfc, Nfd, Nfkc, Nfkd};
    let Normalize::To(form) = op else {
        return texts.push_chars(text.nfd().filter(|c| !is_accent(*c)));
    };
    let answer = match form {
        Nfc => is_nfc_quick(text.chars()),
        Nfd => is_nfd_quick(text.chars()),
        Nfkc => is_nfkc_quick(text.chars()),
        Nfkd => is_nfkd_quick(text.chars()),
    };
    match form {
        _ if answer == IsNormalized::Yes => texts.push(text),
        Nfc => texts.push_chars(text.nfc()),
        Nfd => texts.push_chars(text.nfd()),
        Nfkc => texts.push_chars(text.nfkc()),
        Nfkd => texts.push_chars(text.nfkd()),
    }
}
