//! All that the kernels need of a tokenizer. What they cannot do as the CPU does, they leave to it.

use arrow_buffer::ToByteSlice;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::steps::steps_of;
use super::vocabulary::{NONE, Vocabulary};
use super::{Tokenizer, splits};
use crate::pattern::automaton::{Blob, Need};
use crate::pattern::plan::Search;
use crate::pattern::words::{MAX_WORDS, StringSet};
use crate::pattern::{Regex, TextList};

/// The `tokenizers` crate has a later Unicode than our regexes, in which U+0295 changed its category.
const NEWER_CHARACTER: &str = r"[\p{Unassigned}\x{295}]";

pub(crate) struct Tables {
    /// Finds the rows that the CPU must take for their characters.
    pub newer_character: Search,
    pub has_nfc: bool,
    pub added: Option<AddedTokens>,
    /// Each cuts the pieces of the one before.
    pub splits: Vec<Search>,
    pub vocabulary: Vocabulary,
}

pub(crate) struct AddedTokens {
    pub words: StringSet,
    /// Two numbers for each word, as for a range. The first is its id, or [`NONE`] if the CPU must take
    /// a row that has it.
    pub ids: Blob,
}

impl Tables {
    pub(super) fn new(tokenizer: &Tokenizer) -> Option<Self> {
        let file: Value = serde_json::from_str(tokenizer.as_json()).ok()?;
        if !file["piece_normalizer"].is_null() {
            return None;
        }
        let has_nfc = !steps_of(&file["normalizer"]).is_empty();
        let added = file["added_tokens"].as_array().filter(|tokens| !tokens.is_empty());
        let newer_character =
            Search { pattern: Regex::new(NEWER_CHARACTER).ok()?.pattern, need: Need::Any };
        newer_character.strategy()?;
        Some(Self {
            newer_character,
            has_nfc,
            added: match added {
                Some(tokens) => Some(AddedTokens::new(tokenizer, tokens, has_nfc)?),
                None => None,
            },
            splits: steps_of(&file["pre_tokenizer"])
                .into_iter()
                .map(splits::search_for)
                .collect::<Option<_>>()?,
            vocabulary: Vocabulary::new(&file["model"])?,
        })
    }
}

impl AddedTokens {
    /// The CPU looks first for the tokens that are not normalized, and then for the others in what is
    /// left. The kernels look for all at once, which is the same unless one of each kind can overlap.
    fn new(tokenizer: &Tokenizer, tokens: &[Value], has_nfc: bool) -> Option<Self> {
        let texts =
            tokens.iter().map(|token| token["content"].as_str().filter(|text| !text.is_empty()));
        let texts = texts.collect::<Option<Vec<_>>>()?;
        let is_normalized = |token: &Value| token["normalized"] != false;
        let (mut starts, mut holds) = ([[false; 256]; 2], [[false; 256]; 2]);
        for (token, text) in tokens.iter().zip(&texts) {
            let kind = usize::from(is_normalized(token));
            starts[kind][usize::from(text.as_bytes()[0])] = true;
            text.bytes().for_each(|byte| holds[kind][usize::from(byte)] = true);
            if has_nfc && !text.nfc().eq(text.chars()) {
                return None;
            }
        }
        let may_overlap = (0..256)
            .any(|byte| (starts[0][byte] && holds[1][byte]) || (starts[1][byte] && holds[0][byte]));

        let mut encoded = Vec::new();
        let id = |(token, text): (&Value, &&str)| {
            let looks_around = ["lstrip", "rstrip", "single_word", "control"]
                .iter()
                .any(|flag| token[flag] == true);
            let is_plain = !looks_around && (!may_overlap || !is_normalized(token));
            match (tokenizer.encode(text, &mut encoded), &encoded[..]) {
                (Ok(()), [only]) if is_plain => [u32::from(*only), 0],
                _ => [NONE, 0],
            }
        };
        let ids = Vec::from_iter(tokens.iter().zip(&texts).flat_map(id));
        let words = StringSet::of(TextList::new(texts, MAX_WORDS, "added tokens").ok()?);
        words.words.table();
        Some(Self { words, ids: Blob::new(ids.to_byte_slice().into()) })
    }
}
