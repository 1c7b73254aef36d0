//! Tokens, by small tokenizers that have the steps of well-known ones.

use std::{env, fs, process};

use arrow::array::{Array, StringArray};
use fastrand::Rng;
use gpu_arrow_strings::CpuReason;
use gpu_arrow_strings::tokens::*;
use serde_json::{Value, json};
use test_kit::made_up::tokenizers::{Style, add_token, saved, spelling, split_by};
use test_kit::{Call, Options, rows_of};

use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{Alphabet, pick};
use crate::harness::{Tester, assert_refused};

on_both_back_ends!(
    every_style_on_many_scripts,
    other_splits,
    long_rows,
    a_token_that_no_merge_makes,
    a_large_vocabulary,
    rows_that_the_kernels_leave,
    tokenizers_that_the_kernels_leave,
    the_same_tokenizer_saved_otherwise,
);

const LETTERS: &[Alphabet] = &[
    &["a", "b"],
    &["a", "e", "s", "t", "T", "é"],
    &["ж", "а", "я", "Ж"],
    &["語", "日", "の", "한"],
    &["-", "=", "😀"],
    &["1", "0", "٣", "½"],
    &[" ", " ", "\n"],
];
const BETWEEN: Alphabet = &[
    " ", " ", " ", "", "  ", "\n", "\r\n", "\t", "\u{A0}", "\u{180E}", "'s", "'LL ", "'ſ", ", ",
    "\0", "1234",
];
const ADDED: Alphabet = &["<|endoftext|>", "<|end", "<|en", "<K>", " <K> "];
const MARKS: Alphabet = &["e\u{301}", "\u{212B}", "\u{1112}\u{1161}", "\u{301}"];

/// Of every class of size.
fn words(rng: &mut Rng) -> Vec<String> {
    let word = |number: usize| {
        let (letters, count) =
            (LETTERS[number % LETTERS.len()], [2, 3, 4, 5, 8, 12, 16, 30, 70][number % 9]);
        let count = if number == 0 { 1_000 } else { count };
        pick(rng, &["", " "]).to_owned()
            + &String::from_iter((0..count).map(|_| pick(rng, letters)))
    };
    (0..63).map(word).collect()
}

/// A row has added tokens or what NFC changes, since the CPU takes one that has both.
fn rows(rng: &mut Rng, words: &[String], count: usize) -> Vec<Option<String>> {
    let row = |number: usize| {
        let mut row = String::new();
        for _ in 0..pick(rng, &[0, 1, 3, 10, 40]) {
            let word = &words[rng.usize(1..words.len())];
            row += &word[..word.ceil_char_boundary(if rng.bool() {
                word.len()
            } else {
                rng.usize(..word.len())
            })];
            let between = if rng.u8(..8) > 0 { BETWEEN } else { [ADDED, MARKS][number % 2] };
            row += pick(rng, between);
        }
        (rng.u8(..20) > 0).then_some(row)
    };
    let long = [
        words[0].clone(),
        words[0].replace("aab", "ba"),
        "a".repeat(1_024),
        String::new(),
        MARKS.concat(),
        ADDED.concat(),
    ];
    (0..count).map(row).chain(rows_of(long)).collect()
}

fn calls(file: &Value) -> [Call; 2] {
    ["tokenize", "token_count"].map(|name| Call::of(name).with("tokenizer", saved(file)))
}

pub fn check_style(t: &Tester, rng: &mut Rng, style: Style, count: usize) {
    let words = words(rng);
    let merges = pick(rng, &[300, 3_000]);
    let (file, rows) = (style.trained(rng, &words, merges), rows(rng, &words, count));
    t.check(rng, &rows, &calls(&file));
}

fn every_style_on_many_scripts(t: &Tester) {
    t.repeat(2, |rng| Style::ALL.into_iter().for_each(|style| check_style(t, rng, style, 40)));
}

