//! Generated expressions give what their calls give one by one, however the rows are cut up.

use arrow::array::{Array, ArrayRef, RecordBatch, RecordBatchIterator};
use arrow::error::Result;
use fastrand::Rng;
use gpu_arrow_strings::catalogue::FunctionKind;
use gpu_arrow_strings::expr::{Expr, Select, col, lit};
use gpu_arrow_strings::list_functions;
use test_kit::{Call, Form, Operand, Sort, Value, forms, mixed, plain, read};

use crate::harness::case::{Case, constant};
use crate::harness::columns::Style;
use crate::harness::settings::SETTINGS;
use crate::harness::text::{self, pick};
use crate::harness::{Tester, assert_same, batch_of, column_values};

on_both_back_ends!(generated_selects);
in_small_chunks!(generated_selects_of_many_rows);

const INPUTS: [Sort; 10] = {
    use Sort::*;
    [Text, Text, Text, Number, Number, Flag, Time, Struct, List(&Text), List(&Number)]
};

/// An expression, and what its calls gave one by one.
#[derive(Clone)]
struct Node {
    expr: Expr,
    array: ArrayRef,
    /// Lists with the same number here have one shape.
    shape: usize,
}

impl Node {
    fn is(&self, sort: Sort) -> bool {
        sort.admits(self.array.data_type())
    }
}

fn generated_selects(t: &Tester) {
    t.repeat(40, |rng| {
        let count = pick(rng, &[1, 8, 64, 64, 256]);
        let count = text::near(rng, count);
        check_a_select(t, rng, count, 14);
    });
}

fn generated_selects_of_many_rows(t: &Tester) {
    t.repeat(5, |rng| check_a_select(t, rng, 5_000, 7));
}

/// Of this many rows, and this many calls.
pub fn check_a_select(t: &Tester, rng: &mut Rng, count: usize, calls: usize) {
    let names = Vec::from_iter((0..INPUTS.len()).map(|number| format!("in{number}")));
    let arrays = INPUTS.map(|sort| Style::default().column(rng, sort, count));
    let input = batch_of(names.iter().map(String::as_str).zip(arrays.clone()));
    let nodes = names.iter().zip(arrays).enumerate();
    let mut nodes =
        Vec::from_iter(nodes.map(|(shape, (name, array))| Node { expr: col(name), array, shape }));
    while nodes.len() < INPUTS.len() + calls {
        nodes.extend(call_on(t, rng, &nodes));
    }

    let (mut select, kept) = filter_on(t, rng, &nodes);
    let mut outputs = rng.choose_multiple(&nodes, 5);
    outputs.extend(nodes.last());
    for (number, node) in outputs.iter().enumerate() {
        select = select.output(number.to_string(), &node.expr);
    }
    for results in run_in_several_ways(rng, &select, &input) {
        let results = results.unwrap_or_else(|error| panic!("{select}{:?}: {error}", *SETTINGS));
        for (number, node) in outputs.iter().enumerate() {
            let (name, context) =
                (number.to_string(), format_args!("output {number} of\n{select}"));
            let expected = read(&node.array).into_iter().zip(&kept).filter(|(_, kept)| **kept);
            let expected = Vec::from_iter(expected.map(|(value, _)| value));
            assert_same(&column_values(&results, &name), &expected, &context);
            let mut types = results.iter().map(|result| plain(result[name.as_str()].data_type()));
            assert!(types.all(|own| own == plain(node.array.data_type())), "the type of {context}");
        }
    }
}

/// A call on some of `nodes`, unless they do not fit the function that is drawn, or a row is refused.
fn call_on(t: &Tester, rng: &mut Rng, nodes: &[Node]) -> Option<Node> {
    let function =
        rng.choice(list_functions()).filter(|it| it.kind() != FunctionKind::Reduction)?;
    let Form { sorts, on_items } = rng.choice(forms(function))?;
    let (mut shape, surely_a_column) = (None, rng.usize(..sorts.len()));
    let (mut exprs, mut operands) = (Vec::new(), Vec::new());
    for (place, sort) in sorts.iter().enumerate() {
        let wanted = if *on_items { Sort::List(sort) } else { *sort };
        if place != surely_a_column && !matches!(sort, Sort::List(_)) && rng.u8(..3) == 0 {
            let constant = constant(rng, Style::default(), *sort);
            exprs.push(Operand::Constant(constant.array().clone()));
            operands.push(constant);
            continue;
        }
        let node = recent(rng, nodes, |node| {
            node.is(wanted) && shape.is_none_or(|shape| shape == node.shape)
        })?;
        shape = matches!(wanted, Sort::List(_)).then_some(node.shape);
        exprs.push(Operand::Column(node.expr.clone()));
        operands.push(Operand::Column(node.array.clone()));
    }
    let case = Case { call: Call::generate(rng, function, sorts), operands };
    let array = case.check_on_host(t)?;
    let expr = case.call.run(mixed(&exprs)).unwrap();
    Some(Node { expr, array, shape: shape.filter(|_| *on_items).unwrap_or(nodes.len()) })
}

/// One of those that fit, and most often a late one, so that chains grow long.
fn recent<'a>(rng: &mut Rng, nodes: &'a [Node], fits: impl Fn(&Node) -> bool) -> Option<&'a Node> {
    let fitting = Vec::from_iter(nodes.iter().filter(|node| fits(node)));
    let count = fitting.len();
    (count > 0).then(|| fitting[rng.usize(..count).max(rng.usize(..count))])
}

/// A `Select` with up to two conditions, and whether each row passes them.
fn filter_on(t: &Tester, rng: &mut Rng, nodes: &[Node]) -> (Select, Vec<bool>) {
    let (mut select, mut kept) = (t.select(), vec![true; nodes[0].array.len()]);
    for _ in 0..pick(rng, &[0, 1, 1, 1, 2]) {
        let mask = recent(rng, nodes, |node| node.is(Sort::Flag)).unwrap();
        let (condition, passing): (Expr, &[Value]) = match rng.u8(..10) {
            0 => (&mask.expr & !&mask.expr, &[]),
            1 => (lit(false).into(), &[]),
            2..5 => (!&mask.expr, &[Value::Bool(false)]),
            _ => (mask.expr.clone(), &[Value::Bool(true)]),
        };
        kept.iter_mut()
            .zip(read(&mask.array))
            .for_each(|(kept, own)| *kept &= passing.contains(&own));
        select = select.filter(condition);
    }
    (select, kept)
}

/// As one batch, and as many of all sizes, which go in together or as a stream.
fn run_in_several_ways(
    rng: &mut Rng,
    select: &Select,
    input: &RecordBatch,
) -> [Result<Vec<RecordBatch>>; 2] {
    let (count, mut cuts) = (input.num_rows(), vec![0, input.num_rows()]);
    for _ in 0..pick(rng, &[1, 4, 40]) {
        let cut = rng.usize(..=count);
        cuts.extend([cut, count.min(cut + rng.usize(..3))]);
    }
    cuts.sort_unstable();
    let slices =
        Vec::from_iter(cuts.windows(2).map(|ends| input.slice(ends[0], ends[1] - ends[0])));
    let in_slices = match rng.bool() {
        true => select.run(&slices).inspect(|results| assert_eq!(results.len(), slices.len())),
        false => {
            let reader = RecordBatchIterator::new(slices.into_iter().map(Ok), input.schema());
            select.stream(reader).and_then(Iterator::collect)
        }
    };
    [select.run(input).map(|result| vec![result]), in_slices]
}
