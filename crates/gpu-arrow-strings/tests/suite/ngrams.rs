//! The functions of n-grams, on lists that repeat themselves, of every size.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListBuilder, StringBuilder};
use fastrand::Rng;
use gpu_arrow_strings::{Backend, CpuReason, OptionValue};
use test_kit::{Options, rows_of};

use crate::harness::case::Case;
use crate::harness::columns;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{near, pick};
use crate::harness::{Tester, builder};

on_both_back_ends!(
    few_words_in_lists_of_every_size,
    long_items_that_differ_in_one_byte,
    one_line_over_and_over,
    items_whose_hashes_collide,
    limits_are_named,
);

const FUNCTIONS: [&str; 3] = ["list_duplicates", "list_mode", "minhash"];

fn lists_of<T: AsRef<str>>(rows: &[Vec<T>]) -> ArrayRef {
    let mut lists = ListBuilder::new(StringBuilder::new());
    rows.iter().for_each(|row| lists.append_value(row.iter().map(Some)));
    Arc::new(lists.finish())
}

fn check(t: &Tester, lists: &ArrayRef, n: usize, separator: &str) {
    for name in FUNCTIONS {
        let options = Options::default().with("n", n).with("separator", separator);
        let options = if name == "minhash" { options.with("permutations", 3) } else { options };
        Case::on_columns(name, options, &[lists]).check(t);
    }
}

/// Sizes on both sides of a warp, of a tile and of a table in shared memory.
pub fn check_sizes(t: &Tester, rng: &mut Rng, sizes: &[usize]) {
    // With or without a space between them, different items make equal n-grams.
    let words = ["a", "b", "ab", "", "a b", "é", " ", "語😀", "a word of some length"];
    let words = &words[..rng.usize(2..=words.len())];
    let shape =
        Vec::from_iter(sizes.iter().map(|size| Some(near(rng, *size)).filter(|_| *size > 0)));
    let has_nulls = rng.bool();
    let lists = columns::lists(rng, &shape, |rng, count| {
        let word = |_| Some(pick(rng, words).to_owned()).filter(|_| !has_nulls || rng.u8(..) > 20);
        let items = Vec::from_iter((0..count).map(word));
        pick(rng, &Layout::UNPACKED).build(&items)
    });
    check(t, &lists, pick(rng, &[1, 2, 3, 5, 10, 33]), pick(rng, &["", "", " ", "a", "é, "]));
}

fn few_words_in_lists_of_every_size(t: &Tester) {
    t.repeat(16, |rng| {
        let sizes = [0, 2, 2, 2, 8, 8, 32, 32, 64, 256, 1024, 4096];
        let sizes = Vec::from_iter((0..rng.usize(1..14)).map(|_| pick(rng, &sizes)));
        check_sizes(t, rng, &sizes);
    });
}

fn long_items_that_differ_in_one_byte(t: &Tester) {
    t.repeat(4, |rng| {
        let line = |rng: &mut Rng, length: usize| {
            let at = pick(rng, &[0, 7, length / 2, length - 1]);
            format!("{}y{}é", "x".repeat(at), "x".repeat(length - 1 - at))
        };
        let row = |edge: usize| {
            let length = near(rng, edge);
            Vec::from_iter((0..40).map(|_| line(rng, length)))
        };
        let lists = lists_of(&[16, 64, 126, 254, 1_000].map(row));
        check(t, &lists, pick(rng, &[1, 2]), pick(rng, &["", "\n"]));
    });
}

/// Work that grew with the square of the list would not end.
fn one_line_over_and_over(t: &Tester) {
    let line = "all work and no play".split(' ');
    let lists = lists_of(&[line.cycle().take(60_000).collect(), vec![""; 20_000]]);
    check(t, &lists, 7, " ");
}

/// The kernel's hash ignores what follows this start.
fn colliding(count: usize) -> Vec<String> {
    (0..2 * count).map(|number| format!("q7#Z{:04}", number % count)).collect()
}

fn items_whose_hashes_collide(t: &Tester) {
    check(t, &lists_of(&[colliding(2), colliding(100)]), 1, "");
}

#[test]
fn a_list_with_too_many_collisions_goes_to_the_cpu_alone() {
    Tester::run(builder(Backend::Gpu), |t| {
        t.allow_cpu_share(0.34);
        let lists = lists_of(&[colliding(3), colliding(400), colliding(5)]);
        for name in &FUNCTIONS[..2] {
            let case = Case::on_columns(name, Options::default(), &[&lists]);
            assert_eq!(t.measure(|| Ok(case.check_on_host(t))).1.cpu_rows, 1, "{name}");
        }
        assert_eq!(t.engine.stats().cpu_reasons[&CpuReason::WorkLimit], 2);
    });
}

fn limits_are_named(t: &Tester) {
    let lists = columns::lists(&mut rng(0), &[Some(1_001)], |_, count| {
        Layout::PLAIN.build(&rows_of(vec!["a"; count]))
    });
    check(t, &lists, 1_000, &"-".repeat(256));
    let refused = |name, options: Options, cause| {
        Case::on_columns(name, options, &[&lists]).assert_refused(t, cause);
    };
    let with = |option, value: OptionValue| Options::default().with(option, value);
    for name in FUNCTIONS {
        refused(name, with("n", 0.into()), "n must be from 1 to 1000, not 0");
        refused(name, with("n", 1_001.into()), "n must be from 1 to 1000, not 1001");
        refused(name, with("separator", "-".repeat(257).into()), "the limit is 256");
    }
    let numbers = |count| OptionValue::Integers(vec![1; count]);
    refused("minhash", with("permutations", 0.into()), "from 1 to 65536 permutations, not 0");
    refused("minhash", with("permutations", u64::MAX.into()), "from 1 to 65536 permutations");
    refused("minhash", with("seed", (1_u64 << 32).into()), "under 2^32");
    refused("minhash", with("a", numbers(2)), "both of the options");
    refused("minhash", with("a", numbers(2)).with("b", numbers(3)), "a has 2 numbers, but b has 3");
}
