//! Reading a tokenizer's file, and not reading it again while it stays the same.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Tokenizer;
use crate::error::{Error, Result, excerpt, invalid};
use crate::pattern::cache::Recent;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// A file's full path, its size and when it was changed.
type Version = (PathBuf, u64, SystemTime);

static TOKENIZERS: Recent<(Version, Tokenizer)> = Recent::new(4);

pub(super) fn read(path: &Path) -> Result<Tokenizer> {
    version(path)?;
    let json = fs::read_to_string(path).map_err(|error| refusal(path, error))?;
    Tokenizer::load(&json).map_err(|flaw| refusal(path, flaw))
}

pub(super) fn recent_or_read(path: &Path) -> Result<Tokenizer> {
    let version = version(path)?;
    Ok(match TOKENIZERS.find(|(known, _)| *known == version) {
        Some((_, tokenizer)) => tokenizer,
        None => TOKENIZERS.add((version, read(path)?)).1,
    })
}

/// It refuses what could not be read to its end, such as a pipe.
fn version(path: &Path) -> Result<Version> {
    let facts = fs::metadata(path)
        .map_err(|error| refusal(path, format!("{error}; give the path of a tokenizer.json")))?;
    if !facts.is_file() {
        return Err(refusal(path, "it is no file; give the path of a tokenizer.json"));
    }
    if facts.len() > MAX_FILE_BYTES {
        return Err(refusal(path, format!("it has over {MAX_FILE_BYTES} bytes")));
    }
    let version =
        std::path::absolute(path).and_then(|full| Ok((full, facts.len(), facts.modified()?)));
    version.map_err(|error| refusal(path, error))
}

fn refusal(path: &Path, cause: impl Display) -> Error {
    invalid(format!(
        "the tokenizer {:?} cannot be used: {cause}",
        excerpt(&path.to_string_lossy(), 400)
    ))
}
