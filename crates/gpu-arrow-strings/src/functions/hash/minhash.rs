//! MinHash signatures, which are datatrove's to the bit.

use std::iter::repeat_with;

use arrow_array::ListArray;
use rand_mt::Mt;

#[cfg(feature = "cuda")]
use super::gpu;
use super::{ALGORITHM, HashAlgorithm, cpu};
use crate::column::layout::Layout;
use crate::functions::ngrams::{JOINED_BY, N, NgramShape, TEXT_LISTS, item_layout};
use crate::functions::prelude::*;

pub(super) const MERSENNE_PRIME: u64 = (1 << 61) - 1;
const MAX_PERMUTATIONS: usize = 1 << 16;

/// The options of [`minhash_with_options`]. The defaults are datatrove's: 5 items joined by a space,
/// XXH64, and 112 permutations from the seed 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MinHashOptions {
    n: usize,
    separator: String,
    algorithm: HashAlgorithm,
    permutations: usize,
    seed: u32,
    coefficients: Option<(Vec<u64>, Vec<u64>)>,
}

impl Default for MinHashOptions {
    fn default() -> Self {
        Self::of(&FunctionOptions::default()).expect("the defaults are valid")
    }
}

impl MinHashOptions {
    /// An n-gram is `n` items in a row, joined by `separator`.
    #[must_use]
    pub fn with_ngrams(self, n: usize, separator: &str) -> Self {
        Self { n, separator: separator.into(), ..self }
    }

    /// Sets the hash of an n-gram.
    #[must_use]
    pub fn with_algorithm(self, algorithm: HashAlgorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Sets the length of a signature.
    #[must_use]
    pub fn with_permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// The coefficients are those that datatrove draws from this seed.
    #[must_use]
    pub fn with_seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// Coefficients of your own, in place of the number of permutations and the seed.
    #[must_use]
    pub fn with_coefficients(self, a: &[u64], b: &[u64]) -> Self {
        Self { coefficients: Some((a.into(), b.into())), ..self }
    }

    fn of(options: &FunctionOptions) -> Result<Self> {
        let seed: u64 = options.get(SEED);
        let too_large = |_| invalid(format!("the seed must be under 2^32, not {seed}"));
        Ok(Self {
            n: options.get(N_OR_FIVE),
            separator: options.get::<&str>(SEPARATOR).into(),
            algorithm: HashAlgorithm::of(options),
            permutations: options.get(PERMUTATIONS),
            seed: seed.try_into().map_err(too_large)?,
            coefficients: match (options.integers(A), options.integers(B)) {
                (Some(a), Some(b)) => Some((a.into(), b.into())),
                (None, None) => None,
                _ => {
                    return Err(wrong_option(
                        r#"give both of the options "a" and "b", or neither"#,
                    ));
                }
            },
        })
    }

    fn op(&self) -> Result<MinHash> {
        let length = self.coefficients.as_ref().map_or(self.permutations, |(a, _)| a.len());
        if !(1..=MAX_PERMUTATIONS).contains(&length) {
            return Err(invalid(format!(
                "a signature has from 1 to {MAX_PERMUTATIONS} permutations, not {length}"
            )));
        }
        let (factors, addends) =
            self.coefficients.clone().unwrap_or_else(|| drawn(self.seed, length));
        if addends.len() != length {
            return Err(invalid(format!("a has {length} numbers, but b has {}", addends.len())));
        }
        Ok(MinHash {
            shape: NgramShape::new(self.n, &self.separator)?,
            algorithm: self.algorithm,
            factors,
            addends,
        })
    }
}

/// As NumPy's `RandomState(seed).randint` gives them: first the factors, from 1 up to the prime, and
/// then the addends, from 0.
fn drawn(seed: u32, count: usize) -> (Vec<u64>, Vec<u64>) {
    let mut twister = Mt::new(seed);
    let mut draw = |least: u64| {
        let wide = || (u64::from(twister.next_u32()) << 32) | u64::from(twister.next_u32());
        let values = repeat_with(wide).map(|bits| least + (bits & MERSENNE_PRIME));
        values.filter(|value| *value < MERSENNE_PRIME).take(count).collect()
    };
    (draw(1), draw(0))
}

/// Returns the MinHash signature of each list's n-grams, as a list of 112 `UInt64`.
///
/// An n-gram is five items in a row, joined by a space. Null items are skipped, and a list of under
/// five items gives null. Item `j` of a signature is the least, over the n-grams, of
/// `(hash * a[j] + b[j]) mod 2^64 mod (2^61 - 1)`. The share of items in which two signatures agree
/// estimates the Jaccard similarity of the two sets of n-grams.
///
/// # Errors
/// If the input does not hold lists of strings, the result would have over 2^31 items, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{hash::*, *}};
/// let words = split(&StringArray::from(vec!["to be or not to be", "too short"]), " ")?;
/// let signatures = minhash(&words)?;
/// assert_eq!((signatures.value(0).len(), signatures.is_null(1)), (112, true));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn minhash<C: Column + ?Sized>(lists: &C) -> Result<C::Rows<ListArray>, ArrowError> {
    minhash_with_options(lists, &MinHashOptions::default())
}

