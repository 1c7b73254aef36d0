//! A system that refuses memory. The limit holds for a whole process, so this binary has one test.

use std::fs;

use arrow::array::{Array, LargeStringArray, RecordBatch, StringArray, StringViewArray};
use gpu_arrow_strings::expr::{Select, col, lit};
use gpu_arrow_strings::sets::{RegexSet, regexp_first_match};
use gpu_arrow_strings::{ArrowError, Backend, Engine, replace, split, text, to_upper};

const MIB: usize = 1 << 20;

/// Lets the process map only this much more than it has.
fn allow(bytes: usize) {
    let pages = fs::read_to_string("/proc/self/statm").unwrap();
    // SAFETY: the call only reads a setting.
    let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let mapped = pages.split(' ').next().unwrap().parse::<usize>().unwrap() * page_bytes;
    let limit = libc::rlimit { rlim_cur: (mapped + bytes) as _, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live local.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

#[track_caller]
fn assert_no_room<T>(result: Result<T, ArrowError>) {
    assert!(matches!(result, Err(ArrowError::MemoryError(cause)) if cause.contains("no room")));
}

fn engine(threads: usize) -> Engine {
    Engine::builder().backend(Backend::Cpu).cpu_threads(threads).build().unwrap()
}

#[test]
fn calls_keep_within_the_memory_that_the_system_allows() {
    a_result_that_does_not_fit_is_an_error();
    text_past_32_bit_offsets_is_refused_before_it_is_written();
    the_caches_of_many_regexes_are_bounded();
}

fn text_past_32_bit_offsets_is_refused_before_it_is_written() {
    #[track_caller]
    fn assert_refused<T>(result: Result<T, ArrowError>) {
        let error = result.err().expect("it is refused").to_string();
        assert!(error.contains("LargeStringArray"), "{error}");
    }
    allow(4096 * MIB);
    let [few, many] = [5_000, 1_000_000].map(|rows| StringArray::from(vec!["a"; rows]));
    let (one, long) = (StringArray::from(vec!["a".repeat(5_000)]), "b".repeat(MIB));
    let table = RecordBatch::try_from_iter([("s", Array::slice(&few, 0, few.len()))]).unwrap();
    for engine in [engine(1), engine(2)] {
        allow(700 * MIB);
        assert_refused(text::pad(&engine.bind(&few), MIB));
        assert_refused(text::pad(&engine.bind(&many), 2_200));
        assert_refused(text::concat((&engine.bind(&few), long.as_str())));
        assert_refused(replace(&engine.bind(&few), "a", &long));
        assert_refused(replace(&engine.bind(&one), "a", &long));
        let after_a_step = text::pad(&to_upper(&col("s")).unwrap(), MIB).unwrap();
        for output in [lit(long.as_str()).into(), after_a_step] {
            assert_refused(Select::new().output("out", output).on(&engine).run(&table));
        }
    }
}

/// Each of these rules fills a cache of 2 MiB on these rows.
fn the_caches_of_many_regexes_are_bounded() {
    allow(4096 * MIB);
    let words = ["the", "user", "login", "failed", "from", "host", "disk", "full"];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut row = || Vec::from_iter((0..150).map(|_| words[rng.usize(..8)])).join(" ");
    let rows = StringArray::from_iter_values((0..40).map(|_| row()).chain(["disk 1".into()]));
    let rules = (0..160).map(|rule| format!(r"{}.{{0,{}}}\d", words[rule % 8], 40 + rule));
    let (rules, engine) = (RegexSet::new(rules).unwrap(), engine(1));
    allow(200 * MIB);
    let first = regexp_first_match(&engine.bind(&rows), &rules).unwrap();
    assert_eq!((first.null_count(), first.value(40)), (40, 6));
}

fn a_result_that_does_not_fit_is_an_error() {
    let [ascii, wide, commas] =
        ["ab", "é", ","].map(|text| LargeStringArray::from(vec![text.repeat(80 * MIB)]));
    let many = StringViewArray::from(vec!["a"; 100_000]);
    let long = "b".repeat(4_000);
    for engine in [engine(1), engine(2)] {
        allow(4096 * MIB);
        assert_eq!(replace(&engine.bind(&many), "a", "c").unwrap().value(9), "c");
        allow(70 * MIB);
        assert_no_room(to_upper(&engine.bind(&ascii)));
        assert_no_room(to_upper(&engine.bind(&wide)));
        assert_no_room(split(&engine.bind(&commas.slice(0, 1)), ",,,,"));
        assert_no_room(replace(&engine.bind(&many), "a", &long));
        assert_no_room(text::pad(&engine.bind(&many), 4_000));
    }
}
