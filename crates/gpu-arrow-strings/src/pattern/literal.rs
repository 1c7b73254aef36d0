//! Patterns that are only a literal, perhaps anchored.

use regex_syntax::hir::{Hir, HirKind, Look};

use super::syntax::Syntax;

/// A kernel may compare a needle at every byte, so this bounds the work of a launch.
pub(crate) const MAX_NEEDLE_BYTES: usize = 4096;

/// Which ends of the row a literal must touch, in the order of `own_needles.cu`.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Anchor {
    Nowhere,
    Start,
    End,
    Both,
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub(crate) struct Literal {
    pub text: String,
    pub anchor: Anchor,
    /// The row's end may also be taken to lie before a final `\n`.
    pub before_final_newline: bool,
}

impl Literal {
    pub(crate) fn new(text: &str, anchor: Anchor) -> Self {
        Self { text: text.to_owned(), anchor, before_final_newline: false }
    }

    pub(super) fn classify(syntax: &Syntax) -> Option<Self> {
        let hir = syntax.without_groups();
        let mut parts = match hir.kind() {
            HirKind::Concat(parts) => parts.as_slice(),
            HirKind::Empty => &[],
            _ => std::slice::from_ref(&hir),
        };
        let is = |hir: &Hir, look| *hir.kind() == HirKind::Look(look);
        let mut at_start = false;
        while parts.first().is_some_and(|first| is(first, Look::Start)) {
            (at_start, parts) = (true, &parts[1..]);
        }
        let lenient = parts.last().is_some_and(|last| syntax.is_lenient_dollar(last));
        let at_end = lenient || parts.last().is_some_and(|last| is(last, Look::End));
        let text = match &parts[..parts.len() - usize::from(at_end)] {
            [] => "",
            [only] => match only.kind() {
                HirKind::Literal(literal) => str::from_utf8(&literal.0).ok()?,
                _ => return None,
            },
            _ => return None,
        };
        let anchor = match (at_start, at_end) {
            (false, false) => Anchor::Nowhere,
            (true, false) => Anchor::Start,
            (false, true) => Anchor::End,
            (true, true) => Anchor::Both,
        };
        Some(Self { before_final_newline: lenient, ..Self::new(text, anchor) })
    }
}
