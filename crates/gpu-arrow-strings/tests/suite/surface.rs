//! Code as users write it, generic code above all, which must go on compiling.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, GenericStringArray, OffsetSizeTrait, StringArray};
use gpu_arrow_strings::*;

use crate::harness::Tester;

on_both_back_ends!(generic_code_can_use_its_inputs_and_results, arguments_convert);

fn on_host<S: Strings + HostColumn + ?Sized>(engine: &Engine, rows: &S) -> S::Text {
    to_upper(&engine.bind(rows)).unwrap()
}

fn on_device<A: HostStrings>(engine: &Engine, rows: &A) -> ArrayRef {
    Arc::new(download(&to_upper(&engine.upload(rows).unwrap()).unwrap()))
}

fn download<A>(column: &DeviceArray<A>) -> A {
    column.download().unwrap()
}

fn chained<S: Strings>(rows: &S) -> Result<Option<bool>, ArrowError> {
    any(&contains(&to_lower(&to_upper(rows)?.clone())?, "ss")?)
}

fn for_either_offset<O: OffsetSizeTrait>(engine: &Engine, rows: &GenericStringArray<O>) -> usize
where
    GenericStringArray<O>: HostStrings,
{
    char_length(&engine.bind(rows)).unwrap().len()
}

fn generic_code_can_use_its_inputs_and_results(t: &Tester) {
    let [rows, upper] = ["ß", "SS"].map(|row| [StringArray::from(vec![row])]);
    assert_eq!(on_host(&t.engine, &rows), upper);
    assert_eq!(on_host(&t.engine, &rows[..]), upper);
    assert_eq!(on_host(&t.engine, &rows[0]), upper[0]);
    assert_eq!(on_device(&t.engine, &rows[0]).as_ref(), &upper[0] as &dyn Array);
    assert_eq!(chained(&t.engine.upload(&rows[0]).unwrap()).unwrap(), Some(true));
    assert_eq!(for_either_offset(&t.engine, &rows[0]), 1);
}

fn arguments_convert(t: &Tester) {
    let (rows, name) = (StringArray::from(vec!["a1b2"]), String::from("digit"));
    let regex: Regex = r"(?<digit>\d)".parse().unwrap();
    assert_eq!(regexp_extract(&t.engine.bind(&rows), &regex, &name).unwrap().value(0), "1");

    let options = FunctionOptions::default().with("pattern", regex.to_string());
    let options = options.with("replacement", &name);
    for (max, expected) in
        [(OptionValue::from(1_u32), "adigitb2"), (u64::MAX.into(), "adigitbdigit")]
    {
        let result =
            t.engine.call_function("regexp_replace", &[&rows], &options.clone().with("max", max));
        assert_eq!(result.unwrap().as_ref(), &StringArray::from(vec![expected]) as &dyn Array);
    }
    assert_eq!(t.engine.backend().to_string(), if t.on_gpu() { "gpu" } else { "cpu" });
}
