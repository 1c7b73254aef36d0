//! `IN` lists, and `OR`s of many patterns on one column, as one call with a set.

use datafusion::functions::regex::regexplike::RegexpLikeFunc;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_expr::expressions::{BinaryExpr, InListExpr, LikeExpr};
use gpu_arrow_strings::expr::lit;

use crate::call::{Call, Value};
use crate::dialect;
use crate::filter::binary;
use crate::recognize::{Expr, Twin, constant, text};

/// Fewer patterns are as quick one by one.
const MIN_PATTERNS: usize = 8;

pub(crate) fn in_list(list: &InListExpr, subject: &Value) -> Option<Twin> {
    let members = list.list().iter().map(|member| constant(member)?.try_as_str());
    let members = members.collect::<Option<Vec<_>>>()?;
    let call = Call::new("is_in").with("patterns", Vec::from_iter(members.iter().flatten()));
    let twin = Twin::of(call, std::slice::from_ref(subject))?;
    // With a null in the list, a row that is not found is null.
    let twin = match members.contains(&None) {
        true => twin.then("or_kleene", lit(None::<bool>).into())?,
        false => twin,
    };
    Some(twin.negated_if(list.negated()))
}

/// The terms of an `OR`, of which many look for a pattern in one subject.
pub(crate) struct Alternatives<'a> {
    pub subject: &'a Expr,
    regexes: Vec<String>,
    /// If every pattern only asks for some text anywhere.
    words: Option<Vec<String>>,
    pub other_terms: Vec<&'a Expr>,
}

impl<'a> Alternatives<'a> {
    pub(crate) fn of(expr: &'a Expr) -> Option<Self> {
        let terms = Some(terms(expr)).filter(|terms| terms.len() >= MIN_PATTERNS)?;
        let searches = Vec::from_iter(terms.iter().map(|term| Search::of(term)));
        // Counting the uses of every subject would take quadratic time.
        let known = Vec::from_iter(searches.iter().flatten());
        let uses =
            |subject: &Expr| known.iter().filter(|search| search.subject.eq(subject)).count();
        let subjects = known.iter().step_by(known.len() / 4 + 1).map(|search| search.subject);
        let subject =
            subjects.max_by_key(|subject| uses(subject)).filter(|it| uses(it) >= MIN_PATTERNS)?;

        let mut all =
            Self { subject, regexes: Vec::new(), words: Some(Vec::new()), other_terms: Vec::new() };
        for (term, search) in terms.into_iter().zip(searches) {
            match search.filter(|search| search.subject.eq(subject)) {
                Some(Search { regex, word, .. }) => {
                    all.regexes.push(regex);
                    all.words = all.words.zip(word).map(|(mut words, word)| {
                        words.push(word);
                        words
                    });
                }
                None => all.other_terms.push(term),
            }
        }
        Some(all)
    }

    /// Given a value for the subject, and then one for each other term.
    pub(crate) fn twin(&self, values: &[Value]) -> Option<Twin> {
        let (subject, others) = values.split_at(1);
        let twin = match &self.words {
            Some(words) => {
                Twin::of(Call::new("contains_any").with("patterns", &words[..]), subject)?
            }
            None => {
                let first = Call::new("regexp_first_match").with("patterns", &self.regexes[..]);
                let first = Twin::of(first, subject)?;
                let found = Twin { value: !Call::new("is_null").on(&[first.value])?, ..first };
                // No length is negative, but that of a null row is null.
                let length = Call::new("byte_length").on(subject)?;
                found.then("or_kleene", Call::new("lt").on(&[length, lit(0).into()])?)?
            }
        };
        others.iter().try_fold(twin, |twin, other| twin.then("or_kleene", other.clone()))
    }
}

/// Those of a chain of `OR`s, in order.
pub(crate) fn terms(expr: &Expr) -> Vec<&Expr> {
    let (mut terms, mut waiting) = (Vec::new(), vec![expr]);
    while let Some(next) = waiting.pop() {
        match binary(next, Operator::Or) {
            Some(or) => waiting.extend([or.right(), or.left()]),
            None => terms.push(next),
        }
    }
    terms
}

/// A `LIKE` or a regex match.
struct Search<'a> {
    subject: &'a Expr,
    regex: String,
    word: Option<String>,
}

impl<'a> Search<'a> {
    fn of(term: &'a Expr) -> Option<Self> {
        let literal = |expr: &'a Expr| text(constant(expr)?);
        if let Some(like) = term.downcast_ref::<LikeExpr>().filter(|like| !like.negated()) {
            return Some(Self::like(
                like.expr(),
                literal(like.pattern())?,
                like.case_insensitive(),
            ));
        }
        let (subject, pattern, flags) = match term.downcast_ref::<BinaryExpr>() {
            Some(own) if *own.op() == Operator::RegexMatch => (own.left(), own.right(), None),
            Some(own) if *own.op() == Operator::RegexIMatch => (own.left(), own.right(), Some("i")),
            _ => {
                let call = term.downcast_ref::<ScalarFunctionExpr>();
                match call.filter(|call| call.fun().inner().is::<RegexpLikeFunc>())?.args() {
                    [subject, pattern] => (subject, pattern, None),
                    [subject, pattern, flags] => (subject, pattern, Some(literal(flags)?)),
                    _ => return None,
                }
            }
        };
        Some(Self {
            subject,
            regex: dialect::is_match(literal(pattern)?, flags)?.pattern().to_owned(),
            word: None,
        })
    }

    fn like(subject: &'a Expr, pattern: &str, ignores_case: bool) -> Self {
        let mut regex = String::from(if ignores_case { r"(?si)\A" } else { r"(?s)\A" });
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            match character {
                '%' => regex.push_str(".*"),
                '_' => regex.push('.'),
                '\\' => {
                    regex.push_str(&regex::escape(&characters.next().unwrap_or('\\').to_string()))
                }
                other => regex.push_str(&regex::escape(&other.to_string())),
            }
        }
        let inner = pattern.strip_prefix('%').and_then(|rest| rest.strip_suffix('%'));
        let word = inner
            .filter(|word| !(ignores_case || word.is_empty() || word.contains(['%', '_', '\\'])));
        Self { subject, regex: regex + r"\z", word: word.map(String::from) }
    }
}
