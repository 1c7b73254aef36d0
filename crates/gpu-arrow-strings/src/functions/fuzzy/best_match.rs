//! The closest of many names.

use arrow_array::StructArray;
use arrow_schema::Field;

#[cfg(feature = "cuda")]
use super::gpu;
use super::{Metric, closest};
use crate::call::options::OptionValue;
use crate::functions::prelude::*;
use crate::pattern::words::{MAX_WORDS, StringSet};
use crate::pattern::{TextList, cache};

/// The options of [`best_match_with_options`]. The default is Levenshtein's distance, with no cutoff.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BestMatchOptions {
    metric: Metric,
    cutoff: Option<f64>,
}

impl BestMatchOptions {
    /// Sets the metric.
    #[must_use]
    pub fn with_metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// The greatest distance, or the least similarity, that still counts as a match.
    #[must_use]
    pub fn with_cutoff(self, cutoff: impl Into<f64>) -> Self {
        Self { cutoff: Some(cutoff.into()), ..self }
    }

    fn op(self, names: StringSet) -> Result<BestMatch> {
        let Self { metric, cutoff } = self;
        match (metric, cutoff) {
            _ if names.whole_words => Err(invalid("best_match compares whole rows, not words")),
            (Metric::Levenshtein, Some(edits)) if edits < 0.0 || edits.fract() != 0.0 => Err(
                wrong_option(format!("the cutoff of levenshtein is a count of edits, not {edits}")),
            ),
            (Metric::JaroWinkler, Some(least)) if !(0.0..=1.0).contains(&least) => {
                Err(wrong_option(format!("the cutoff of jaro_winkler is from 0 to 1, not {least}")))
            }
            _ => {
                Ok(BestMatch { names, metric, cutoff_bits: cutoff.map(|own| own.abs().to_bits()) })
            }
        }
    }
}

/// Returns the closest of `names` to each row, by Levenshtein's distance.
///
/// The result is a struct of the name's `index` and its `score`. The lowest index wins a tie. It is
/// null for a null row, and if there are no names.
///
/// # Errors
/// As [`levenshtein`](super::levenshtein).
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{fuzzy::*, sets::*, *}};
/// let cities = StringSet::new(["Bern", "Berlin", "Bergen"])?;
/// let found = best_match(&StringArray::from(vec!["Berlim"]), &cities)?;
/// assert_eq!(found["index"].as_primitive(), &Int32Array::from(vec![1]));
/// assert_eq!(found["score"].as_primitive(), &Int32Array::from(vec![1]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("extractOne", "nearest"))]
pub fn best_match<S: Strings + ?Sized>(
    rows: &S,
    names: &StringSet,
) -> Result<S::Each<StructArray>, ArrowError> {
    best_match_with_options(rows, names, &BestMatchOptions::default())
}

/// As [`best_match`], with another metric or a cutoff. A row is null if no name is as close as that.
///
/// # Errors
/// As [`best_match`], and for a cutoff that the metric cannot give.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{fuzzy::*, sets::*, *}};
/// let close = BestMatchOptions::default().with_metric(Metric::JaroWinkler).with_cutoff(0.9);
/// let rows = StringArray::from(vec!["Berlim", "Oslo"]);
/// let found = best_match_with_options(&rows, &StringSet::new(["Bern", "Berlin"])?, &close)?;
/// assert!(found.is_valid(0) && found.is_null(1));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn best_match_with_options<S: Strings + ?Sized>(
    rows: &S,
    names: &StringSet,
    options: &BestMatchOptions,
) -> Result<S::Each<StructArray>, ArrowError> {
    run(rows, options.op(names.clone())?)
}

const NAMES: Parameter = Parameter::new("patterns", Kind::Words, "the names to choose from");
const METRIC: Parameter =
    Parameter::new("metric", Kind::Choice(&["levenshtein", "jaro_winkler"]), "what is closest")
        .or(Plain::Text("levenshtein"));
const CUTOFF: Parameter = Parameter::new(
    "cutoff",
    Kind::Number,
    "the greatest distance or the least similarity that counts; by default any does",
)
.optional();

pub(crate) const FUNCTIONS: &[Function] = &[entry!(best_match(ROWS) [NAMES, METRIC, CUTOFF] cost 4
"The index and the score of the closest name, as a struct" => |o| {
    let names = match o.given(NAMES) {
        Some(OptionValue::Words(set)) => set.clone(),
        _ => cache::words(TextList::new(o.texts(NAMES), MAX_WORDS, "names")?),
    };
    let is_distance = o.get::<&str>(METRIC) == "levenshtein";
    let metric = if is_distance { Metric::Levenshtein } else { Metric::JaroWinkler };
    BestMatchOptions { metric, cutoff: o.number(CUTOFF) }.op(names)?
})];

#[derive(Hash, PartialEq)]
pub(super) struct BestMatch {
    names: StringSet,
    pub metric: Metric,
    cutoff_bits: Option<u64>,
}

impl BestMatch {
    pub(super) fn names(&self) -> &TextList {
        &self.names.words.list
    }

    pub(super) fn max_distance(&self) -> usize {
        self.cutoff_bits.map_or(usize::MAX, |bits| f64::from_bits(bits) as usize)
    }

    pub(super) fn min_similarity(&self) -> f64 {
        self.cutoff_bits.map_or(0.0, f64::from_bits)
    }
}

impl Operation for BestMatch {
    fn name(&self) -> &'static str {
        "best_match"
    }

    fn options(&self) -> String {
        let cutoff = self.cutoff_bits.map(|bits| format!(", {}", f64::from_bits(bits)));
        format!("{:?}, {:?}{}", self.names, self.metric.name(), cutoff.unwrap_or_default())
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let fields = [("index", DataType::Int32), ("score", self.metric.score_type())];
        let fields = fields.map(|(name, data_type)| Field::new(name, data_type, true));
        operands[0].layout().map(|_| DataType::Struct(fields.into_iter().collect()))
    }

    fn cost(&self) -> f64 {
        4.0 + self.names().len() as f64 / 4.0
    }

    fn can_fail(&self) -> bool {
        self.metric.can_fail()
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        closest::best_match(call, self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::best_match(stream, self, call.first())
    }
}
