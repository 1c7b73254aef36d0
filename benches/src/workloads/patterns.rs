//! The patterns that a job only names, since they are many or belong to other people.

use std::collections::BTreeSet;
use std::path::Path;

use aho_corasick::AhoCorasick;
use anyhow::{Context, Result, bail};
use fastrand::Rng;
use serde_json::Value;

use super::{corpus, text};
use crate::job::Fields;

/// Of the rare words, so many occur in the prose.
const PRESENT: usize = 40;

/// Spells out the job's `patterns_from`: a kind, and after a colon a name or a number.
pub(super) fn spell_out(job: &mut Fields, corpus: Option<&Path>) -> Result<()> {
    let Some(source) = job.get("patterns_from").and_then(Value::as_str) else { return Ok(()) };
    let (kind, which) = source.split_once(':').unwrap_or((source, ""));
    let folder = || corpus.context("no corpus folder is given");
    let (field, value) = match kind {
        "grok" => {
            let named =
                corpus::grok_patterns(folder()?)?.into_iter().find(|(name, _)| name == which);
            (
                "pattern",
                named.with_context(|| format!("no grok pattern is named {which}"))?.1.into(),
            )
        }
        "chinese" => ("pattern", text::chinese_keywords(which.parse()?).into()),
        "alternation" => {
            let words = rare_words(folder()?, which.parse()?)?;
            (
                "pattern",
                Vec::from_iter(words.iter().map(|word| regex::escape(word))).join("|").into(),
            )
        }
        "rare" => ("patterns", rare_words(folder()?, which.parse()?)?.into()),
        "frequent" => ("patterns", frequent_words(folder()?, which.parse()?)?.into()),
        "names" => {
            let names = corpus::read(folder()?, corpus::PLACE_NAMES)?;
            ("patterns", shuffled(names, which.parse()?).into())
        }
        "user-agents" => ("patterns", corpus::read(folder()?, corpus::USER_AGENT_PATTERNS)?.into()),
        "more-user-agents" => ("patterns", user_agent_rules(folder()?, which)?.into()),
        "secrets" => ("patterns", corpus::read(folder()?, corpus::SECRET_PATTERNS)?.into()),
        _ => bail!("no patterns are named {source}"),
    };
    job.insert(field.into(), value);
    Ok(())
}

/// The other half of the user-agent rules, or with a seed any half, in their order.
fn user_agent_rules(folder: &Path, seed: &str) -> Result<Vec<String>> {
    let more = corpus::read(folder, corpus::MORE_USER_AGENT_PATTERNS)?;
    if seed.is_empty() {
        return Ok(more);
    }
    let pairs = corpus::read(folder, corpus::USER_AGENT_PATTERNS)?.into_iter().zip(more);
    let mut all = Vec::from_iter(pairs.flat_map(<[String; 2]>::from).enumerate());
    Rng::with_seed(seed.parse()?).shuffle(&mut all);
    all.truncate(all.len() / 2);
    all.sort();
    Ok(all.into_iter().map(|(_, rule)| rule).collect())
}

/// Place names of 5 to 32 bytes in lower case. A few occur in the prose, up to three times each.
fn rare_words(folder: &Path, count: usize) -> Result<Vec<String>> {
    let names = corpus::read(folder, corpus::PLACE_NAMES)?;
    let names =
        names.iter().map(|name| name.to_lowercase()).filter(|name| (5..=32).contains(&name.len()));
    let names = shuffled(names, usize::MAX);
    let (prose, mut seen) = (corpus::read(folder, corpus::PROSE)?.join("\n"), vec![0; names.len()]);
    AhoCorasick::new(&names)?
        .find_overlapping_iter(&prose)
        .for_each(|hit| seen[hit.pattern()] += 1);
    let seen_times = |least, most| {
        names.iter().zip(&seen).filter(move |(_, times)| (least..=most).contains(*times))
    };
    let chosen = seen_times(1, 3).take(PRESENT).chain(seen_times(0, 0));
    Ok(chosen.take(count).map(|(name, _)| name.clone()).collect())
}

/// Words of the prose, of 4 to 32 bytes.
fn frequent_words(folder: &Path, count: usize) -> Result<Vec<String>> {
    let prose = corpus::read(folder, corpus::PROSE)?.join("\n");
    let words =
        prose.split(|c: char| !c.is_alphabetic()).filter(|word| (4..=32).contains(&word.len()));
    Ok(shuffled(words.map(String::from), count))
}

fn shuffled(words: impl IntoIterator<Item = String>, count: usize) -> Vec<String> {
    let mut words = Vec::from_iter(BTreeSet::from_iter(words));
    Rng::with_seed(0).shuffle(&mut words);
    words.truncate(count);
    words
}
