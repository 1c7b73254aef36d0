//! Character classes, worked out in time that follows their ranges.
//!
//! regex-syntax folds case a code point at a time, which takes 10 ms for each `[\s\S]`, and sorts
//! a class again for each item that it adds. So it is handed each class as a sorted list of ranges,
//! already folded. The HIR comes out the same.

use std::collections::HashMap;

use regex_syntax::ast::{self, Ast, ClassSet, ClassSetBinaryOpKind, ClassSetItem, Span};
use regex_syntax::hir::translate::Translator;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

use super::dialect::Source;
use super::limits::{MAX_CLASS_RANGES, too_large};
use crate::error::Result;
use crate::process::LazyLock;

/// Each character with each other one that it folds with, sorted.
static FOLDS: LazyLock<Vec<(char, char)>> = LazyLock::new(|| {
    let cased = regex_syntax::parse(r"\p{Cased}").expect("regex-syntax is built with properties");
    let folds = |c| {
        let mut class = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
        class.case_fold_simple();
        characters(&class).filter(|other| *other != c).map(|other| (c, other)).collect::<Vec<_>>()
    };
    characters(&class_of(cased)).flat_map(folds).collect()
});

pub(super) struct Classes<'a> {
    source: &'a Source<'a>,
    /// Whether `\w`, `\d` and `\s` hold only ASCII.
    ascii: bool,
    /// The named classes seen so far, by their text and whether they ignore case.
    named: HashMap<(&'a str, bool), ClassUnicode>,
    spelled_ranges: usize,
}

impl<'a> Classes<'a> {
    pub(super) fn new(source: &'a Source<'a>, ascii: bool) -> Self {
        Self { source, ascii, named: HashMap::new(), spelled_ranges: 0 }
    }

    pub(super) fn spell_out_bracketed(
        &mut self,
        class: &ast::ClassBracketed,
        ignore_case: bool,
    ) -> Result<Ast> {
        let set = self.bracketed(class, ignore_case)?;
        self.spell_out(&set, class.span)
    }

    pub(super) fn spell_out_named(
        &mut self,
        class: ClassSetItem,
        ignore_case: bool,
    ) -> Result<Ast> {
        let set = self.named(&class, ignore_case)?;
        self.spell_out(&set, *class.span())
    }

    /// `(?-i:[...])`, with the ranges of `class`.
    fn spell_out(&mut self, class: &ClassUnicode, span: Span) -> Result<Ast> {
        self.spelled_ranges += class.ranges().len();
        if self.spelled_ranges > MAX_CLASS_RANGES {
            return Err(too_large());
        }
        let literal = |c| ast::Literal { span, kind: ast::LiteralKind::Verbatim, c };
        let range = |range: &ClassUnicodeRange| {
            let (start, end) = (literal(range.start()), literal(range.end()));
            ClassSetItem::Range(ast::ClassSetRange { span, start, end })
        };
        let ranges = ast::ClassSetUnion { span, items: class.iter().map(range).collect() };
        Ok(without_flag(ast::Flag::CaseInsensitive, span, bracket(ClassSetItem::Union(ranges))))
    }

    /// The parser's nesting limit bounds the recursion.
    fn bracketed(
        &mut self,
        class: &ast::ClassBracketed,
        ignore_case: bool,
    ) -> Result<ClassUnicode> {
        let mut set = self.set(&class.kind, ignore_case)?;
        if class.negated {
            negate(&mut set);
        }
        Ok(set)
    }

    /// Only the items are folded: a set that holds all cases stays so under every operator.
    fn set(&mut self, set: &ClassSet, ignore_case: bool) -> Result<ClassUnicode> {
        let operation = match set {
            ClassSet::Item(item) => return self.union(std::slice::from_ref(item), ignore_case),
            ClassSet::BinaryOp(operation) => operation,
        };
        let mut left = self.set(&operation.lhs, ignore_case)?;
        let right = self.set(&operation.rhs, ignore_case)?;
        match operation.kind {
            ClassSetBinaryOpKind::Intersection => left.intersect(&right),
            ClassSetBinaryOpKind::Difference => left.difference(&right),
            ClassSetBinaryOpKind::SymmetricDifference => left.symmetric_difference(&right),
        }
        Ok(left)
    }

