//! The registry's options: generated ones are refused by name, or mean what the manual says.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{Array, BooleanArray};
use fastrand::Rng;
use gpu_arrow_strings::{Backend, FunctionOptions, OptionValue, list_functions};

use crate::harness::layout::Layout;
use crate::harness::text::{self, pick};
use crate::harness::{Check, Tester, assert_refused, assert_values, builder};
use crate::support::{Call, Pattern, RegexCall, Value};

on_both_back_ends!(generated_options);

const TEXTS: [&str; 3] = ["pattern", "replacement", "flags"];
const NUMBERS: [&str; 5] = ["start", "end", "max", "min_count", "group"];
const SWITCHES: [&str; 2] = ["skip_nulls", "dollar_before_final_newline"];
const REQUIRED: [&str; 3] = ["pattern", "replacement", "group"];

#[derive(Debug, Default)]
struct Given(BTreeMap<&'static str, OptionValue>);

impl Given {
    /// Valid values for the required `names` and some of the others.
    fn generate(rng: &mut Rng, names: &[&'static str]) -> Self {
        let mut given = Self::default();
        for &name in names {
            let value = match name {
                "pattern" => pick(rng, &["(a)", "(A|b)$", "^(.)", "(%a_)?"]).into(),
                "replacement" => pick(rng, &["", "é", "<$1>"]).into(),
                "flags" => pick(rng, &["", "i", "s", "mi"]).into(),
                "group" => rng.i64(0..2).into(),
                _ if SWITCHES.contains(&name) => rng.bool().into(),
                _ => pick(rng, &[0, 1, 2, 5, 1 << 31, 1 << 32, i64::MAX]).into(),
            };
            if REQUIRED.contains(&name) || rng.bool() {
                given.0.insert(name, value);
            }
        }
        if given.switch("dollar_before_final_newline") == Some(true) {
            // The reference for that option takes no flags.
            given.0.remove("flags");
        }
        given
    }

    /// Makes one option unknown, missing, negative or of the wrong kind, and returns its name.
    fn spoil(&mut self, rng: &mut Rng, known: &[&str]) -> &'static str {
        let name = pick(rng, &[&TEXTS[..], &NUMBERS, &SWITCHES, &["Pattern", ""]].concat());
        let wrong: [OptionValue; 2] = match name {
            _ if !known.contains(&name) => ["a".into(), 1.into()],
            _ if TEXTS.contains(&name) => [1.into(), true.into()],
            _ if SWITCHES.contains(&name) => [1.into(), "true".into()],
            _ => [pick(rng, &[-1, i64::MIN]).into(), false.into()],
        };
        match REQUIRED.contains(&name) && known.contains(&name) && rng.bool() {
            true => self.0.remove(name),
            false => self.0.insert(name, rng.choice(wrong).unwrap()),
        };
        name
    }

    fn options(&self) -> FunctionOptions {
        let add = |all: FunctionOptions, (name, value): (&&str, &OptionValue)| {
            all.with(name, value.clone())
        };
        self.0.iter().fold(FunctionOptions::default(), add)
    }

    fn text(&self, name: &str) -> String {
        let Some(OptionValue::Text(text)) = self.0.get(name) else { return String::new() };
        text.clone()
    }

    fn number(&self, name: &str) -> Option<usize> {
        let OptionValue::Integer(number) = self.0.get(name)? else { return None };
        Some(*number as usize)
    }

    fn switch(&self, name: &str) -> Option<bool> {
        Some(*self.0.get(name)? == OptionValue::Boolean(true))
    }

    /// The same call, made without the registry.
    fn call(&self, function: &str) -> Call {
        let (needle, with, max) =
            (self.text("pattern"), self.text("replacement"), self.number("max"));
        let regex = |call| match self.switch("dollar_before_final_newline") {
            Some(true) => Call::Regex(Pattern::lenient(&needle), call),
            _ => Call::Regex(Pattern::with_flags(&needle, &self.text("flags")), call),
        };
        let (start, end) = (self.number("start").unwrap_or(0), self.number("end"));
        match function {
            "to_upper" => Call::ToUpper,
            "to_lower" => Call::ToLower,
            "swap_case" => Call::SwapCase,
            "char_length" => Call::CharLength,
            "find" | "rfind" => Call::Find { needle, last: function == "rfind", start, end },
            "contains" => Call::Contains(needle),
            "starts_with" => Call::StartsWith(needle),
            "ends_with" => Call::EndsWith(needle),
            "count" => Call::Count(needle),
            "like" => Call::Like(needle),
            "ilike" => Call::Ilike(needle),
            "replace" => Call::Replace { needle, with, max },
            "split" => Call::Split { needle, max },
            "regexp_is_match" => regex(RegexCall::IsMatch),
            "regexp_matches_start" => regex(RegexCall::MatchesStart),
            "regexp_count" => regex(RegexCall::Count),
            "regexp_replace" => regex(RegexCall::Replace { template: with, max }),
            "regexp_extract" => regex(RegexCall::Extract(self.number("group").unwrap())),
            "regexp_captures" => regex(RegexCall::Captures),
            "regexp_split" => regex(RegexCall::Split { max }),
            other => panic!("{other} has no reference"),
        }
    }

    /// The answer of `any` and of `all` for one value and a null, where the value decides neither.
    fn undecided_reduction(&self, value: bool) -> Value {
        let known = self.switch("skip_nulls") != Some(false) && self.number("min_count") <= Some(1);
        if known { Value::Bool(value) } else { Value::Null }
    }
}

fn generated_options(t: &Tester) {
    t.repeat(200, |rng| {
        let function = rng.choice(list_functions()).unwrap();
        let (name, mut given) = (function.name(), Given::generate(rng, function.options()));
        let call = |column: &dyn Array, given: &Given| {
            t.engine.call_function(name, &[column], &given.options())
        };
        let column = if let "any" | "all" = name {
            let values = BooleanArray::from(vec![Some(name == "all"), None]);
            let expected = [given.undecided_reduction(name == "all")];
            assert_values(&call(&values, &given).unwrap(), &expected, &(name, &given));
            Arc::new(values)
        } else {
            let pieces = ["a", "A", "b", "é", "\n", "(a)", "(A)", &given.text("pattern")];
            let rows = text::short_rows(rng, &pieces, 20, 12);
            let column = Layout::random(rng).build(&rows);
            let result = call(&column, &given).map(|result| vec![result]);
            Check::new(&given.call(name), &rows).verify(&given, &[column.data_type()], result);
            column
        };
        let spoiled = given.spoil(rng, function.options());
        assert_refused(call(&column, &given), format!("option {spoiled:?}"));
    });
}

#[test]
fn an_unknown_function_and_a_wrong_number_of_columns_are_named() {
    let (engine, none) = (builder(Backend::Cpu).build().unwrap(), FunctionOptions::default());
    let column = BooleanArray::from(vec![true]);
    assert_refused(engine.call_function("upper", &[&column], &none), "function \"upper\"");
    assert_refused(engine.call_function("any", &[], &none), "one column, not 0");
    assert_refused(engine.call_function("any", &[&column, &column], &none), "one column, not 2");
}
