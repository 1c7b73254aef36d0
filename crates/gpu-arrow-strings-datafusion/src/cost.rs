//! What a call costs on a CPU.

use gpu_arrow_strings::{Regex, RegexPath};
use regex_syntax::hir::Look;
use regex_syntax::hir::literal::Extractor;

use crate::call::Call;
use crate::outline::outline;

/// The cost of a column's calls from which its upload is repaid. The unit is one vectorised scan
/// of the text: sixteen cores do two or three of those in the time of an upload.
pub(crate) const COST_THAT_PAYS: usize = 4;
/// A match that must begin with this many known bytes is found by a vectorised search.
const SEARCHABLE_PREFIX: usize = 3;

impl Call {
    /// The catalogue's cost, or less for a pattern that gives the CPU a fast path. `None` if the
    /// kernels would hand the rows back to the CPU.
    pub(crate) fn cpu_cost(&self) -> Option<usize> {
        let (name, listed) = (self.function.name(), self.function.cost());
        let [regex] = &self.regexes()[..] else {
            let reads_one_end = matches!(name, "like" | "ilike") && is_affix(self.pattern());
            return Some(if reads_one_end { 0 } else { listed });
        };
        Some(match (name, Regex::new(regex).ok()?.path()) {
            (_, RegexPath::Cpu) => return None,
            ("regexp_is_match", RegexPath::Contains) => 1,
            ("regexp_is_match", RegexPath::Dfa) if skips_most_text(regex) => 1,
            (
                "regexp_is_match",
                RegexPath::StartsWith | RegexPath::EndsWith | RegexPath::Equals,
            ) => 0,
            _ => listed,
        })
    }
}

/// Whether a `LIKE` pattern reads only one end of a row.
fn is_affix(pattern: &str) -> bool {
    !pattern.trim_end_matches('%').contains('%') || !pattern.trim_start_matches('%').contains('%')
}

fn skips_most_text(pattern: &str) -> bool {
    outline(pattern).is_some_and(|hir| {
        let mut prefixes = Extractor::new().extract(&hir);
        prefixes.optimize_for_prefix_by_preference();
        let anchored = hir.properties().look_set_prefix().contains(Look::Start)
            || hir.properties().look_set_suffix().contains(Look::End);
        anchored || prefixes.min_literal_len() >= Some(SEARCHABLE_PREFIX)
    })
}
