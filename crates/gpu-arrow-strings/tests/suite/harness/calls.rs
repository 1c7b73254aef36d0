//! Calls on one column of text, and the patterns that they search by.

use std::fmt;
use std::sync::LazyLock;

use arrow::array::ArrayRef;
use arrow::error::Result;
use gpu_arrow_strings::{DeviceArray, Function, Operands, Regex, list_functions};
use test_kit::{Call, Operand, Options, Sort, Value, forms};

use super::layout::Layout;

pub fn search(function: &str, pattern: &str) -> Call {
    Call::of(function).with("pattern", pattern)
}

pub fn replacing(needle: &str, with: &str) -> Call {
    search("replace", needle).with("replacement", with)
}

pub fn of_case() -> [Call; 3] {
    ["to_upper", "to_lower", "swap_case"].map(Call::of)
}

/// The searches for a needle, and the edits at it.
pub fn with_needle(needle: &str, with: &str, max: Option<usize>) -> Vec<Call> {
    let searches = ["find", "rfind", "contains", "starts_with", "ends_with", "count"];
    let edits = [replacing(needle, with), search("split", needle)];
    let edits = edits.map(|call| call.with_some("max", max));
    searches.map(|name| search(name, needle)).into_iter().chain(edits).collect()
}

/// The searches for a regex, and the edits at it; the extract is of the last group.
pub fn with_pattern(pattern: &Pattern, template: &str, max: Option<usize>) -> Vec<Call> {
    vec![
        pattern.call("regexp_is_match"),
        pattern.call("regexp_matches_start"),
        pattern.call("regexp_count"),
        pattern.replacing(template).with_some("max", max),
        pattern.call("regexp_split").with_some("max", max),
        pattern.extracting(pattern.groups() - 1),
        pattern.call("regexp_captures"),
    ]
}

/// Every function of the catalogue that can be called on one column of text, with its usual options.
pub fn of_text() -> &'static [Call] {
    static CALLS: LazyLock<Vec<Call>> = LazyLock::new(|| {
        let functions = list_functions().iter().filter(|own| forms(own)[0].sorts == [Sort::Text]);
        functions.map(|function| Call::usual(function, &[Sort::Text]).compiled().unwrap()).collect()
    });
    &CALLS
}

/// A call for each way in which a result is put together.
pub fn of_every_result_kind() -> Vec<Call> {
    let pattern = Pattern::new(r"(a+)(b)? ");
    vec![
        Call::of("to_upper"),
        search("contains", "aba"),
        Call::of("char_length"),
        search("split", "ab"),
        pattern.extracting(2),
        pattern.call("regexp_captures"),
    ]
}

/// The library's answer, an array a batch.
pub fn fetch<O: Operands<Rows<ArrayRef>: Fetch>>(call: &Call, on: O) -> Result<Vec<ArrayRef>> {
    call.run(on)?.fetch()
}

/// The reference's answer.
pub fn expected(call: &Call, rows: &[Option<String>]) -> Vec<Value> {
    let expected = call.expected(&[Operand::Column(Layout::PLAIN.build(rows))]);
    expected.unwrap_or_else(|error| panic!("the reference of {call:?}: {error}"))
}

/// Brings a result to host memory, an array a batch.
pub trait Fetch {
    fn fetch(self) -> Result<Vec<ArrayRef>>;
}

impl Fetch for ArrayRef {
    fn fetch(self) -> Result<Vec<ArrayRef>> {
        Ok(vec![self])
    }
}

impl Fetch for Vec<ArrayRef> {
    fn fetch(self) -> Result<Vec<ArrayRef>> {
        Ok(self)
    }
}

impl Fetch for DeviceArray<ArrayRef> {
    fn fetch(self) -> Result<Vec<ArrayRef>> {
        let array = self.download()?;
        assert_eq!((self.len(), self.data_type()), (array.len(), array.data_type()));
        array.fetch()
    }
}

/// One pattern, compiled once by the library and once by its twin's engine.
#[derive(Clone)]
pub struct Pattern {
    pub ours: Regex,
    options: Options,
}

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        Self::with_options(pattern, Options::default())
    }

    pub fn with_flags(pattern: &str, flags: &str) -> Self {
        Self::with_options(pattern, Options::default().with("flags", flags))
    }

    /// With `dollar_before_final_newline`, for rows that hold no `\r`.
    pub fn lenient(pattern: &str) -> Self {
        Self::with_options(pattern, Options::default().with("dollar_before_final_newline", true))
    }

    pub fn with_options(pattern: &str, options: Options) -> Self {
        Self::compile(options.with("pattern", pattern))
    }

    /// `pattern` should behave as `twin` does in the `regex` crate.
    pub fn equivalent_to(pattern: &str, twin: &str) -> Self {
        Self::compile(Options::default().with("pattern", pattern).with_twin(twin).unwrap())
    }

    fn compile(options: Options) -> Self {
        let call = Call::new(Function::named("regexp_count").unwrap(), options.clone()).compiled();
        let call = call.unwrap_or_else(|error| panic!("{options:?} is refused: {error}"));
        let pattern = Self { ours: call.regex().unwrap().clone(), options: call.options().clone() };
        assert_eq!(pattern.ours.captures_len(), pattern.groups(), "groups in {options:?}");
        pattern
    }

    pub fn groups(&self) -> usize {
        self.options.twin().unwrap().names().len()
    }

    /// Puts a null in place of each row on which the reference would take too long.
    pub fn spare_reference(&self, rows: &mut [Option<String>]) {
        let twin = self.options.twin().unwrap();
        rows.iter_mut().for_each(|row| drop(row.take_if(|row| twin.is_slow_on(row))));
    }

    pub fn call(&self, function: &str) -> Call {
        Call::new(Function::named(function).unwrap(), self.options.clone())
    }

    pub fn extracting(&self, group: usize) -> Call {
        self.call("regexp_extract").with("group", group)
    }

    /// Groups that the pattern lacks are left out of the template, and `\1` is made plain text.
    pub fn replacing(&self, template: &str) -> Call {
        static REFERENCE: LazyLock<regex::Regex> = LazyLock::new(|| {
            regex::Regex::new(r"\$\$|\$\{([^{}]*)\}|\$([[:word:]]+)|\$\{").unwrap()
        });
        let is_known = |name: &str| match name.parse::<usize>() {
            Ok(number) => number < self.groups(),
            Err(_) => self.options.twin().unwrap().names().contains(&Some(name)),
        };
        let kept = |found: &regex::Captures| match found.get(1).or(found.get(2)) {
            Some(name) if !is_known(name.as_str()) => "${}".to_owned(),
            // We never close it past another `{`, as the `regex` crate would.
            None if &found[0] == "${" => "$${".to_owned(),
            _ => found[0].to_owned(),
        };
        let template = REFERENCE.replace_all(template, kept).replace('\\', r"\${}");
        self.call("regexp_replace").with("replacement", template)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.options.fmt(f)
    }
}
