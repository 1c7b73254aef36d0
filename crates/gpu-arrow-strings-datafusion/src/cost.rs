//! What a call costs on a CPU.

use gpu_arrow_strings::{Regex, RegexPath};
use regex_syntax::hir::Look;
use regex_syntax::hir::literal::Extractor;

use crate::chain::Step;
use crate::kernel::Kernel;

/// The cost of a column's calls from which its upload is repaid. The unit is one vectorised scan
/// of the text: sixteen cores do two or three of those in the time of an upload.
pub(crate) const COST_THAT_PAYS: usize = 4;
/// A match that must begin with this many known bytes is found by a vectorised search.
const SEARCHABLE_PREFIX: usize = 3;

impl Step {
    /// Errs on the low side, since ASCII text and rare needles give the CPU its fast paths.
    pub(crate) fn cpu_cost(&self) -> usize {
        use Kernel::*;
        match &self.kernel {
            // DataFusion visits each distinct value once, and an upload unpacks every row.
            _ if self.on_dictionary => 0,
            CharLength | StartsWith(_) | EndsWith(_) | MatchesStart(_) => 0,
            Like(pattern) | LikeAnyCase(pattern) if is_affix(pattern) => 0,
            IsMatch(regex) if regex.path() == RegexPath::Contains => 1,
            IsMatch(regex) if regex.path() != RegexPath::Dfa => 0,
            IsMatch(regex) if skips_most_text(regex) => 1,
            Like(_) | Contains(_) | Find(_) | FindLast(_) | Count(_) => 1,
            LikeAnyCase(_) => 2,
            // Their text must also be copied back.
            Upper | Lower | SwapCase | Replace(..) | Split(_) => 1,
            IsMatch(_) | CountMatches(_) | ReplaceMatches(..) | Extract(..) | Captures(_)
            | SplitAtMatches(_) => COST_THAT_PAYS,
        }
    }
}

/// Whether a `LIKE` pattern reads only one end of a row.
fn is_affix(pattern: &str) -> bool {
    !pattern.trim_end_matches('%').contains('%') || !pattern.trim_start_matches('%').contains('%')
}

fn skips_most_text(regex: &Regex) -> bool {
    regex_syntax::parse(regex.as_str()).is_ok_and(|hir| {
        let mut prefixes = Extractor::new().extract(&hir);
        prefixes.optimize_for_prefix_by_preference();
        let anchored = hir.properties().look_set_prefix().contains(Look::Start)
            || hir.properties().look_set_suffix().contains(Look::End);
        anchored || prefixes.min_literal_len() >= Some(SEARCHABLE_PREFIX)
    })
}