/// No thread can guess where a long number is cut into threes, so a warp takes that row.
fn long_rows(t: &Tester) {
    let rng = &mut rng(0);
    let words = words(rng);
    let file = Style::Llama3.trained(rng, &words, 300);
    let number = String::from_iter((0..6_000).map(|_| pick(rng, LETTERS[5])));
    let long = [words[1..].join(" ").repeat(3), format!("a {number} b"), "é 1".into(), number];
    t.check(rng, &rows_of(long), &calls(&file));
}

fn other_splits(t: &Tester) {
    let cased = r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'ll)?|\p{N}{1,3}|\s+(?!\S)|\s+";
    let digits = json!({"type": "Digits", "individual_digits": false});
    let rng = &mut rng(0);
    for steps in
        [vec![split_by(cased)], vec![digits, split_by("[一-龥]+"), split_by(r" ?[^(\s|\-)]+")]]
    {
        let words = words(rng);
        let mut file = Style::Qwen2.trained(rng, &words, 1_000);
        file["pre_tokenizer"]["pretokenizers"].as_array_mut().unwrap().splice(..1, steps);
        let rows = rows(rng, &words, 40);
        t.check(rng, &rows, &calls(&file));
    }
}

/// It stands for a whole piece if merges are ignored, and never for a part of one.
fn a_token_that_no_merge_makes(t: &Tester) {
    let long = "ab".repeat(20);
    for style in [Style::Llama3, Style::Gpt2] {
        let mut file = style.trained(&mut rng(0), &["abab"], 3);
        file["added_tokens"] = json!([]);
        for (id, token) in (1_000..).zip(["bba", &long]) {
            file["model"]["vocab"][token] = id.into();
        }
        let near = format!("{}bb{}", &long[..20], &long[22..]);
        t.check_in(
            Layout::PLAIN,
            &rows_of(["bba", "bbaz", "zbba", &long, &near, &long[2..]]),
            &calls(&file),
        );
    }
}

fn a_large_vocabulary(t: &Tester) {
    let (rng, letters) =
        (&mut rng(0), Vec::from_iter(('a'..='z').chain('A'..='Z').map(String::from)));
    let mut file = Style::Qwen2.trained(rng, &["a"], 0);
    let (mut merges, mut two) = (Vec::new(), Vec::new());
    for (first, second) in
        letters.iter().flat_map(|first| letters.iter().map(move |second| (first, second)))
    {
        two.push(format!("{first}{second}"));
        merges.push([first.clone(), second.clone()]);
    }
    merges.extend(two.iter().flat_map(|first| {
        letters.iter().chain(&two[..4]).map(|last| [first.clone(), last.clone()])
    }));
    rng.shuffle(&mut merges[two.len()..]);
    merges
        .iter()
        .zip(1_000..)
        .for_each(|(pair, id)| file["model"]["vocab"][pair.concat()] = id.into());
    assert!(merges.len() > 150_000);
    (file["model"]["merges"], file["added_tokens"]) =
        (merges.into_iter().map(Vec::from).collect(), json!([]));
    let rows = (0..300).map(|size| String::from_iter((0..size % 90).map(|_| rng.alphabetic())));
    t.check_in(Layout::PLAIN, &rows_of(rows), &calls(&file)[..1]);
}

/// Checks the ids, and gives the rows that a GPU left to the CPU.
fn rows_left(t: &Tester, file: &Value, rows: &[&str]) -> Option<usize> {
    let rows = Layout::PLAIN.build(&rows_of(rows));
    let case =
        Case::on_columns("tokenize", Options::default().with("tokenizer", saved(file)), &[&rows]);
    Some(t.measure(|| Ok(case.check_on_host(t))).1.cpu_rows).filter(|_| t.on_gpu())
}

