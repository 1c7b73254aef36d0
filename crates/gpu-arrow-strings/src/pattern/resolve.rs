//! Giving each rewritten group its real meaning, in the cheapest form that has the same answers.

use std::ops::Range;
use std::sync::Arc;

use regex_syntax::hir::{
    Capture, ClassUnicode, ClassUnicodeRange, Dot, Hir, HirKind, Look, Repetition,
};

use super::dialect::{Construct, Constructs, Source, Target};
use super::group_names::GroupNames;
use super::limits::MAX_LOOK_BEHIND;
use super::loosen;
use super::shape::{self, Among};
use super::syntax::{Around, Dialect, Extension, Neighbor, Syntax};
use crate::error::Result;

/// What follows an unbounded look-ahead is tried before it, if it has at most this many characters.
const SHORT_SEQUEL: usize = 64;

pub(super) fn resolve(hir: Hir, source: &Source, constructs: &Constructs) -> Result<Syntax> {
    let name = |construct: &Construct<'_>| matches!(construct, Construct::Group { .. });
    let numbers = constructs.iter().scan(0, |count, (construct, _)| {
        *count += u32::from(name(construct));
        Some(*count)
    });
    let names = constructs.iter().filter_map(|(construct, _)| match construct {
        Construct::Group { name } => Some(*name),
        _ => None,
    });
    let has = |test: fn(&Construct) -> bool| constructs.iter().any(|(it, _)| test(it));
    let mut resolver = Resolver {
        syntax: Syntax { groups: GroupNames::new(names)?.into(), ..Syntax::plain(Hir::empty()) },
        source,
        constructs,
        numbers: numbers.collect(),
        open_groups: Vec::new(),
        has_references: has(|it| matches!(it, Construct::Reference { .. })),
    };
    // In Python, an empty match can be refused, and the search then backtracks from the end.
    let hir = match has(|it| !matches!(it, Construct::Group { .. })) {
        true => resolver.resolve(&hir, !source.is_python)?,
        false => hir,
    };
    let mut syntax = resolver.syntax.with_hir(hir);
    let is_borrowed = has(|it| !matches!(it, Construct::Group { .. } | Construct::LenientDollar));
    if source.is_python || is_borrowed {
        syntax.dialect = if source.is_python { Dialect::Python } else { Dialect::Pcre };
        if reads_as_plain(&syntax) {
            syntax.dialect = Dialect::Plain;
        }
    }
    Ok(syntax)
}

/// Whether the `regex` crate's engine gives the answers of the pattern's own dialect.
fn reads_as_plain(syntax: &Syntax) -> bool {
    let dollar = Extension::Neighbor(Neighbor::lenient_dollar());
    let repeats_nothing = |hir: &Hir| match hir.kind() {
        HirKind::Repetition(repeat) => repeat.max != Some(1) && shape::can_be_empty(&repeat.sub),
        _ => false,
    };
    syntax.extensions.iter().all(|extension| *extension == dollar)
        && !syntax.counts_every_empty_match()
        && !syntax.any(&syntax.hir, repeats_nothing)
}

struct Resolver<'a> {
    syntax: Syntax,
    source: &'a Source<'a>,
    constructs: &'a Constructs<'a>,
    /// For each construct that is a real group, its number.
    numbers: Vec<u32>,
    open_groups: Vec<usize>,
    /// Then it matters which groups a path sets, and not only where it ends.
    has_references: bool,
}

