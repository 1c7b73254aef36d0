//! The starts that a search can pass over, where trying each would cross a long repeat again.

use regex_syntax::hir::{ClassUnicode, Hir, HirKind};

use crate::pattern::loosen;
use crate::pattern::shape::{self, Among};
use crate::pattern::syntax::Syntax;

/// A repeat of up to this many rounds is cheaper to try than to probe past.
const MAX_SHORT_REPEAT: u32 = 8;
/// A probe pays if this many times fewer characters can begin it than the whole pattern.
const SPARSENESS: usize = 4;

/// A repeat of one class at the pattern's start, such that a start just after a member fails if the
/// start at that member did.
pub(super) struct LeadingRun {
    pub class: ClassUnicode,
    pub min: u32,
}

pub(super) fn leading_run(syntax: &Syntax) -> Option<LeadingRun> {
    let needed = loosen::trim_end(syntax, &syntax.without_groups(), Among::Last);
    let [first, rest @ ..] = shape::parts(&needed) else { return None };
    let HirKind::Repetition(repeat) = first.kind() else { return None };
    let class = shape::one_character(&repeat.sub)?;
    let holds = (repeat.max.is_none() || rest.is_empty()) && !syntax.has_references();
    // Trimming may have cut `(?:a{20}b?)+` down to a repeat that the pattern does not start with.
    let is_first = matches!(shape::parts(&syntax.without_groups())[0].kind(),
        HirKind::Repetition(own) if own.sub == repeat.sub && own.min == repeat.min);
    (holds && is_first).then_some(LeadingRun { class, min: repeat.min })
}

/// The part of a pattern that is rare in text, after a head that is not: `kernel` in
/// `.{0,200}kernel.{0,200}`. A match can start only a head's length before a match of this.
pub(super) struct Probe {
    pub syntax: Syntax,
    pub head_characters: ClassUnicode,
    /// In characters.
    pub longest_head: usize,
}

pub(super) fn probe(syntax: &Syntax) -> Option<Probe> {
    let whole = syntax.without_groups();
    let parts = shape::parts(&whole);
    let is_long_repeat = |hir: &Hir| matches!(hir.kind(), HirKind::Repetition(it) if it.max.unwrap_or(it.min) > MAX_SHORT_REPEAT);
    let first_long = parts.iter().position(|part| syntax.any(part, is_long_repeat))?;
    let common = commonness(&shape::characters(&whole, Among::First));
    let is_rare = |part: &Hir| {
        !shape::can_be_empty(part)
            && commonness(&shape::characters(part, Among::First)) * SPARSENESS <= common
    };
    let (head, rest) =
        parts.split_at((first_long + 1..parts.len()).find(|at| is_rare(&parts[*at]))?);
    let [head, rest] = [head, rest].map(|parts| Hir::concat(parts.to_vec()));
    (!syntax.is_anchored() && !syntax.has_references()).then(|| Probe {
        syntax: syntax.with_hir(loosen::trim_end(syntax, &rest, Among::Last)),
        head_characters: shape::characters(&head, Among::All),
        longest_head: shape::lengths(&head).1,
    })
}

/// For each byte, whether a match can begin with it. `None` if most letters can, since looking for
/// one would then cost more than it saves.
pub(super) fn opening_bytes(syntax: &Syntax) -> Option<[u8; 256]> {
    let mut opens = [0; 256];
    for range in shape::characters(&syntax.hir, Among::First).iter() {
        let [first, last] =
            [range.start(), range.end()].map(|c| c.encode_utf8(&mut [0; 4]).as_bytes()[0]);
        opens[first.into()..=last.into()].fill(1);
    }
    opens[0x80..0xC0].fill(0);
    let letters = opens[b'a'.into()..=b'z'.into()].iter().sum::<u8>();

    (!shape::can_be_empty(&syntax.hir) && letters <= 13).then_some(opens)
}

/// Its ASCII characters, and about a script's worth of the others.
fn commonness(class: &ClassUnicode) -> usize {
    let members = class.iter().flat_map(|range| range.start()..=range.end());
    let (ascii, others): (Vec<char>, _) = members.take(256).partition(char::is_ascii);
    ascii.len() + others.len().min(64)
}
