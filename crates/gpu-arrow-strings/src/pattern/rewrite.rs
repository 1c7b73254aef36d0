//! Rebuilding an HIR with some nodes replaced.

use regex_syntax::hir::{Capture, Hir, HirKind};

/// Copies `hir`, putting `replace`'s answer in place of each outermost node that it has one for.
/// The parser's nesting limit bounds the recursion.
pub(super) fn rewrite(hir: &Hir, replace: &mut dyn FnMut(&Hir) -> Option<Hir>) -> Hir {
    if let Some(replaced) = replace(hir) {
        return replaced;
    }
    let mut each = |subs: &[Hir]| subs.iter().map(|sub| rewrite(sub, replace)).collect();
    match hir.kind() {
        HirKind::Concat(subs) => Hir::concat(each(subs)),
        HirKind::Alternation(subs) => Hir::alternation(each(subs)),
        HirKind::Repetition(repeat) => Hir::repetition(repeat.with(rewrite(&repeat.sub, replace))),
        HirKind::Capture(group) => Hir::capture(Capture {
            index: group.index,
            name: group.name.clone(),
            sub: Box::new(rewrite(&group.sub, replace)),
        }),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_) => hir.clone(),
    }
}
