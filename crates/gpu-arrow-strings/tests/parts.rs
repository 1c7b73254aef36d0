//! A column so large that the device holds it in several parts, beside a mask that is one.

use arrow::array::{BooleanArray, LargeStringArray};
use gpu_arrow_strings::{Backend, Engine, and, filter, starts_with};

#[test]
fn a_mask_is_cut_where_the_column_is() {
    simulated_driver::load();
    let engine = Engine::builder().backend(Backend::Gpu).build().unwrap();
    let row = |number: usize| format!("{}{number}{}", number % 2, "x".repeat(1 << 20));
    let wanted = |number: usize| (!number.is_multiple_of(7)).then_some(number.is_multiple_of(211));
    let rows = engine.upload(&LargeStringArray::from_iter_values((0..1_400).map(row))).unwrap();
    let mask = engine.upload(&BooleanArray::from_iter((0..1_400).map(wanted))).unwrap();

    let kept = filter(&rows, &mask).unwrap().download().unwrap();
    assert!(kept == LargeStringArray::from_iter_values((211..1_400).step_by(211).map(row)));
    let both = and(&starts_with(&rows, "1").unwrap(), &mask).unwrap().download().unwrap();
    let expected = (0..1_400).map(|number| Some(wanted(number)? && number % 2 == 1));
    assert_eq!(both, BooleanArray::from_iter(expected));
    assert_eq!(engine.stats().cpu_rows, 0);
}
