//! A tokenizer's splits as patterns for the kernels.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};
use serde_json::Value;

use crate::pattern::Regex;
use crate::pattern::automaton::Need;
use crate::pattern::plan::Search;
use crate::process::LazyLock;

/// The one look-around that such patterns have. It leaves the last space of a run to the next word.
const SPACES_BUT_THE_LAST: &str = r"\s+(?!\S)|";

/// A search for the places at which this step cuts. It needs only the ends of matches if they cover
/// every text. `None` if the kernels might read the pattern otherwise than the CPU's engine does.
pub(super) fn search_for(step: &Value) -> Option<Search> {
    let pattern = match step["type"].as_str()? {
        "Digits" if step["individual_digits"] == true => r"\p{N}",
        "Digits" => r"\p{N}+",
        _ => step["pattern"]["Regex"]["pattern"].as_str().filter(|own| has_one_reading(own))?,
    };
    let plain = regex_syntax::parse(&pattern.replace(SPACES_BUT_THE_LAST, "")).ok()?;
    if plain.properties().minimum_len()? == 0 {
        return None;
    }
    let mut passed_over = lone_characters(&plain);
    passed_over.negate();
    let need = if passed_over.ranges().is_empty() { Need::Ends } else { Need::Starts };
    let search = Search { pattern: Regex::new(pattern).ok()?.pattern, need };
    search.strategy().is_some().then_some(search)
}

/// Whether it has only the syntax on which Oniguruma, fancy-regex and this library agree.
fn has_one_reading(pattern: &str) -> bool {
    static SYNTAX: LazyLock<regex_automata::meta::Regex> = LazyLock::new(|| {
        let escape = r"\\(?:[pP]\{[A-Za-z_]+\}|[sSdrnt[:punct:]&&[^<>]])";
        let atom = format!(r"{escape}|\[(?:{escape}|[^\[\]\\])+\]|[^\\\[\]{{}}^$*+?(|]");
        let repeated = format!(r"(?:{atom})(?:[*+?]|\{{[0-9]+(?:,[0-9]*)?\}})?");
        let whole = format!(r"^(?:{repeated}|\((?:\?(?:i?:|!))?|\|)+$");
        regex_automata::meta::Regex::new(&whole).expect("it is valid")
    });
    SYNTAX.is_match(pattern)
}

/// Characters that are a match on their own, so that some match starts wherever one of them stands.
fn lone_characters(hir: &Hir) -> ClassUnicode {
    let union = |parts: &mut dyn Iterator<Item = &Hir>| {
        ClassUnicode::new(parts.flat_map(|part| lone_characters(part).ranges().to_vec()))
    };
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => class.clone(),
        HirKind::Literal(literal) => {
            let lone = str::from_utf8(&literal.0).ok().and_then(|text| text.parse().ok());
            ClassUnicode::new(lone.map(|c| ClassUnicodeRange::new(c, c)))
        }
        HirKind::Repetition(repeat) if repeat.min <= 1 => lone_characters(&repeat.sub),
        HirKind::Capture(group) => lone_characters(&group.sub),
        HirKind::Alternation(branches) => union(&mut branches.iter()),
        HirKind::Concat(parts) => {
            let mut needed = parts.iter().filter(|part| part.properties().minimum_len() != Some(0));
            match needed.clone().count() {
                0 => union(&mut parts.iter()),
                1 => union(&mut needed),
                _ => ClassUnicode::empty(),
            }
        }
        _ => ClassUnicode::empty(),
    }
}