/// As [`minhash`], with other n-grams, another hash or other permutations.
///
/// # Errors
/// As [`minhash`]. Also if `n` is not from 1 to 1,000, the separator has over 256 bytes, the
/// permutations are not from 1 to 65,536, or `a` and `b` differ in length.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{hash::*, *}};
/// let letters = split(&StringArray::from(vec!["a b c"]), " ")?;
/// let options = MinHashOptions::default().with_ngrams(3, "").with_coefficients(&[1], &[0]);
/// let least = minhash_with_options(&letters, &options)?.value(0);
/// assert_eq!(least.as_primitive(), &UInt64Array::from(vec![0x44bc_2cf5_ad77_0999 % ((1 << 61) - 1)]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn minhash_with_options<C: Column + ?Sized>(
    lists: &C,
    options: &MinHashOptions,
) -> Result<C::Rows<ListArray>, ArrowError> {
    run(lists, options.op()?)
}

const N_OR_FIVE: Parameter = N.or(Plain::Integer(5));
const SEPARATOR: Parameter = JOINED_BY.or(Plain::Text(" "));
const PERMUTATIONS: Parameter =
    Parameter::new("permutations", Kind::Count, "the length of a signature")
        .or(Plain::Integer(112));
const SEED: Parameter =
    Parameter::new("seed", Kind::Count, "from which a and b are drawn, as in datatrove")
        .or(Plain::Integer(1));
const A: Parameter =
    Parameter::new("a", Kind::Integers, "the factors, in place of permutations and seed")
        .optional();
const B: Parameter = Parameter::new("b", Kind::Integers, "an addend for each factor").optional();

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(minhash(TEXT_LISTS) [N_OR_FIVE, SEPARATOR, PERMUTATIONS, SEED, A, B, ALGORITHM] cost 4
        "The MinHash signature of a list's n-grams" => |o| MinHashOptions::of(o)?.op()?),
];

#[derive(Hash, PartialEq)]
pub(super) struct MinHash {
    pub shape: NgramShape,
    pub algorithm: HashAlgorithm,
    pub factors: Vec<u64>,
    pub addends: Vec<u64>,
}

impl Operation for MinHash {
    fn name(&self) -> &'static str {
        "minhash"
    }

    fn options(&self) -> String {
        let (algorithm, count) = (self.algorithm.name(), self.factors.len());
        let (a, b) = (self.factors[0], self.addends[0]);
        format!("{}, {algorithm:?}, {count} permutations from {a} and {b}", self.shape)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        item_layout(operands[0]).map(|_| DataType::new_list(DataType::UInt64, true))
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        Layout::Utf8.list_type()
    }

    fn cost(&self) -> f64 {
        2.0 + 0.05 * self.factors.len() as f64
    }

    fn role(&self) -> Role {
        Role::Rows
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::minhash(call, self)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::minhash(stream, self, call.first())
    }
}