fn rows_that_the_kernels_leave(t: &Tester) {
    t.allow_cpu_share(1.0);
    let mut file = Style::Qwen2.trained(&mut rng(0), &["aaaaaaaa", " ab", "the"], 40);
    add_token(&mut file, "<mask>")["lstrip"] = true.into();
    // It overlaps `<K>`, which is looked for first.
    add_token(&mut file, "a<")["normalized"] = true.into();
    let vocabulary = file["model"]["vocab"].as_object_mut().unwrap();
    let id = vocabulary.remove(&spelling(b"\x04")).unwrap();
    vocabulary.insert("unused".into(), id);
    let (long, longer) = ("a".repeat(1_025), "a".repeat(100_000));
    for hard in
        [&long, &longer, "a  <mask>", "th\x04e", "a<K>", "<K>\u{338}", "<\u{212A}>", "a\u{E0FFF}"]
    {
        let left = rows_left(t, &file, &["ab <K>", "", hard, "", "e\u{301} the"]);
        assert!(left.is_none_or(|left| left == 1), "{left:?} rows beside {hard:.20?}");
    }
    // It would take hours to merge this in quadratic time.
    let tokenizer = Tokenizer::from_json(&file.to_string()).unwrap();
    let rows = StringArray::from(vec!["a".repeat(1 << 20), "a".repeat(1 << 10)]);
    let counts = token_count(&t.engine.bind(&rows), &tokenizer).unwrap();
    assert_eq!(counts.value(0), counts.value(1) << 10);
}

fn tokenizers_that_the_kernels_leave(t: &Tester) {
    t.allow_cpu_share(1.0);
    let mut file = Style::Llama3.trained(&mut rng(0), &["aaaa", " ab"], 20);
    for pattern in [r"\w+", "^a", "a++", "(?<=a)b"] {
        file["pre_tokenizer"]["pretokenizers"][0] = split_by(pattern);
        assert!(rows_left(t, &file, &["aaaa ab", "ab"]).is_none_or(|left| left == 2), "{pattern}");
    }
    assert!(!t.on_gpu() || t.engine.stats().to_string().contains(&CpuReason::NoKernel.to_string()));

    let mut file = Style::Gpt2.trained(&mut rng(0), &[" ab"], 20);
    let ids = |file: &Value, row| {
        let tokenizer = Tokenizer::from_json(&file.to_string()).unwrap();
        tokenize(&t.engine.bind(&StringArray::from(vec![row])), &tokenizer).unwrap()
    };
    let spaced = ids(&file, " ab");
    file["pre_tokenizer"]["add_prefix_space"] = true.into();
    assert_eq!(ids(&file, "ab"), spaced);
}

