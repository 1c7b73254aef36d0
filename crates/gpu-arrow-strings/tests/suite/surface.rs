//! Code as users write it, generic code above all, which must go on compiling.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, BooleanArray, GenericStringArray, OffsetSizeTrait, StringArray,
};
use gpu_arrow_strings::expr::{Expr, col};
use gpu_arrow_strings::*;

use crate::harness::{Tester, batch_of};

on_both_back_ends!(
    generic_code_can_use_its_inputs_and_results,
    arguments_convert,
    arrays_may_be_shared
);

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

fn mentions_oslo<S: Strings + ?Sized>(rows: &S) -> Result<S::Mask, ArrowError> {
    contains(&to_lower(rows)?, "oslo")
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

    let (cities, mask) =
        (StringArray::from(vec!["OSLO", "Bern"]), BooleanArray::from(vec![true, false]));
    assert_eq!(download(&mentions_oslo(&t.engine.upload(&cities).unwrap()).unwrap()), mask);
    let deferred: Expr = mentions_oslo(&col("city")).unwrap();
    assert_eq!(
        t.select().true_count(&deferred, &batch_of([("city", Arc::new(cities) as _)])).unwrap(),
        1
    );
}

fn arrays_may_be_shared(t: &Tester) {
    let (rows, upper) = (Arc::new(StringArray::from(vec!["ß"])), StringArray::from(vec!["SS"]));
    assert_eq!(to_upper(&t.engine.bind(&rows)).unwrap(), upper);
    assert_eq!(to_upper(&t.engine.bind(&vec![rows.clone()])).unwrap()[0], upper);
    assert_eq!(download(&to_upper(&t.engine.upload(&rows).unwrap()).unwrap()), upper);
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

/// A name that two globs bring is an error where it is used.
mod beside_other_globs {
    use arrow::array::{AsArray, Int32Array, StringArray};
    use arrow::compute::kernels::{cmp::*, numeric::*, substring::*};
    use arrow::compute::*;
    use gpu_arrow_strings::*;

    use crate::harness::builder;
    use query_prelude::*;

    /// Names of DataFusion's prelude.
    mod query_prelude {
        pub struct Expr(pub &'static str);
        pub use {Expr as col, Expr as lit, Expr as split_part, Expr as trim};
    }

    #[test]
    fn their_names_stay_theirs() {
        let (engine, rows) =
            (builder(Backend::Cpu).build().unwrap(), StringArray::from(vec!["ab"]));
        let joined = concat(&[&rows, &substring(&rows, 1, None).unwrap()]).unwrap();
        let lengths = char_length(&engine.bind(joined.as_string::<i32>())).unwrap();
        let sums = add(&lengths, &Int32Array::new_scalar(1)).unwrap();
        assert_eq!(eq(&sums, &Int32Array::from(vec![3, 2])).unwrap().true_count(), 2);
        assert!(!is_null(&sums).unwrap().value(0));
        let theirs: [Expr; 4] = [col("a"), lit("b"), split_part("c"), trim("d")];
        assert_eq!(theirs.map(|expr| expr.0).concat(), "abcd");
    }
}
