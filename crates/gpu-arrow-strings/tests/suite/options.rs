//! Options given by name: generated ones are refused by name, or mean what the manual says.

use std::sync::Arc;

use arrow::array::BooleanArray;
use gpu_arrow_strings::{Backend, FunctionOptions};

use crate::harness::case::Case;
use crate::harness::{Tester, assert_refused, assert_values, builder};
use crate::support::{FUNCTIONS, Operand, Options, Value, Way};

on_both_back_ends!(generated_options);

fn generated_options(t: &Tester) {
    t.repeat(300, |rng| {
        let entry = rng.choice(FUNCTIONS.iter()).unwrap();
        let mut case = Case::generate(rng, entry, 20);
        if let Way::Reduction { decisive } = entry.way {
            let values = BooleanArray::from(vec![Some(!decisive), None]);
            case.operands = vec![Operand::Column(Arc::new(values))];
            let expected = undecided_reduction(&case.options, !decisive);
            assert_values(&case.on_host(t).unwrap(), &[expected], &case);
        } else {
            case.check_on_host(t);
        }
        let spoiled = case.options.spoil(rng, entry.options);
        assert_refused(case.on_host(t), format!("option {spoiled:?}"));
    });
}

/// The answer of `any` and of `all` for one value and a null, where the value decides neither.
fn undecided_reduction(options: &Options, value: bool) -> Value {
    let known = options.switch("skip_nulls") != Some(false) && options.size("min_count") <= Some(1);
    if known { Value::Bool(value) } else { Value::Null }
}

#[test]
fn an_unknown_function_and_a_wrong_number_of_columns_are_named() {
    let (engine, none) = (builder(Backend::Cpu).build().unwrap(), FunctionOptions::default());
    let column = BooleanArray::from(vec![true]);
    assert_refused(engine.call_function("upper", &[&column], &none), "function \"upper\"");
    assert_refused(engine.call_function("any", &[], &none), "one column, not 0");
    assert_refused(engine.call_function("any", &[&column, &column], &none), "one column, not 2");
    assert_refused(engine.call_function("eq", &[&column], &none), "2 operands, not 1");
    assert_refused(engine.call_function("concat", &[&column], &none), "2 operands or more, not 1");
}
