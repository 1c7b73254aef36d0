//! Byte-level BPE, step by step as a `tokenizer.json` of version 1.0 describes it, with PCRE2's splits.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

use aho_corasick::{AhoCorasick, MatchKind};
use arrow::array::ListArray;
use arrow::datatypes::UInt32Type;
use pcre2::bytes::{Regex, RegexBuilder};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::Entry;
use crate::made_up::tokenizers::{GPT2_SPLIT, Style, spelling};

pub(super) fn entries() -> Vec<Entry> {
    let files = || [Style::Gpt2, Style::Llama3, Style::Qwen2].map(Style::small_file);
    vec![
        Entry::new("tokenize", |c| {
            let tokenizer = Tokenizer::at(c.text("tokenizer"));
            let lists =
                c.rows()?.iter().map(|row| Some(tokenizer.encode(row?).into_iter().map(Some)));
            Ok(Arc::new(ListArray::from_iter_primitive::<UInt32Type, _, _>(lists)))
        })
        .trying("tokenizer", files()),
        Entry::new("token_count", |c| {
            let tokenizer = Tokenizer::at(c.text("tokenizer"));
            c.to_counts(|row| tokenizer.encode(row).len())
        })
        .trying("tokenizer", files()),
    ]
}

struct Tokenizer {
    /// Those that are looked for before normalizing, and after.
    added: [(AhoCorasick, Vec<Value>); 2],
    has_nfc: bool,
    splits: Vec<Regex>,
    ids: HashMap<String, u32>,
    ranks: HashMap<String, usize>,
    ignores_merges: bool,
}

impl Tokenizer {
    fn at(path: &str) -> Arc<Self> {
        static KNOWN: LazyLock<Mutex<HashMap<String, Arc<Tokenizer>>>> =
            LazyLock::new(Mutex::default);
        let read = || Self::new(&serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap());
        KNOWN.lock().unwrap().entry(path.into()).or_insert_with(|| read().into()).clone()
    }

    fn new(file: &Value) -> Self {
        let added = [false, true].map(|normalized| {
            let tokens = file["added_tokens"].as_array().into_iter().flatten();
            let tokens =
                Vec::from_iter(tokens.filter(|own| own["normalized"] == normalized).cloned());
            let texts = tokens.iter().map(|own| own["content"].as_str().unwrap());
            (
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(texts).unwrap(),
                tokens,
            )
        });
        let steps = &file["pre_tokenizer"];
        let steps =
            steps["pretokenizers"].as_array().map_or(std::slice::from_ref(steps), Vec::as_slice);
        let patterns = steps.iter().filter_map(|step| match step["type"].as_str().unwrap() {
            "ByteLevel" => (step["use_regex"] != false).then_some(GPT2_SPLIT),
            "Digits" => Some(if step["individual_digits"] == true { r"\p{N}" } else { r"\p{N}+" }),
            _ => step["pattern"]["Regex"].as_str(),
        });
        let merge = |merge: &Value| match merge.as_str() {
            Some(text) => text.to_owned(),
            None => [0, 1].map(|side| merge[side].as_str().unwrap()).join(" "),
        };
        // PCRE2 alone takes U+180E for white space. Without its JIT, it checks the rest of a row for each match.
        let compile = |pattern: &str| {
            let pattern =
                pattern.replace(r"\s", r"\p{White_Space}").replace(r"\S", r"\P{White_Space}");
            RegexBuilder::new().ucp(true).jit_if_available(true).build(&pattern).unwrap()
        };
        Self {
            added,
            has_nfc: file["normalizer"]["type"] == "NFC",
            splits: patterns.map(compile).collect(),
            ids: serde_json::from_value(file["model"]["vocab"].clone()).unwrap(),
            ranks: file["model"]["merges"].as_array().unwrap().iter().map(merge).zip(0..).collect(),
            ignores_merges: file["model"]["ignore_merges"] == true,
        }
    }

    fn encode(&self, row: &str) -> Vec<u32> {
        let mut ids = Vec::new();
        self.around_added(0, row, &mut ids, &|raw, ids| {
            let normal = if self.has_nfc { raw.nfc().collect() } else { raw.to_owned() };
            self.around_added(1, &normal, ids, &|text, ids| self.split(&self.splits, text, ids));
        });
        ids
    }

    /// Of a token's settings, it knows only `lstrip`.
    fn around_added(
        &self,
        kind: usize,
        text: &str,
        ids: &mut Vec<u32>,
        other: &dyn Fn(&str, &mut Vec<u32>),
    ) {
        let ((searcher, tokens), mut from) = (&self.added[kind], 0);
        for found in searcher.find_iter(text) {
            let (token, before) = (&tokens[found.pattern()], &text[from..found.start()]);
            other(if token["lstrip"] == true { before.trim_end() } else { before }, ids);
            ids.push(token["id"].as_u64().unwrap() as u32);
            from = found.end();
        }
        other(&text[from..], ids);
    }

    fn split(&self, splits: &[Regex], text: &str, ids: &mut Vec<u32>) {
        let [first, rest @ ..] = splits else { return self.merge(text, ids) };
        let edges = first
            .find_iter(text.as_bytes())
            .map(Result::unwrap)
            .flat_map(|own| [own.start(), own.end()]);
        let mut from = 0;
        for edge in edges.chain([text.len()]) {
            if edge > from {
                self.split(rest, &text[from..edge], ids);
            }
            from = edge;
        }
    }

    /// A byte that has no token is dropped. The earliest merge goes first, and of those the leftmost.
    fn merge(&self, piece: &str, ids: &mut Vec<u32>) {
        let spelt = spelling(piece.as_bytes());
        if let Some(id) = self.ids.get(&spelt).filter(|_| self.ignores_merges) {
            return ids.push(*id);
        }
        let mut tokens = Vec::from_iter(
            spelt.chars().map(String::from).filter(|own| self.ids.contains_key(own)),
        );
        let (mut live, mut queue) = (BTreeSet::from_iter(0..tokens.len()), BTreeSet::new());
        let merge_at = |tokens: &[String], live: &BTreeSet<usize>, at: usize| {
            let next = *live.range(at + 1..).next()?;
            Some((*self.ranks.get(&format!("{} {}", tokens[at], tokens[next]))?, at, next))
        };
        queue.extend((0..tokens.len()).filter_map(|at| merge_at(&tokens, &live, at)));
        while let Some(queued @ (_, at, next)) = queue.pop_first() {
            if merge_at(&tokens, &live, at) == Some(queued) {
                let gone = std::mem::take(&mut tokens[next]);
                tokens[at] += &gone;
                live.remove(&next);
                queue.extend(
                    live.range(..=at).rev().take(2).filter_map(|at| merge_at(&tokens, &live, *at)),
                );
            }
        }
        ids.extend(live.iter().map(|at| self.ids[&tokens[*at]]));
    }
}