fn the_same_tokenizer_saved_otherwise(t: &Tester) {
    let (file, rows) = (
        Style::Qwen2.trained(&mut rng(0), &["aab", " ab"], 9),
        StringArray::from(vec!["aab ab<K> e", "e\u{301}"]),
    );
    let ids =
        |json: &str| tokenize(&t.engine.bind(&rows), &Tokenizer::from_json(json).unwrap()).unwrap();
    let expected = ids(&file.to_string());
    assert!(expected.value(0).len() > 3);

    let mut padded = file.clone();
    padded["truncation"] =
        json!({"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0});
    padded["padding"] = json!({"strategy": {"Fixed": 50}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "a"});
    padded["post_processor"] =
        json!({"type": "RobertaProcessing", "sep": ["a", 1], "cls": ["b", 2]});
    let upgraded = Tokenizer::from_file(saved(&file)).unwrap().as_json().to_owned();
    for json in [padded.to_string(), upgraded, format!("\u{FEFF}{file:#}").replace('\n', "\r\n")] {
        assert_eq!(ids(&json), expected);
    }

    // A call by name reads its file again once that has changed.
    let path =
        env::temp_dir().join(format!("tokenizer-{}-{}.json", process::id(), t.engine.backend()));
    let call = Call::of("token_count").with("tokenizer", path.display().to_string());
    fs::write(&path, file.to_string()).unwrap();
    call.run([&t.engine.bind(&rows)]).unwrap();
    fs::write(&path, "{").unwrap();
    assert_refused(call.run([&t.engine.bind(&rows)]), "it is not JSON");
    fs::remove_file(path).unwrap();
}

#[test]
fn other_models_and_steps_are_refused_by_name() {
    let file = Style::Llama3.trained(&mut rng(0), &["aab"], 2);
    for (place, value, cause) in [
        ("/model/type", json!("WordPiece"), "the model WordPiece is not supported"),
        ("/model/type", json!("Unigram"), "the model Unigram"),
        (
            "/normalizer",
            json!({"type": "Sequence", "normalizers": [{"type": "NFC"}, {"type": "Lowercase"}]}),
            "the normalizer Lowercase",
        ),
        (
            "/pre_tokenizer",
            json!({"type": "Metaspace", "replacement": "▁"}),
            "the pre_tokenizer Metaspace",
        ),
        ("/pre_tokenizer", json!(null), "no ByteLevel step"),
        ("/pre_tokenizer/pretokenizers/0/behavior", json!("Removed"), "the behavior \"Removed\""),
        ("/pre_tokenizer/pretokenizers/0/invert", json!(true), "invert"),
        ("/pre_tokenizer/pretokenizers/0/pattern/Regex", json!("("), "parenthesis"),
        ("/model/vocab/a", json!(4_000_000_000_u32), "the id 4000000000"),
        ("/model/merges/0/0", json!("no such token"), "no such token"),
        ("/model", json!([]), "has no \"model\""),
        ("", json!([1]), "has no \"model\""),
    ] {
        let mut file = file.clone();
        *file.pointer_mut(place).unwrap() = value;
        assert_refused(Tokenizer::from_json(&file.to_string()), cause);
    }
    let mut dropping = file.clone();
    dropping["model"]["dropout"] = 0.1.into();
    assert_refused(Tokenizer::from_file(saved(&dropping)), "a model with dropout");
    assert_refused(
        Tokenizer::from_file("no/such/tokenizer.json"),
        "\"no/such/tokenizer.json\" cannot be used",
    );
    assert_refused(Tokenizer::from_file(env::temp_dir()), "it is no file");
}

/// Every part of a file in turn gets values of other kinds. What is still accepted must run.
#[test]
fn no_damage_to_a_file_causes_a_panic_or_makes_the_back_ends_differ() {
    fn places(value: &Value, place: String, all: &mut Vec<String>) {
        match value {
            Value::Array(items) => (0..items.len().min(2))
                .for_each(|at| places(&items[at], format!("{place}/{at}"), all)),
            Value::Object(members) => {
                (members.iter().filter(|(key, _)| members.len() < 20 || key.contains('a')))
                    .for_each(|(key, own)| places(own, format!("{place}/{key}"), all))
            }
            _ => {}
        }
        all.push(place);
    }
    let (file, mut all) = (Style::Qwen2.trained(&mut rng(0), &["aab"], 9), Vec::new());
    places(&file, String::new(), &mut all);
    let engines = [gpu_arrow_strings::Backend::Cpu, gpu_arrow_strings::Backend::Gpu];
    let engines = engines.map(|own| crate::harness::builder(own).build().unwrap());
    let (rows, mut accepted) = (StringArray::from(vec!["aab <K>a<|end 12 e", "", "ab"]), 0);
    for place in all {
        for value in
            [json!(null), json!(""), json!("a"), json!(7), json!(true), json!([]), json!({})]
        {
            let mut file = file.clone();
            *file.pointer_mut(&place).unwrap() = value.clone();
            let Ok(tokenizer) = Tokenizer::from_json(&file.to_string()) else { continue };
            let [on_cpu, on_gpu] =
                engines.each_ref().map(|own| tokenize(&own.bind(&rows), &tokenizer).ok());
            assert_eq!(on_cpu, on_gpu, "{value} at {place}");
            accepted += 1;
        }
    }
    assert!(accepted > 10 && engines[1].stats().gpu_rows > 0);
}
