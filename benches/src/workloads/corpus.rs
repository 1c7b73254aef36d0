//! The real text that `fetch-corpus.py` writes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Short rows in many scripts.
pub const PLACE_NAMES: &str = "place-names.txt";
/// Paragraphs in many languages.
pub const PROSE: &str = "prose.txt";
/// The `User-Agent` headers of browsers and robots.
pub const USER_AGENTS: &str = "user-agents.txt";
/// Regexes that are used in production on those headers.
pub const USER_AGENT_PATTERNS: &str = "user-agent-patterns.txt";

/// The lines of one of the files, of which some hold text.
pub fn read(folder: &Path, file: &str) -> Result<Vec<String>> {
    let path = folder.join(file);
    let text = fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}, which fetch-corpus.py writes", path.display()))?;
    ensure!(text.lines().any(|line| !line.is_empty()), "{} has no text", path.display());
    Ok(text.lines().map(str::to_owned).collect())
}
