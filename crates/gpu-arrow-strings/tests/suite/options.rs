//! Options given by name: generated ones are refused by name, or mean what the manual says.

use arrow::array::BooleanArray;
use gpu_arrow_strings::{Backend, FunctionOptions, list_functions};

use crate::harness::case::Case;
use crate::harness::{Tester, assert_refused, builder};

on_both_back_ends!(generated_options);

fn generated_options(t: &Tester) {
    t.repeat(300, |rng| {
        let function = rng.choice(list_functions()).unwrap();
        let case = Case::generate(rng, function, 20);
        case.check_on_host(t);
        let (call, spoiled) = case.call.spoil(rng);
        assert_refused(Case { call, ..case }.on_host(t), format!("option {spoiled:?}"));
    });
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
