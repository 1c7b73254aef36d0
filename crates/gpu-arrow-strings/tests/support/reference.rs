//! The expected answers, from std, the `regex` crate and arrow.

use std::fmt;
use std::sync::LazyLock;

use arrow::array::StringArray;
use arrow::compute::{ilike, like};
use gpu_arrow_strings::{Regex, RegexOptions};
use regex::RegexBuilder;

use super::{Call, RegexCall, Value, values_of};

/// One pattern, compiled by the library and by the `regex` crate.
#[derive(Clone)]
pub struct Pattern {
    pub ours: Regex,
    pub options: RegexOptions,
    reference: regex::Regex,
    marks_final_newline: bool,
}

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        Self::with_flags(pattern, "")
    }

    pub fn with_flags(pattern: &str, flags: &str) -> Self {
        let inline = if flags.is_empty() { String::new() } else { format!("(?{flags})") };
        let reference = RegexBuilder::new(&format!("{inline}{pattern}"));
        Self::compile(pattern, RegexOptions::default().with_flags(flags), &reference)
    }

    /// `pattern` should behave as `twin` does in the `regex` crate.
    pub fn equivalent_to(pattern: &str, twin: &str) -> Self {
        Self::compile(pattern, RegexOptions::default(), &RegexBuilder::new(twin))
    }

    /// With `dollar_before_final_newline`, which the `regex` crate lacks.
    ///
    /// The reference sees a row's final `\n` as `\r`, and takes `\r` as the line terminator: its
    /// `(?m:$)` is then the lenient `$`, and its CRLF mode is the multi-line one. That is exact
    /// if rows hold no `\r`, and `.`, `$` and `\n` stand in the pattern only outside classes.
    pub fn lenient(pattern: &str) -> Self {
        let twin = pattern
            .replace("(?m:$)", "\0")
            .replace('$', "(?m:$)")
            .replace('\0', "(?mR:$)")
            .replace("(?m:^)", "(?mR:^)")
            .replace(r"\n", r"[\n\r]")
            .replace('.', r"[^\n\r]")
            .replace(r"\Z", r"\z");
        let options = RegexOptions::default().with_dollar_before_final_newline(true);
        let pattern = Self::compile(pattern, options, RegexBuilder::new(&twin).line_terminator(13));
        Self { marks_final_newline: true, ..pattern }
    }

    /// With the `ascii` option. The reference gets the classes written out, and then `compile`.
    pub fn ascii(pattern: &str, compile: impl Fn(&str) -> Self) -> Self {
        let escape = regex::Regex::new(r"\\b\{[a-z-]+\}|\\.").unwrap();
        let twin = escape.replace_all(pattern, |found: &regex::Captures| match &found[0][1..] {
            "d" => "[0-9]".into(),
            "D" => "[^0-9]".into(),
            "w" => "[0-9A-Za-z_]".into(),
            "W" => "[^0-9A-Za-z_]".into(),
            "s" => r"[\t-\r\x20]".into(),
            "S" => r"[^\t-\r\x20]".into(),
            edge if edge.starts_with(['b', 'B']) => format!(r"(?-u:\{edge})"),
            _ => found[0].to_owned(),
        });
        let twin = compile(&twin);
        let options = twin.options.clone().with_ascii(true);
        Self { ours: Regex::with_options(pattern, &options).unwrap(), options, ..twin }
    }

    fn compile(pattern: &str, options: RegexOptions, reference: &RegexBuilder) -> Self {
        let ours = Regex::with_options(pattern, &options)
            .unwrap_or_else(|error| panic!("{pattern:?} is refused: {error}"));
        let reference = reference.clone().size_limit(1 << 28).build().unwrap();
        assert_eq!(ours.captures_len(), reference.captures_len(), "groups in {pattern:?}");
        Self { ours, options, reference, marks_final_newline: false }
    }

    pub fn groups(&self) -> usize {
        self.reference.captures_len()
    }

    /// The name, or else the number, of each group but the whole match.
    pub fn group_labels(&self) -> Vec<String> {
        let names = self.reference.capture_names().enumerate().skip(1);
        names.map(|(number, name)| name.map_or(number.to_string(), String::from)).collect()
    }

    pub fn without_unknown_groups(&self, template: &str) -> String {
        static REFERENCE: LazyLock<regex::Regex> = LazyLock::new(|| {
            regex::Regex::new(r"\$\$|\$\{([[:word:]]+)\}|\$([[:word:]]+)").unwrap()
        });
        let is_known = |name: &str| match name.parse::<usize>() {
            Ok(number) => number < self.groups(),
            Err(_) => self.reference.capture_names().any(|own| own == Some(name)),
        };
        let kept = |found: &regex::Captures| match found.get(1).or(found.get(2)) {
            Some(name) if !is_known(name.as_str()) => "${}".to_owned(),
            _ => found[0].to_owned(),
        };
        REFERENCE.replace_all(template, kept).into_owned()
    }

    /// The groups of every match.
    pub fn matches(&self, row: &str) -> Vec<Vec<Value>> {
        let marked = self.marked(row);
        let group = |group: Option<regex::Match>| Value::text(group.map(|m| &row[m.range()]));
        let matches = self.reference.captures_iter(marked.as_deref().unwrap_or(row));
        matches.map(|groups| groups.iter().map(group).collect()).collect()
    }

    fn marked(&self, row: &str) -> Option<String> {
        let body = row.strip_suffix('\n').filter(|_| self.marks_final_newline)?;
        Some(format!("{body}\r"))
    }

    fn answer(&self, call: &RegexCall, row: &str) -> Value {
        let marked = self.marked(row);
        let text = |text: &str| match marked {
            Some(_) => Value::Text(text.replace('\r', "\n")),
            None => Value::Text(text.to_owned()),
        };
        let group = |group: Option<regex::Match>| group.map_or(Value::Null, |m| text(m.as_str()));
        let (regex, row) = (&self.reference, marked.as_deref().unwrap_or(row));
        match call {
            // `is_match` can miss a match that `find` has, if the pattern holds `(?-u:\B)`.
            RegexCall::IsMatch => Value::Bool(regex.find(row).is_some()),
            RegexCall::MatchesStart => Value::Bool(regex.find(row).is_some_and(|m| m.start() == 0)),
            RegexCall::Count => Value::Number(regex.find_iter(row).count() as i128),
            // To the `regex` crate a limit of 0 is no limit.
            RegexCall::Replace { max: Some(0), .. } => text(row),
            RegexCall::Replace { template, max } => {
                text(&regex.replacen(row, max.unwrap_or(0), template))
            }
            RegexCall::Split { max } => {
                Value::List(regex.splitn(row, pieces(*max)).map(text).collect())
            }
            RegexCall::Extract(number) => group(regex.captures(row).and_then(|c| c.get(*number))),
            RegexCall::Captures => (regex.captures(row))
                .map_or(Value::Null, |all| Value::List(all.iter().skip(1).map(group).collect())),
        }
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/{}/", self.ours.as_str())?;
        match self.options == RegexOptions::default() {
            true => Ok(()),
            false => write!(f, " {:?}", self.options),
        }
    }
}

