//! A tokenizer of Hugging Face's format. Their `tokenizers` crate runs it on the CPU.

mod files;
#[cfg(feature = "cuda")]
mod splits;
mod steps;
#[cfg(feature = "cuda")]
pub(crate) mod tables;
#[cfg(feature = "cuda")]
pub(crate) mod vocabulary;

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use arrow_schema::ArrowError;
use foldhash::fast::FixedState;
use tokenizers::{EncodeOptions, Token};

use crate::error::{Error, ErrorKind, Result, excerpt, invalid};

/// A byte-level BPE tokenizer, read once for [`tokenize`](crate::tokens::tokenize).
///
/// It takes the `tokenizer.json` of GPT-2, SmolLM2, Qwen2, Llama 3 and others that have only their
/// steps: NFC, splits by a regex or at digits, and added tokens. The file's truncation, padding and
/// post-processor are not applied. Cloning is cheap, and one value serves any number of threads.
#[derive(Clone)]
pub struct Tokenizer(Arc<Loaded>);

struct Loaded {
    digest: u64,
    /// In the current format, with only what is applied.
    json: String,
    encoder: tokenizers::Tokenizer,
    #[cfg(feature = "cuda")]
    tables: crate::process::OnceLock<Option<tables::Tables>>,
}

impl Tokenizer {
    /// Reads a `tokenizer.json` of up to 256 MiB.
    ///
    /// # Errors
    /// If the file cannot be read, and as [`from_json`](Self::from_json).
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, ArrowError> {
        Ok(files::read(path.as_ref())?)
    }

    /// Reads the text of a `tokenizer.json`.
    ///
    /// # Errors
    /// If it is malformed, or has another model or step. The message names that.
    pub fn from_json(json: &str) -> Result<Self, ArrowError> {
        Ok(Self::load(json)
            .map_err(|flaw| invalid(format!("the tokenizer cannot be used: {flaw}")))?)
    }

    /// A `tokenizer.json` that gives the same ids.
    pub fn as_json(&self) -> &str {
        &self.0.json
    }

    fn load(json: &str) -> Result<Self, String> {
        let briefly = |flaw: String| excerpt(&flaw, 400);
        let json = steps::applied(json).map_err(briefly)?.to_string();
        Ok(Self(Arc::new(Loaded {
            digest: FixedState::default().hash_one(&json),
            encoder: tokenizers::from_json(&json).map_err(|error| briefly(error.to_string()))?,
            json,
            #[cfg(feature = "cuda")]
            tables: Default::default(),
        })))
    }

    /// For the calls that bring a path each time.
    pub(crate) fn at(path: &str) -> Result<Self> {
        files::recent_or_read(Path::new(path))
    }

    /// Puts the tokens of `text` in the place of those in `tokens`.
    pub(crate) fn encode(&self, text: &str, tokens: &mut Vec<Token>) -> Result<()> {
        tokens.clear();
        self.0.encoder.encode_into(text, &EncodeOptions::no_specials(), tokens).map_err(|error| {
            let cause = excerpt(&error.to_string(), 400);
            Error::of_a_row(ErrorKind::Value, format!("the tokenizer failed: {cause}"))
        })
    }

    /// `None` if the kernels do not take this tokenizer.
    #[cfg(feature = "cuda")]
    pub(crate) fn tables(&self) -> Option<&tables::Tables> {
        self.0.tables.get_or_init(|| tables::Tables::new(self)).as_ref()
    }

    #[cfg(feature = "cuda")]
    pub(crate) fn has_tables(&self) -> bool {
        self.0.tables.get().is_some()
    }
}

impl PartialEq for Tokenizer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.digest == other.0.digest && self.0.json == other.0.json)
    }
}

impl Eq for Tokenizer {}

impl Hash for Tokenizer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.digest.hash(state);
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<a tokenizer of {} tokens>", self.0.encoder.get_vocab_size(true))
    }
}
