//! A system that refuses memory. The limit holds for a whole process, so this binary has one test.

use std::fs;

use arrow::array::{LargeStringArray, StringViewArray};
use gpu_arrow_strings::{ArrowError, Backend, Engine, replace, split, text, to_upper};

const MIB: usize = 1 << 20;

/// Lets the process map only this much more than it has.
fn allow(bytes: usize) {
    let pages = fs::read_to_string("/proc/self/statm").unwrap();
    let mapped = pages.split(' ').next().unwrap().parse::<usize>().unwrap() * 4096;
    let limit = libc::rlimit { rlim_cur: (mapped + bytes) as _, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live local.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
}

#[track_caller]
fn assert_no_room<T>(result: Result<T, ArrowError>) {
    assert!(matches!(result, Err(ArrowError::MemoryError(cause)) if cause.contains("no room")));
}

#[test]
fn a_result_that_does_not_fit_is_an_error() {
    let engine =
        |threads| Engine::builder().backend(Backend::Cpu).cpu_threads(threads).build().unwrap();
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
