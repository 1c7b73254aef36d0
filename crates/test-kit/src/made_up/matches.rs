//! Text made up from a regex.

use anyhow::Result;
use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

/// Repeats go at most this far past their least count.
const EXTRA_REPEATS: u32 = 12;

/// Makes text that a pattern is likely to match. It ignores assertions.
pub struct Sampler(Hir);

impl Sampler {
    /// Parses the pattern.
    pub fn new(pattern: &str) -> Result<Self> {
        Ok(Self(regex_syntax::parse(pattern)?))
    }

    /// Three rows: an ordinary one, a sample alone or within that row, and a sample that is spoilt
    /// in one place.
    pub fn rows(&self, rng: &mut Rng, ordinary: &str) -> [String; 3] {
        let sample = self.sample(rng);
        let (head, tail) = sample.split_at(sample.floor_char_boundary(rng.usize(..=sample.len())));
        let flaw = super::pick(rng, &["", " ", "\"", "é"]);
        let spoilt = format!("{head}{flaw}{}", String::from_iter(tail.chars().skip(1)));
        let within = if rng.bool() { format!("{ordinary} {sample} {ordinary}") } else { sample };
        [ordinary.to_owned(), within, spoilt]
    }

    /// One more sample, in printable ASCII where the pattern allows.
    pub fn sample(&self, rng: &mut Rng) -> String {
        let mut text = String::new();
        append(&self.0, rng, &mut text);
        text
    }
}

fn append(hir: &Hir, rng: &mut Rng, text: &mut String) {
    match hir.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(class) => {
            let class = match class {
                Class::Unicode(class) => Some(class.clone()),
                Class::Bytes(class) => class.to_unicode_class(),
            };
            let ranges = class.iter().flat_map(|class| class.iter());
            let members = ranges.flat_map(|range| range.start()..=range.end());
            let members = Vec::from_iter(members.take(128));
            let printable = Vec::from_iter(members.iter().filter(|c| (' '..='~').contains(*c)));
            text.extend(rng.choice(printable).or(members.first()));
        }
        HirKind::Repetition(repeat) => {
            let most = repeat.max.unwrap_or(u32::MAX).min(repeat.min + EXTRA_REPEATS);
            (0..rng.u32(repeat.min..=most)).for_each(|_| append(&repeat.sub, rng, text));
        }
        HirKind::Alternation(all) => append(&all[rng.usize(..all.len())], rng, text),
        other => other.subs().iter().for_each(|sub| append(sub, rng, text)),
    }
}