impl Call {
    pub fn expected(&self, rows: &[Option<String>]) -> Vec<Value> {
        let each = |answer: &dyn Fn(&str) -> Value| {
            rows.iter().map(|row| row.as_deref().map_or(Value::Null, answer)).collect()
        };
        match self {
            Self::ToUpper => each(&|row| Value::Text(row.to_uppercase())),
            Self::ToLower => each(&|row| Value::Text(row.to_lowercase())),
            Self::SwapCase => each(&|row| Value::Text(swap_case(row))),
            Self::CharLength => each(&|row| Value::Number(row.chars().count() as i128)),
            Self::Find { needle, last, start, end } => each(&|row| {
                Value::Number(find(row, needle, *last, *start, *end).map_or(-1, |at| at as i128))
            }),
            Self::Contains(needle) => each(&|row| Value::Bool(row.contains(needle))),
            Self::StartsWith(needle) => each(&|row| Value::Bool(row.starts_with(needle))),
            Self::EndsWith(needle) => each(&|row| Value::Bool(row.ends_with(needle))),
            Self::Count(needle) => each(&|row| Value::Number(row.matches(needle).count() as i128)),
            Self::Replace { needle, with, max } => {
                each(&|row| Value::Text(row.replacen(needle, with, max.unwrap_or(usize::MAX))))
            }
            Self::Split { needle, max } => each(&|row| {
                Value::List(row.splitn(pieces(*max), needle).map(Some).map(Value::text).collect())
            }),
            Self::Like(pattern) | Self::Ilike(pattern) => {
                let kernel = if matches!(self, Self::Like(_)) { like } else { ilike };
                let rows: StringArray = rows.iter().collect();
                values_of(&kernel(&rows, &StringArray::new_scalar(pattern)).unwrap())
            }
            Self::Regex(pattern, call) => each(&|row| pattern.answer(call, row)),
        }
    }
}

fn pieces(max_cuts: Option<usize>) -> usize {
    max_cuts.unwrap_or(usize::MAX).saturating_add(1)
}

fn swap_case(row: &str) -> String {
    let mut swapped = String::new();
    for c in row.chars() {
        match c {
            _ if c.is_uppercase() => swapped.extend(c.to_lowercase()),
            _ if c.is_lowercase() => swapped.extend(c.to_uppercase()),
            _ => swapped.push(c),
        }
    }
    swapped
}

/// By Unicode's own table, and std's for the characters that are newer than that.
pub fn title_case(c: char) -> String {
    let text = |mapped: [u32; 3]| match mapped {
        [0, ..] => c.to_string(),
        _ => mapped.into_iter().filter(|code| *code != 0).filter_map(char::from_u32).collect(),
    };
    let upper = c.to_uppercase().to_string();
    match text(unicode_case_mapping::to_uppercase(c)) == upper {
        true => text(unicode_case_mapping::to_titlecase(c)),
        false => upper,
    }
}

/// The row in lower case, but for the characters that `is_raised` picks by the one before.
pub fn lower_but(row: &str, is_raised: impl Fn(Option<char>) -> bool) -> String {
    let (lower, mut result, mut before) = (row.to_lowercase(), String::new(), None);
    let mut lower = lower.chars();
    for c in row.chars() {
        let lowered = String::from_iter(lower.by_ref().take(c.to_lowercase().len()));
        result += &if is_raised(before.replace(c)) { title_case(c) } else { lowered };
    }
    result
}

/// Python's `str.find` and `str.rfind`.
fn find(row: &str, needle: &str, last: bool, start: usize, end: Option<usize>) -> Option<usize> {
    let byte = |position| row.char_indices().map(|(at, _)| at).chain([row.len()]).nth(position);
    let window = row.get(byte(start)?..end.and_then(byte).unwrap_or(row.len()))?;
    let at = if last { window.rfind(needle) } else { window.find(needle) }?;
    Some(start + window[..at].chars().count())
}