    fn union(&mut self, items: &[ClassSetItem], ignore_case: bool) -> Result<ClassUnicode> {
        let (mut written, mut inner) = (Vec::new(), Vec::new());
        for item in items {
            match item {
                ClassSetItem::Empty(_) => {}
                ClassSetItem::Literal(one) => written.push(ClassUnicodeRange::new(one.c, one.c)),
                ClassSetItem::Range(range) => {
                    written.push(ClassUnicodeRange::new(range.start.c, range.end.c));
                }
                ClassSetItem::Bracketed(class) => {
                    inner.extend(self.bracketed(class, ignore_case)?.iter());
                }
                ClassSetItem::Union(all) => {
                    inner.extend(self.union(&all.items, ignore_case)?.iter())
                }
                ClassSetItem::Ascii(_) | ClassSetItem::Unicode(_) | ClassSetItem::Perl(_) => {
                    inner.extend(self.named(item, ignore_case)?.iter());
                }
            }
            if inner.len() > MAX_CLASS_RANGES {
                return Err(too_large());
            }
        }
        let written = ClassUnicode::new(written);
        inner.extend(if ignore_case { fold(&written) } else { written }.iter());
        Ok(ClassUnicode::new(inner))
    }

    /// A class such as `[:alpha:]`, `\p{Greek}` or `\W`. Folding comes before its negation.
    fn named(&mut self, item: &ClassSetItem, ignore_case: bool) -> Result<ClassUnicode> {
        let key =
            (&self.source.text[item.span().start.offset..item.span().end.offset], ignore_case);
        if let Some(class) = self.named.get(&key) {
            return Ok(class.clone());
        }
        let mut positive = match item {
            ClassSetItem::Perl(class) if self.ascii => ClassSetItem::Ascii(in_ascii(class)),
            other => other.clone(),
        };
        let negated = match &mut positive {
            ClassSetItem::Ascii(ast::ClassAscii { negated, .. })
            | ClassSetItem::Perl(ast::ClassPerl { negated, .. }) => std::mem::take(negated),
            ClassSetItem::Unicode(property) => {
                // `\p{a!=b}` is negated too.
                let negated = property.is_negated();
                property.negated ^= negated;
                negated
            }
            _ => false,
        };
        let hir = (Translator::new().translate(&self.source.text, &bracket(positive)))
            .map_err(|error| self.source.error(error.span(), error.kind()))?;
        let mut class = if ignore_case { fold(&class_of(hir)) } else { class_of(hir) };
        if negated {
            negate(&mut class);
        }
        self.named.insert(key, class.clone());
        Ok(class)
    }
}

/// `(?-flag:ast)`
pub(super) fn without_flag(flag: ast::Flag, span: Span, ast: Ast) -> Ast {
    let flags = [ast::FlagsItemKind::Negation, ast::FlagsItemKind::Flag(flag)];
    let items = flags.map(|kind| ast::FlagsItem { span, kind }).to_vec();
    let kind = ast::GroupKind::NonCapturing(ast::Flags { span, items });
    Ast::group(ast::Group { span, kind, ast: ast.into() })
}

fn in_ascii(class: &ast::ClassPerl) -> ast::ClassAscii {
    let kind = match class.kind {
        ast::ClassPerlKind::Digit => ast::ClassAsciiKind::Digit,
        ast::ClassPerlKind::Space => ast::ClassAsciiKind::Space,
        ast::ClassPerlKind::Word => ast::ClassAsciiKind::Word,
    };
    ast::ClassAscii { span: class.span, kind, negated: class.negated }
}

fn bracket(item: ClassSetItem) -> Ast {
    let span = *item.span();
    Ast::class_bracketed(ast::ClassBracketed { span, negated: false, kind: ClassSet::Item(item) })
}

