//! A parsed pattern: regex-syntax's HIR, and what that has no node for.
//!
//! Such an extension is a capture group whose index lies past the real ones. Read as a plain group
//! it matches no less, so the HIR's own account of lengths and anchors holds.

use std::sync::Arc;

use regex_syntax::hir::{Capture, ClassUnicode, Hir, HirKind, Look};

use super::group_names::GroupNames;
use super::rewrite::rewrite;

#[derive(Clone, PartialEq)]
pub(super) enum Extension {
    /// Its group is empty.
    Neighbor(Neighbor),
    /// Its group is empty.
    Around(Around),
    /// Its group is its body.
    Atomic,
    /// Its group takes any text. The number is one of [`GroupNames`].
    Reference { number: usize, ignore_case: bool },
}

/// A test of the character on one side of a position, which a DFA can make.
#[derive(Clone, PartialEq)]
pub(super) struct Neighbor {
    pub behind: bool,
    pub chars: ClassUnicode,
    /// Whether it takes the row's start or end.
    pub edge: bool,
    /// Whether it takes a `\n` that ends the row.
    pub final_newline: bool,
}

/// A look-ahead or look-behind that no [`Neighbor`] can stand for.
#[derive(Clone, PartialEq)]
pub(super) struct Around {
    pub behind: bool,
    pub negated: bool,
    pub body: Hir,
    /// The number of a [`Neighbor`] that holds wherever the body matches.
    pub guard: Option<u32>,
}

/// Whose rules a pattern follows where a repeat or a match takes no text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// The `regex` crate runs it. Its only extension is the lenient `$`.
    Plain,
    Pcre,
    Python,
}

#[derive(Clone)]
pub(super) struct Syntax {
    pub hir: Arc<Hir>,
    pub groups: Arc<GroupNames>,
    pub extensions: Arc<Vec<Extension>>,
    pub dialect: Dialect,
}

impl Neighbor {
    pub(super) fn of(behind: bool, chars: ClassUnicode) -> Self {
        Self { behind, final_newline: holds_newline(&chars), chars, edge: false }
    }

    /// The `$` that also matches before a final newline.
    pub(super) fn lenient_dollar() -> Self {
        Self { behind: false, chars: ClassUnicode::empty(), edge: true, final_newline: true }
    }

    pub(super) fn negated(mut self) -> Self {
        super::classes::negate(&mut self.chars);
        Self { edge: !self.edge, final_newline: !self.final_newline, ..self }
    }

    pub(super) fn or(mut self, other: Self) -> Self {
        self.chars.union(&other.chars);
        let final_newline = self.final_newline || other.final_newline;
        Self { edge: self.edge || other.edge, final_newline, ..self }
    }

    pub(super) fn tells_final_newline(&self) -> bool {
        self.final_newline != holds_newline(&self.chars)
    }
}

pub(super) fn holds_newline(class: &ClassUnicode) -> bool {
    class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'))
}

impl Syntax {
    /// For an HIR with no groups.
    pub(super) fn plain(hir: Hir) -> Self {
        let (groups, extensions) = Default::default();
        Self { hir: Arc::new(hir), groups, extensions, dialect: Dialect::Plain }
    }

    pub(super) fn with_hir(&self, hir: Hir) -> Self {
        Self { hir: Arc::new(hir), ..self.clone() }
    }

    /// The number of the extension that the group of this index stands for, if it is one.
    pub(super) fn extension_number(&self, index: u32) -> Option<u32> {
        index.checked_sub(self.groups.len() as u32)
    }

    pub(super) fn extension(&self, hir: &Hir) -> Option<&Extension> {
        let HirKind::Capture(group) = hir.kind() else { return None };
        Some(&self.extensions[self.extension_number(group.index)? as usize])
    }

    /// The node for the extension of this number.
    pub(super) fn node(&self, number: u32, sub: Hir) -> Hir {
        let index = self.groups.len() as u32 + number;
        Hir::capture(Capture { index, name: None, sub: sub.into() })
    }

    pub(super) fn is_group(&self, hir: &Hir) -> bool {
        matches!(hir.kind(), HirKind::Capture(_)) && self.extension(hir).is_none()
    }

    pub(super) fn is_lenient_dollar(&self, hir: &Hir) -> bool {
        self.extension(hir) == Some(&Extension::Neighbor(Neighbor::lenient_dollar()))
    }

    /// Calls `visit` with each node, also within look-around, and with the guards of that.
    pub(super) fn walk(&self, hir: &Hir, visit: &mut dyn FnMut(&Hir)) {
        visit(hir);
        if let Some(Extension::Around(around)) = self.extension(hir) {
            around.guard.into_iter().for_each(|guard| visit(&self.node(guard, Hir::empty())));
            self.walk(&around.body, visit);
        }
        hir.kind().subs().iter().for_each(|sub| self.walk(sub, visit));
    }

    pub(super) fn any(&self, hir: &Hir, test: impl Fn(&Hir) -> bool) -> bool {
        let mut is_found = false;
        self.walk(hir, &mut |hir| is_found = is_found || test(hir));
        is_found
    }

    pub(super) fn has_references(&self) -> bool {
        self.extensions.iter().any(|it| matches!(it, Extension::Reference { .. }))
    }

    /// Whether every match starts at the row's start.
    pub(super) fn is_anchored(&self) -> bool {
        self.hir.properties().look_set_prefix().contains(Look::Start)
    }

    /// Whether an empty match counts where another has just ended, and a longer one may follow it
    /// from the same place.
    pub(super) fn counts_every_empty_match(&self) -> bool {
        self.dialect == Dialect::Python && super::shape::can_be_empty(&self.hir)
    }

    pub(super) fn without_groups(&self) -> Hir {
        self.ungroup(&self.hir)
    }

    pub(super) fn ungroup(&self, hir: &Hir) -> Hir {
        rewrite(hir, &mut |hir| self.is_group(hir).then(|| self.ungroup(&hir.kind().subs()[0])))
    }

    /// The pattern with `look` in place of each lenient `$`.
    pub(super) fn with_dollar_as(&self, look: Look) -> Hir {
        rewrite(&self.hir, &mut |hir| self.is_lenient_dollar(hir).then(|| Hir::look(look)))
    }
}
