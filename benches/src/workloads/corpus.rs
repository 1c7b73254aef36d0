//! The real text that `fetch-corpus.py` writes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

/// Short rows in many scripts.
pub const PLACE_NAMES: &str = "place-names.txt";
/// Paragraphs in many languages.
pub const PROSE: &str = "prose.txt";
/// The `User-Agent` headers of browsers and robots.
pub const USER_AGENTS: &str = "user-agents.txt";
/// Regexes that are used in production on those headers.
pub const USER_AGENT_PATTERNS: &str = "user-agent-patterns.txt";
/// As many more from the same list, in which the two alternate.
pub const MORE_USER_AGENT_PATTERNS: &str = "more-user-agent-patterns.txt";
/// Regexes that find secrets. They were written for Go, so they expect ASCII classes.
pub const SECRET_PATTERNS: &str = "secret-patterns.txt";
const GROK_PATTERNS: &str = "grok-patterns.jsonl";

/// Logstash's regexes for lines of logs, each after its name.
pub fn grok_patterns(folder: &Path) -> Result<Vec<(String, String)>> {
    #[derive(Deserialize)]
    struct Grok {
        name: String,
        pattern: String,
    }
    let parse = |line: &String| serde_json::from_str(line).map(|it: Grok| (it.name, it.pattern));
    let patterns: Result<_, _> = read(folder, GROK_PATTERNS)?.iter().map(parse).collect();
    patterns.with_context(|| format!("{GROK_PATTERNS} needs a name and a pattern on each line"))
}

/// The lines of one of the files, of which some hold text.
pub fn read(folder: &Path, file: &str) -> Result<Vec<String>> {
    let path = folder.join(file);
    let text = fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}, which fetch-corpus.py writes", path.display()))?;
    ensure!(text.lines().any(|line| !line.is_empty()), "{} has no text", path.display());
    Ok(text.lines().map(str::to_owned).collect())
}
