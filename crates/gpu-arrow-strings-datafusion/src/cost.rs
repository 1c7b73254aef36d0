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
    /// Errs on the low side, since ASCII text and rare needles give the CPU its fast paths.
    /// `None` if the kernels would hand the rows back to the CPU.
    pub(crate) fn cpu_cost(&self) -> Option<usize> {
        if let "contains_any" | "regexp_first_match" = self.name {
            return Some(COST_THAT_PAYS);
        }
        if self.name.starts_with("regexp_") {
            return self.regex_cost();
        }
        Some(match self.name {
            "like" | "ilike" if is_affix(&self.pattern) => 0,
            "ilike" => 2,
            "like" | "contains" | "find" | "rfind" | "count" | "is_in" => 1,
            // Their text must also be copied back.
            "to_upper" | "to_lower" | "swap_case" | "replace" | "split" => 1,
            // The rest read one end of a row, or only copy it.
            _ => 0,
        })
    }

    fn regex_cost(&self) -> Option<usize> {
        Some(match (self.name, Regex::new(&self.pattern).ok()?.path()) {
            (_, RegexPath::Cpu) => return None,
            ("regexp_is_match", RegexPath::Contains) => 1,
            ("regexp_is_match", RegexPath::Dfa) if skips_most_text(&self.pattern) => 1,
            ("regexp_is_match", RegexPath::Dfa | RegexPath::Backtrack | RegexPath::Words) => {
                COST_THAT_PAYS
            }
            ("regexp_is_match" | "regexp_matches_start", _) => 0,
            _ => COST_THAT_PAYS,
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
