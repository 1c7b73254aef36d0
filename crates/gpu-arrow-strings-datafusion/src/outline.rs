//! The structure of a pattern, without the contents of its large classes.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, ClassPerl, ClassPerlKind};
use regex_syntax::hir::Hir;
use regex_syntax::hir::translate::Translator;

/// Room for a class such as `[0-3]` or `[Ee]`, which a literal search can spell out.
const MAX_KEPT_CLASS_BYTES: usize = 8;

/// The pattern with `\d` in place of every class but the smallest. Its anchors and literals are
/// the pattern's own, and it can match the empty string if the pattern can.
///
/// regex-syntax folds case a code point at a time, which takes 10 ms for each `(?i)[\s\S]`.
pub(crate) fn outline(pattern: &str) -> Option<Hir> {
    let mut ast = Parser::new().parse(pattern).ok()?;
    blank_classes(&mut ast, pattern);
    Translator::new().translate(pattern, &ast).ok()
}

/// The parser's nesting limit bounds the recursion.
fn blank_classes(ast: &mut Ast, pattern: &str) {
    let span = *ast.span();
    let is_small = || {
        let class = &pattern[span.start.offset..span.end.offset];
        class.len() <= MAX_KEPT_CLASS_BYTES && class.is_ascii() && !class[1..].contains(['\\', '['])
    };
    match ast {
        Ast::ClassBracketed(_) if is_small() => {}
        Ast::ClassBracketed(_) | Ast::ClassUnicode(_) => {
            *ast = Ast::class_perl(ClassPerl { span, kind: ClassPerlKind::Digit, negated: false });
        }
        Ast::Group(group) => blank_classes(&mut group.ast, pattern),
        Ast::Repetition(repetition) => blank_classes(&mut repetition.ast, pattern),
        Ast::Alternation(all) => all.asts.iter_mut().for_each(|ast| blank_classes(ast, pattern)),
        Ast::Concat(all) => all.asts.iter_mut().for_each(|ast| blank_classes(ast, pattern)),
        _ => {}
    }
}
