//! Hashes and digests of text. Users store them, so their values never change.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;
pub(crate) mod minhash;

use arrow_array::UInt64Array;

use super::prelude::*;

/// A hash of 64 bits.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
#[non_exhaustive]
pub enum HashAlgorithm {
    /// XXH64.
    #[default]
    Xxh64,
    /// The first eight bytes of the SHA-1 digest, read as a little-endian number.
    Sha1,
}

impl HashAlgorithm {
    fn of(options: &FunctionOptions) -> Self {
        if options.get::<&str>(ALGORITHM) == "sha1" { Self::Sha1 } else { Self::Xxh64 }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Xxh64 => "xxh64",
            Self::Sha1 => "sha1",
        }
    }
}

/// What [`digest`] computes.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
#[non_exhaustive]
pub enum DigestAlgorithm {
    /// 32 digits.
    Md5,
    /// 40 digits.
    Sha1,
    /// 64 digits.
    Sha256,
}

/// The options of [`hash_with_options`]. The default is XXH64 with the seed 0.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct HashOptions {
    algorithm: HashAlgorithm,
    seed: u64,
}

impl HashOptions {
    /// Sets the algorithm.
    #[must_use]
    pub fn with_algorithm(self, algorithm: HashAlgorithm) -> Self {
        Self { algorithm, ..self }
    }

    /// Sets the seed, which only XXH64 has.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn op(self) -> Result<HashRows> {
        match self {
            Self { algorithm: HashAlgorithm::Sha1, seed: 1.. } => {
                Err(wrong_option("sha1 takes no seed; only xxh64 does"))
            }
            _ => Ok(HashRows(self)),
        }
    }
}

/// Returns the XXH64 hash of each row's UTF-8, with the seed 0.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{hash::*, *}};
/// assert_eq!(hash(&StringArray::from(vec!["abc"]))?.value(0), 0x44bc_2cf5_ad77_0999);
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("xxh64", "xxhash"))]
pub fn hash<S: Strings + ?Sized>(rows: &S) -> Result<S::Each<UInt64Array>, ArrowError> {
    hash_with_options(rows, &HashOptions::default())
}

/// As [`hash()`], with another algorithm or seed.
///
/// # Errors
/// As [`hash()`], and if SHA-1 is given a seed.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{hash::*, *}};
/// let sha1 = HashOptions::default().with_algorithm(HashAlgorithm::Sha1);
/// let hashes = hash_with_options(&StringArray::from(vec!["abc"]), &sha1)?;
/// assert_eq!(hashes.value(0), 0x6a81_0647_363e_99a9);
/// # Ok::<(), ArrowError>(())
/// ```
pub fn hash_with_options<S: Strings + ?Sized>(
    rows: &S,
    options: &HashOptions,
) -> Result<S::Each<UInt64Array>, ArrowError> {
    run(rows, options.op()?)
}

/// Returns the digest of each row's UTF-8, in lower-case hexadecimal digits.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded GPU
/// fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{hash::*, *}};
/// let digests = digest(&StringArray::from(vec!["abc"]), DigestAlgorithm::Md5)?;
/// assert_eq!(digests.value(0), "900150983cd24fb0d6963f7d28e17f72");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("md5", "sha1", "sha256"))]
pub fn digest<S: Strings + ?Sized>(
    rows: &S,
    algorithm: DigestAlgorithm,
) -> Result<S::Text, ArrowError> {
    run(rows, Digest(algorithm))
}

const ALGORITHM: Parameter =
    Parameter::new("algorithm", Kind::Choice(&["xxh64", "sha1"]), "the hash of 64 bits")
        .or(Plain::Text("xxh64"));
const SEED: Parameter = Parameter::new("seed", Kind::Count, "for xxh64").or(Plain::Integer(0));
const DIGEST: Parameter =
    Parameter::new("algorithm", Kind::Choice(&["md5", "sha1", "sha256"]), "the digest");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(hash(ROWS) [ALGORITHM, SEED] cost 1 "A hash of 64 bits"
        => |o| HashOptions { algorithm: HashAlgorithm::of(o), seed: o.get(SEED) }.op()?),
    entry!(digest(ROWS) [DIGEST] cost 4 "A digest, in hexadecimal digits"
    => |o| Digest(match o.get(DIGEST) {
        "md5" => DigestAlgorithm::Md5,
        "sha1" => DigestAlgorithm::Sha1,
        _ => DigestAlgorithm::Sha256,
    })),
];

#[derive(Hash, PartialEq)]
struct HashRows(HashOptions);

impl Operation for HashRows {
    fn name(&self) -> &'static str {
        "hash"
    }

    fn options(&self) -> String {
        format!("{:?}, {}", self.0.algorithm.name(), self.0.seed)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        operands[0].layout().map(|_| DataType::UInt64)
    }

    fn cost(&self) -> f64 {
        if self.0.algorithm == HashAlgorithm::Xxh64 { 0.2 } else { 1.2 }
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        Ok(cpu::hash(call, self.0))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::hash(stream, self.0, call.first())
    }
}

#[derive(Hash, PartialEq)]
struct Digest(DigestAlgorithm);

impl Operation for Digest {
    fn name(&self) -> &'static str {
        "digest"
    }

    fn options(&self) -> String {
        format!("\"{:?}\"", self.0).to_lowercase()
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        2.0
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        match self.0 {
            DigestAlgorithm::Md5 => cpu::digest::<md5::Md5>(call),
            DigestAlgorithm::Sha1 => cpu::digest::<sha1::Sha1>(call),
            DigestAlgorithm::Sha256 => cpu::digest::<sha2::Sha256>(call),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::digest(stream, self.0, call.first())
    }
}
