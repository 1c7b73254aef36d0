//! From pattern text to plans and tables. Nothing here knows of a device.

#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only kernels read the tables"))]
pub(crate) mod automaton;
mod backtrack;
pub(crate) mod cache;
mod classes;
mod compiled;
mod dialect;
mod extended;
mod final_newline;
mod group_names;
mod like;
mod limits;
mod literal;
mod loosen;
mod misread;
mod nfa;
mod options;
mod parse;
mod pike;
mod plain;
pub(crate) mod plan;
mod regex;
mod resolve;
mod rewrite;
pub(crate) mod rules;
mod runs;
mod search_memory;
mod searcher;
mod shape;
mod syntax;
mod syntax_error;
mod template;
mod texts;
#[cfg(feature = "tokens")]
pub(crate) mod tokenizer;
pub(crate) mod words;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use regex_syntax::hir::{Hir, Look};

use crate::error::Result;
use crate::process::{LazyLock, OnceLock};
use automaton::Automata;
use group_names::GroupNames;
pub(crate) use like::lower_like;
pub(crate) use literal::{Anchor, Literal, MAX_NEEDLE_BYTES};
pub use options::RegexOptions;
pub use regex::{Regex, RegexPath, RegexUse};
#[cfg(feature = "cuda")]
pub(crate) use runs::Runs;
pub(crate) use searcher::{Searcher, Session};
use syntax::Syntax;
pub(crate) use template::{Piece, Template};
pub(crate) use texts::TextList;

/// A compiled pattern. The tables for the kernels are built on first use.
pub(crate) struct Pattern {
    /// Its quoted source and its options, so equal for equal patterns.
    key: String,
    syntax: Syntax,
    literal: Option<Literal>,
    searcher: Searcher,
    automata: Arc<Automata>,
    at_start: OnceLock<Arc<Pattern>>,
}

impl Pattern {
    fn new(key: String, syntax: Syntax) -> Result<Arc<Self>> {
        let automata = Arc::new(Automata::new(syntax.clone()));
        Ok(Arc::new(Self {
            key,
            searcher: Searcher::new(&automata)?,
            literal: Literal::classify(&syntax),
            automata,
            syntax,
            at_start: OnceLock::new(),
        }))
    }

    /// Matches at every character boundary.
    pub(crate) fn empty() -> Arc<Self> {
        static EMPTY: LazyLock<Arc<Pattern>> = LazyLock::new(|| {
            Pattern::new(r#""""#.into(), Syntax::plain(Hir::empty()))
                .expect("the empty pattern is within every limit")
        });
        EMPTY.clone()
    }

    /// This pattern, matching only at the start of a row.
    pub(crate) fn at_start(&self) -> Result<&Arc<Self>> {
        if let Some(pattern) = self.at_start.get() {
            return Ok(pattern);
        }
        let hir = Hir::concat(vec![Hir::look(Look::Start), Hir::clone(&self.syntax.hir)]);
        let pattern = Self::new(format!("{} at the start", self.key), self.syntax.with_hir(hir))?;
        Ok(self.at_start.get_or_init(|| pattern))
    }

    pub(crate) fn literal(&self) -> Option<&Literal> {
        self.literal.as_ref()
    }

    #[cfg(feature = "cuda")]
    pub(crate) fn runs(&self) -> Option<&Runs> {
        self.searcher.runs()
    }

    pub(crate) fn groups(&self) -> &GroupNames {
        &self.syntax.groups
    }

    /// Whether a row can be too much for it.
    pub(crate) fn has_work_limit(&self) -> bool {
        self.syntax.dialect != syntax::Dialect::Plain
    }

    #[cfg(feature = "cuda")]
    pub(crate) fn has_references(&self) -> bool {
        self.syntax.has_references()
    }

    pub(crate) fn searcher(&self) -> &Searcher {
        &self.searcher
    }

    pub(crate) fn automata(&self) -> &Automata {
        &self.automata
    }
}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&excerpt(&self.key))
    }
}

/// The start of a text that may be very long.
fn excerpt(text: &str) -> String {
    crate::error::excerpt(text, 200)
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.key).finish()
    }
}