impl Resolver<'_> {
    /// `is_last` says that nothing after it can fail, and so backtrack into it. The parser's nesting
    /// limit bounds the recursion.
    fn resolve(&mut self, hir: &Hir, is_last: bool) -> Result<Hir> {
        Ok(match hir.kind() {
            HirKind::Capture(group) => self.construct(group, is_last)?,
            HirKind::Repetition(repeat) => {
                Hir::repetition(repeat.with(self.resolve(&repeat.sub, false)?))
            }
            HirKind::Alternation(all) => {
                let branches = all.iter().map(|branch| self.resolve(branch, is_last));
                Hir::alternation(branches.collect::<Result<_>>()?)
            }
            HirKind::Concat(all) => {
                let part = |(part, count)| self.resolve(part, is_last && count == all.len());
                let parts = all.iter().zip(1..).map(part).collect::<Result<_>>()?;
                self.cheap_tests_first(parts)
            }
            _ => hir.clone(),
        })
    }

    fn construct(&mut self, group: &Capture, is_last: bool) -> Result<Hir> {
        let (construct, place) = &self.constructs[group.index as usize - 1];
        match *construct {
            Construct::Group { .. } => {
                let index = self.numbers[group.index as usize - 1];
                self.open_groups.push(index as usize);
                let sub = self.resolve(&group.sub, is_last)?.into();
                self.open_groups.pop();
                Ok(Hir::capture(Capture { index, name: None, sub }))
            }
            Construct::Around { behind, negated } => {
                let body = self.resolve(&group.sub, !behind)?;
                self.around(behind, negated, body, place)
            }
            Construct::Atomic => {
                let body = self.resolve(&group.sub, true)?;
                Ok(if is_last { body } else { self.atomic(body) })
            }
            Construct::Reference { target, ignore_case } => {
                let number = self.referred(target, place)?;
                let sub = Hir::dot(Dot::AnyChar).into();
                let any = Hir::repetition(Repetition { min: 0, max: None, greedy: true, sub });
                Ok(self.node(Extension::Reference { number, ignore_case }, any))
            }
            Construct::LenientDollar => Ok(self.neighbor(Neighbor::lenient_dollar())),
        }
    }

    fn referred(&self, target: Target, place: &Range<usize>) -> Result<usize> {
        let groups = &self.syntax.groups;
        let number = match target {
            Target::Number(number) => Some(number).filter(|number| *number < groups.len()),
            Target::Name(name) => groups.number_of(name),
        };
        let is_open =
            |number| groups.members(number).iter().any(|it| self.open_groups.contains(it));
        let cause = match number {
            None => {
                r"the back-reference names a group that the pattern lacks; for a character, write \x41"
            }
            Some(number) if is_open(number) => "a back-reference cannot stand inside its own group",
            Some(number) => return Ok(number),
        };
        Err(self.source.error_in_original(place.clone(), &cause))
    }

    fn around(
        &mut self,
        behind: bool,
        negated: bool,
        body: Hir,
        place: &Range<usize>,
    ) -> Result<Hir> {
        let has_groups = self.syntax.any(&body, |hir| self.syntax.is_group(hir));
        let far_end = if behind { Among::First } else { Among::Last };
        let body = if has_groups { body } else { loosen::trim_end(&self.syntax, &body, far_end) };
        if let Some(neighbor) = self.as_neighbor(behind, &body) {
            return Ok(self.neighbor(if negated { neighbor.negated() } else { neighbor }));
        }
        match shape::lengths(&body).1 {
            0 if !negated && !has_groups => return Ok(body),
            longest if behind && longest > MAX_LOOK_BEHIND => {
                let cause = format!(
                    "a look-behind can take at most {MAX_LOOK_BEHIND} characters: \
                     give each repeat in it a bound, such as {{1,20}} for +"
                );
                return Err(self.source.error_in_original(place.clone(), &cause));
            }
            _ => {}
        }
        Ok(self.guarded(behind, negated, body))
    }

    fn guarded(&mut self, behind: bool, negated: bool, body: Hir) -> Hir {
        let guard = (!shape::can_be_empty(&body)).then(|| {
            let nearest = shape::characters(&body, if behind { Among::Last } else { Among::First });
            self.number(Extension::Neighbor(Neighbor::of(behind, nearest)))
        });
        self.node(Extension::Around(Around { behind, negated, body, guard }), Hir::empty())
    }

    /// The test of one character that says whether `body` matches on that side.
    fn as_neighbor(&self, behind: bool, body: &Hir) -> Option<Neighbor> {
        let or_edge = |chars| Some(Neighbor { edge: true, ..Neighbor::of(behind, chars) });
        let branch = |hir: &Hir| match (hir.kind(), behind, self.syntax.extension(hir)) {
            (.., Some(Extension::Neighbor(own))) if own.behind == behind => Some(own.clone()),
            (HirKind::Look(Look::Start), true, _) | (HirKind::Look(Look::End), false, _) => {
                or_edge(ClassUnicode::empty())
            }
            (HirKind::Look(Look::StartLF), true, _) | (HirKind::Look(Look::EndLF), false, _) => {
                or_edge(ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]))
            }
            _ => Some(Neighbor::of(behind, shape::one_character(hir)?)),
        };
        let none = Neighbor::of(behind, ClassUnicode::empty());
        shape::branches(body).iter().try_fold(none, |all, hir| Some(all.or(branch(hir)?)))
    }

    /// A body that can end in only one place needs no guard against backtracking, and a run of one
    /// class needs only that no member comes next.
    fn atomic(&mut self, body: Hir) -> Hir {
        match body.kind() {
            _ if self.has_references => {}
            _ if shape::has_one_length(&body) => return body,
            HirKind::Capture(group) if self.syntax.is_group(&body) => {
                let sub = self.atomic(Hir::clone(&group.sub)).into();
                return Hir::capture(Capture { index: group.index, name: None, sub });
            }
            HirKind::Concat(parts)
                if parts[..parts.len() - 1].iter().all(shape::has_one_length) =>
            {
                let mut parts = parts.clone();
                let last = parts.pop().map(|last| self.atomic(last));
                return Hir::concat(parts.into_iter().chain(last).collect());
            }
            HirKind::Repetition(repeat) if repeat.greedy => {
                if let Some(class) = shape::one_character(&repeat.sub) {
                    let stop = self.neighbor(Neighbor::of(false, class).negated());
                    let run = |min, max| Hir::repetition(Repetition { min, max, ..repeat.clone() });
                    let short =
                        Hir::concat(vec![run(repeat.min, repeat.max.map(|it| it - 1)), stop]);
                    let full = repeat.max.map(|max| run(max, Some(max)));
                    return Hir::alternation(full.into_iter().chain([short]).collect());
                }
            }
            _ => {}
        }
        self.node(Extension::Atomic, body)
    }

    /// In `(?=.*\d)\w{10}`, the look-ahead may read the whole row from each start. So it is put
    /// behind a look-ahead for what follows it.
    fn cheap_tests_first(&mut self, mut parts: Vec<Hir>) -> Hir {
        let is_costly = |part: &Hir| match self.syntax.extension(part) {
            Some(Extension::Around(around)) => shape::lengths(&around.body).1 == usize::MAX,
            _ => false,
        };
        if let Some(at) = parts.iter().position(is_costly) {
            let sequel = loosen::regular(&self.syntax, &Hir::concat(parts[at + 1..].to_vec()));
            if let (1.., ..=SHORT_SEQUEL) = shape::lengths(&sequel) {
                parts.insert(at, self.guarded(false, false, sequel));
            }
        }
        Hir::concat(parts)
    }

    fn neighbor(&mut self, neighbor: Neighbor) -> Hir {
        self.node(Extension::Neighbor(neighbor), Hir::empty())
    }

    fn node(&mut self, extension: Extension, sub: Hir) -> Hir {
        let number = self.number(extension);
        self.syntax.node(number, sub)
    }

    fn number(&mut self, extension: Extension) -> u32 {
        let all = Arc::make_mut(&mut self.syntax.extensions);
        let number = all.iter().position(|known| *known == extension).unwrap_or(all.len());
        all.extend((number == all.len()).then_some(extension));
        number as u32
    }
}
