//! Our regexes with look-around, atomic groups or back-references, restated for PCRE2.

use std::ops::Range;
use std::sync::LazyLock;

use arrow::error::{ArrowError, Result};
use regex::{Captures, Regex};

use crate::Options;

/// What our `\w` takes. PCRE2's own differs beyond ASCII.
const WORD: &str = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}";

/// A search that starts in mid-row sees only as far back as the pattern's longest look-behind, which
/// is too little where one holds another. This one is long, and never runs.
const FAR_SIGHT: &str = "(?(DEFINE)(?<=.{500}))";

/// The range of each group of one match.
pub(crate) type Spans = Vec<Option<Range<usize>>>;

/// It is exact for a pattern that turns `m` on by its options alone, and has only the classes and
/// assertions that the two dialects share.
#[derive(Clone)]
pub(crate) struct Pcre {
    regex: pcre2::bytes::Regex,
    /// The same with a low limit of work.
    hasty: pcre2::bytes::Regex,
}

impl Pcre {
    /// Whether the pattern has syntax that the `regex` crate lacks, or reads otherwise.
    pub(crate) fn is_needed_for(pattern: &str) -> bool {
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            let plain = r"\\[pPxub]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]])*\]";
            Regex::new(&format!(
                r"(?s)(\(\?(?:<?[=!]|>|P=)|\\[1-9gk]|(?:[*+?]|\{{[0-9,]+\}})\+)|{plain}"
            ))
            .expect("it is valid")
        });
        PART.captures_iter(pattern).any(|part| part.get(1).is_some())
    }

    pub(crate) fn new(pattern: &str, options: &Options, anchor: &str) -> Result<Self> {
        let flags = options.text("flags");
        // Its optimisations have faults of their own. The line break ends a comment.
        let whole = format!(
            "(*NO_AUTO_POSSESS)(*NO_START_OPT)(*NO_DOTSTAR_ANCHOR){anchor}{FAR_SIGHT}(?J{flags}:{}(?x)\n)",
            restate(pattern, options)
        );
        let compile = |limit: &str| {
            let regex =
                pcre2::bytes::RegexBuilder::new().ucp(true).build(&format!("{limit}{whole}"));
            regex.map_err(|error| ArrowError::ExternalError(error.into()))
        };
        Ok(Self { regex: compile("")?, hasty: compile("(*LIMIT_MATCH=100000)")? })
    }

    pub(crate) fn is_slow_on(&self, row: &str) -> bool {
        // Each search starts where the one before has ended, or else a character further.
        let mut from = 0;
        while from <= row.len() {
            match self.hasty.find_at(row.as_bytes(), from) {
                Err(_) => return true,
                Ok(None) => break,
                Ok(Some(found)) if found.end() > from => from = found.end(),
                Ok(Some(_)) => from += row[from..].chars().next().map_or(1, char::len_utf8),
            }
        }
        false
    }

    pub(crate) fn names(&self) -> Vec<Option<&str>> {
        self.regex.capture_names().iter().map(Option::as_deref).collect()
    }

    /// As in the `regex` crate, an empty match that touches the one before does not count.
    pub(crate) fn matches<'a>(&'a self, row: &'a str) -> impl Iterator<Item = Spans> + 'a {
        let (mut found, mut from, mut last_end) = (self.regex.capture_locations(), 0, None);
        std::iter::from_fn(move || {
            while from <= row.len() {
                let whole = self.regex.captures_read_at(&mut found, row.as_bytes(), from);
                let end = whole.unwrap_or_else(|error| panic!("{:?}: {error}", self.regex))?.end();
                if last_end.replace(end) != Some(end) {
                    from = end;
                    return Some(
                        (0..found.len()).map(|it| found.get(it).map(|(a, b)| a..b)).collect(),
                    );
                }
                from = end + row[end..].chars().next().map_or(1, char::len_utf8);
            }
            None
        })
    }
}

fn restate(pattern: &str, options: &Options) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|\(\?<\w[\w-]*>|[$^]")
            .expect("it is valid")
    });
    static IN_CLASS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)\\.").expect("it is valid"));
    let has_lines = options.text("flags").contains('m');
    let (is_word, no_word) = (format!("[{WORD}]"), format!("[^{WORD}]"));
    let edge = format!("(?<={is_word})(?!{is_word})|(?<!{is_word})(?={is_word})");
    let member = |escape: &Captures| match &escape[0] {
        r"\w" => WORD.to_owned(),
        r"\v" => r"\x0B".to_owned(),
        other => other.to_owned(),
    };
    let part = |part: &Captures| match &part[0] {
        r"\w" => format!("(?-i:{is_word})"),
        r"\W" => format!("(?-i:{no_word})"),
        r"\b" => format!("(?-i:{edge})"),
        r"\B" => format!("(?-i:(?!{edge}))"),
        r"\Z" => r"\z".into(),
        // PCRE2's own does not match after a final line break. `(?<![^\n])` would, but PCRE2
        // gets that wrong inside a look-behind of varying length.
        "^" if has_lines => r"(?:(?m:^)|\z(?<=\n))".into(),
        "$" if !has_lines && !options.is_set("dollar_before_final_newline") => r"\z".into(),
        name if name.starts_with('(') => name.replace('-', "_"),
        other => IN_CLASS.replace_all(other, member).into_owned(),
    };
    PART.replace_all(pattern, part).into_owned()
}
