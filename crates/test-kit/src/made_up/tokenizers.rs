//! Small tokenizers with the steps of well-known ones, whose merges are drawn from some text.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;
use std::{env, fs, process, thread};

use fastrand::Rng;
use serde_json::{Value, json};

/// The pattern of a `ByteLevel` step.
pub const GPT2_SPLIT: &str =
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
const LLAMA3_SPLIT: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

/// Whose steps a tokenizer has.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Style {
    Gpt2,
    SmolLm2,
    Qwen2,
    Llama3,
}

impl Style {
    /// Each of them.
    pub const ALL: [Self; 4] = [Self::Gpt2, Self::SmolLm2, Self::Qwen2, Self::Llama3];

    /// The path of a tokenizer for text of `a`, `b`, `é` and spaces, which is the same in every run.
    pub fn small_file(self) -> String {
        let words = [" ab", "aab", " a", "abba", "éa", "ßb", " 語", "  ", "😀", " the", "status"];
        saved(&self.trained(&mut Rng::with_seed(1), &words, 60))
    }

    /// A `tokenizer.json` with up to so many merges, each of two tokens that meet in one of `words`. Its
    /// ids are in no order.
    pub fn trained(self, rng: &mut Rng, words: &[impl AsRef<str>], merges: usize) -> Value {
        let mut tokens = Vec::from_iter((0..=255).map(|byte| spelling(&[byte])));
        let spelt =
            |word: &str| Vec::from_iter(spelling(word.as_bytes()).chars().map(String::from));
        let (mut words, mut list) =
            (Vec::from_iter(words.iter().map(|word| spelt(word.as_ref()))), Vec::new());
        for _ in 0..merges {
            let Some(word) = rng.choice(&mut words).filter(|word| word.len() > 1) else { continue };
            let at = rng.usize(1..word.len());
            let pair = [word[at - 1].clone(), word.remove(at)];
            word[at - 1] = pair.concat();
            tokens.push(pair.concat());
            list.push(pair);
        }
        let mut seen = std::collections::HashSet::new();
        list.retain(|pair| seen.insert(pair.clone()));
        tokens.sort();
        tokens.dedup();
        rng.shuffle(&mut tokens);
        let vocabulary: HashMap<_, usize> = tokens.into_iter().zip(0..).collect();

        let byte_level = |use_regex| json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": use_regex});
        let after = |step: Value, use_regex| json!({"type": "Sequence", "pretokenizers": [step, byte_level(use_regex)]});
        let pre_tokenizer = match self {
            Self::Gpt2 => byte_level(true),
            Self::SmolLm2 => after(json!({"type": "Digits", "individual_digits": true}), true),
            Self::Qwen2 => after(split_by(&LLAMA3_SPLIT.replace("{1,3}", "")), false),
            Self::Llama3 => after(split_by(LLAMA3_SPLIT), false),
        };
        let mut file = json!({
            "version": "1.0",
            "added_tokens": [],
            "normalizer": (self == Self::Qwen2).then(|| json!({"type": "NFC"})),
            "pre_tokenizer": pre_tokenizer,
            "model": {"type": "BPE", "ignore_merges": self == Self::Llama3, "vocab": vocabulary, "merges": list},
        });
        for text in ["<|endoftext|>", "<|end", "<K>"] {
            add_token(&mut file, text)["normalized"] = (self == Self::Gpt2).into();
        }
        file
    }
}

/// A `Split` step.
pub fn split_by(pattern: &str) -> Value {
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

/// Adds a token with the next id, and gives its entry.
pub fn add_token<'a>(file: &'a mut Value, text: &str) -> &'a mut Value {
    let known = file["model"]["vocab"].as_object().expect("it has a vocabulary").len();
    let added = file["added_tokens"].as_array_mut().expect("it has a list of them");
    let id = known + added.len();
    added.push_mut(json!({
        "id": id, "content": text, "special": true, "normalized": false,
        "single_word": false, "lstrip": false, "rstrip": false,
    }))
}

/// The path of a temporary file with this JSON. Its name goes by its content, so runs share it.
pub fn saved(file: &Value) -> String {
    let (json, mut hasher) = (file.to_string(), DefaultHasher::new());
    json.hash(&mut hasher);
    let user = env::var("USER").unwrap_or_default();
    let folder = env::temp_dir().join(format!("gpu-arrow-strings-tokenizers-{user}"));
    let path = folder.join(format!("{:016x}.json", hasher.finish()));
    if !path.exists() {
        let draft = folder.join(format!("{}-{:?}", process::id(), thread::current().id()));
        let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&draft, json));
        written
            .and_then(|()| fs::rename(draft, &path))
            .expect("the temporary folder can be written");
    }
    path.display().to_string()
}

/// Bytes as a vocabulary writes them.
pub fn spelling(bytes: &[u8]) -> String {
    static LETTERS: LazyLock<Vec<char>> = LazyLock::new(|| {
        let mut spare = '\u{100}'..;
        let letter = |own: char| match own {
            '!'..='~' | '¡'..='¬' | '®'..='ÿ' => own,
            _ => spare.next().expect("there are enough"),
        };
        ('\0'..='ÿ').map(letter).collect()
    });
    bytes.iter().map(|byte| LETTERS[usize::from(*byte)]).collect()
}