/// The HIR has a class of one character as a literal, and one of none as a class of bytes.
fn class_of(hir: Hir) -> ClassUnicode {
    match hir.into_kind() {
        HirKind::Class(Class::Unicode(class)) => class,
        HirKind::Literal(literal) => {
            let text = String::from_utf8_lossy(&literal.0);
            ClassUnicode::new(text.chars().map(|c| ClassUnicodeRange::new(c, c)))
        }
        _ => ClassUnicode::empty(),
    }
}

fn characters(class: &ClassUnicode) -> impl Iterator<Item = char> {
    class.iter().flat_map(|range| range.start()..=range.end())
}

/// regex-syntax takes the surrogates between two ranges for a gap, and then gives back the
/// characters on either side of them.
pub(super) fn negate(class: &mut ClassUnicode) {
    let bridge = ClassUnicodeRange::new('\u{D7FF}', '\u{E000}');
    let touch = |[low, high]: &[ClassUnicodeRange; 2]| {
        (low.end(), high.start()) == (bridge.start(), bridge.end())
    };
    if class.ranges().array_windows().any(touch) {
        class.push(bridge);
    }
    class.negate();
}

/// Whether they are two cases of one letter.
pub(super) fn fold_together(one: char, other: char) -> bool {
    FOLDS.binary_search(&(one, other)).is_ok()
}

/// `class` with the other cases of its characters.
fn fold(class: &ClassUnicode) -> ClassUnicode {
    let other_cases = class.iter().flat_map(|range| {
        let range = range.start()..=range.end();
        let [first, end] = [
            FOLDS.partition_point(|(c, _)| c < range.start()),
            FOLDS.partition_point(|(c, _)| c <= range.end()),
        ];
        FOLDS[first..end].iter().map(|(_, other)| *other).filter(move |c| !range.contains(c))
    });
    ClassUnicode::new(
        class.iter().copied().chain(other_cases.map(|c| ClassUnicodeRange::new(c, c))),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::RegexOptions;
    use crate::pattern::parse::parse;

    #[test]
    fn only_cased_characters_fold() {
        let uncased = class_of(regex_syntax::parse(r"\P{Cased}").unwrap());
        let folds = |c: &char| {
            let mut class = ClassUnicode::new([ClassUnicodeRange::new(*c, *c)]);
            class.case_fold_simple();
            characters(&class).count() > 1
        };
        assert_eq!(characters(&uncased).find(folds), None);
    }

    #[test]
    fn a_negated_class_lacks_the_characters_beside_the_surrogates() {
        let ours = parse(r"[^\x00-\x{D7FF}\x{E000}]", &RegexOptions::default()).unwrap().hir;
        assert!(*ours == regex_syntax::parse(r"[\x{E001}-\x{10FFFF}]").unwrap());
    }

    #[test]
    fn classes_come_out_as_regex_syntax_has_them() {
        let items = r"k ſ ß Σ a-f K-k Ā-ž \x{D7FF} \x00-\x{10FFFF} \w \W \d \S [:upper:]
            [:^lower:] \pL \p{Lu} \P{Ll} \p{Zl} \P{Any} \p{sc!=Greek} \P{sc!=Greek} [^k] [^\W\d]";
        let items: Vec<&str> = items.split_whitespace().collect();
        let rng = &mut fastrand::Rng::with_seed(0);
        for _ in 0..300 {
            let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
            let flags = pick(&["", "(?i)", "(?i)", "(?i:x)", "x(?i)|", "((?i))", "(?i)(?-i)"]);
            let (not, operator) = (pick(&["", "^"]), pick(&["", "", "&&", "--", "~~"]));
            let [a, b, c] = [(); 3].map(|()| pick(&items));
            let alone = pick(&[r"\p{Lu}", r"\P{Lu}", "(?-u:[k])", "(?-i:[k])", "[k]"]);
            let pattern = format!("{flags}[{not}{a}{b}{operator}{c}]{alone}");
            let ours = parse(&pattern, &RegexOptions::default()).unwrap().hir;
            assert!(*ours == regex_syntax::parse(&pattern).unwrap(), "{pattern}");
        }
    }
}
