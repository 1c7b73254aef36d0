//! Hashes and digests: at every length, and the values that users have stored.

use std::sync::Arc;

use arrow::array::{AsArray, StringArray};
use arrow::datatypes::UInt64Type;
use gpu_arrow_strings::hash::*;
use gpu_arrow_strings::split;
use test_kit::{Call, Options, rows_of};

use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, ASCII, MIXED};
use crate::harness::{Tester, assert_refused};

on_both_back_ends!(
    every_length_at_every_alignment,
    a_row_too_long_for_a_thread,
    stored_hashes_never_change,
    stored_signatures_never_change,
);

pub fn calls() -> Vec<Call> {
    let with = |name, algorithm: &str| Call::of(name).with("algorithm", algorithm);
    let mut calls = Vec::from(["md5", "sha1", "sha256"].map(|own| with("digest", own)));
    calls.extend([Call::of("hash"), Call::of("hash").with("seed", u64::MAX), with("hash", "sha1")]);
    calls
}

fn every_length_at_every_alignment(t: &Tester) {
    t.repeat(3, |rng| {
        let lengths = (0..200).chain([511, 512, 513, 577, 5_000]);
        let mut rows = rows_of(Vec::from_iter(lengths.map(|bytes| text::text(rng, ASCII, bytes))));
        rows.extend(text::short_rows(rng, MIXED, 50, 70));
        rng.shuffle(&mut rows);
        t.check(rng, &rows, &calls());
    });
}

fn a_row_too_long_for_a_thread(t: &Tester) {
    t.allow_cpu_share(0.34);
    let rows = [1 << 20, (1 << 20) + 1, 9].map(|bytes| text::text(&mut rng(0), ASCII, bytes));
    let column = Layout::PLAIN.build(&rows_of(rows));
    for call in calls() {
        let case = Case::on_columns(call.name(), call.options().clone(), &[&column]);
        assert_eq!(t.measure(|| Ok(case.check_on_host(t))).1.cpu_rows == 1, t.on_gpu(), "{call:?}");
    }
    let lists = split(&t.engine.bind(&column), "no such text").unwrap();
    let lists = Arc::new(lists) as _;
    Case::on_columns("minhash", Options::default().with("n", 1), &[&lists]).check_on_host(t);
}

/// The values are those of Python's `xxhash` and `hashlib`.
fn stored_hashes_never_change(t: &Tester) {
    let long = "Maß für Maß: 語, 😀 and then enough for a stripe or two of thirty-two bytes";
    let rows = StringArray::from(vec!["", "abc", long]);
    let (rows, plain) = (t.engine.bind(&rows), HashOptions::default());
    let sha1 = plain.with_algorithm(HashAlgorithm::Sha1);
    for (options, expected) in [
        (plain, [0xef46_db37_51d8_e999, 0x44bc_2cf5_ad77_0999, 0xe3bd_a12d_a0fb_c356]),
        (
            plain.with_seed(u64::MAX),
            [0x298f_4c84_b24f_5380, 0x2830_6e58_9cc0_2176, 0x8701_c317_a875_e2aa],
        ),
        (sha1, [0x0d4b_6b5e_eea3_39da, 0x6a81_0647_363e_99a9, 0xac28_ed06_2550_b99a]),
    ] {
        assert_eq!(hash_with_options(&rows, &options).unwrap().values(), &expected);
    }
    assert_refused(hash_with_options(&rows, &sha1.with_seed(1)), "sha1 takes no seed");
    for (algorithm, expected) in [
        (DigestAlgorithm::Md5, "838bfe1f87836d51bcea265807536bcc"),
        (DigestAlgorithm::Sha1, "9ab9502506ed28ac921dae98e35bfd7f0499eefc"),
        (
            DigestAlgorithm::Sha256,
            "458bcdd637e7211be582a62d6d8a4fb934dce28445c2ddde1cf8033dcac655f7",
        ),
    ] {
        assert_eq!(digest(&rows, algorithm).unwrap().value(2), expected);
    }
}

/// The values are those of datatrove 0.10: the first, the last, and all 112 joined by XOR.
fn stored_signatures_never_change(t: &Tester) {
    let page = StringArray::from(vec!["the quick brown fox jumps over the lazy dog"]);
    let (words, plain) = (split(&t.engine.bind(&page), " ").unwrap(), MinHashOptions::default);
    for (options, expected) in [
        (plain(), [0x012f_280a_6c3d_7d52, 0x000e_14d8_b0f4_8731, 0x1731_aafc_0f0d_2ae9]),
        (
            plain().with_algorithm(HashAlgorithm::Sha1),
            [0x0820_730d_c3e0_3408, 0x0b1c_3fb2_6d96_a124, 0x0df6_fd1f_0b80_daa8],
        ),
        (
            plain().with_seed(u32::MAX),
            [0x0331_fac1_455d_cfac, 0x0736_6d29_91ac_d427, 0x1e84_3909_66ae_f125],
        ),
    ] {
        let signature = minhash_with_options(&t.engine.bind(&words), &options).unwrap().value(0);
        let values = signature.as_primitive::<UInt64Type>().values();
        let joined = values.iter().fold(0, |all, value| all ^ value);
        assert_eq!([values[0], values[111], joined], expected, "{options:?}");
    }
}
