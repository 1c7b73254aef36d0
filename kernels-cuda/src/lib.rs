//! The kernels of `gpu-arrow-strings` as PTX, and the tables that they read.
//!
//! This crate serves that one, and its contents change with it. The CUDA C++ sources are in
//! `cuda/`; `regenerate` compiles them into `ptx/`, which is committed so that users need no nvcc.

mod ptx;
mod title_case;

pub use ptx::{KernelPtx, MODULES, kernels};
pub use title_case::title_case;

/// The driver reads a cubin's headers where they lie.
#[repr(align(8))]
struct Aligned<T: ?Sized>(T);

/// Compute capabilities, each with the machine code of every kernel. There are none without a `ptxas`.
static CUBINS: &[(u32, &[&Aligned<[u8]>])] = include!(concat!(env!("OUT_DIR"), "/cubins.rs"));

/// The machine code of the kernel with this place in [`kernels`], if the build made any that runs on
/// a card of this compute capability, such as 90 for 9.0.
pub fn cubin(kernel: usize, capability: u32) -> Option<&'static [u8]> {
    let fitting = CUBINS.iter().find(|(built, _)| runs_on(*built, capability));
    fitting.map(|(_, cubins)| &cubins[kernel].0)
}

fn runs_on(built_for: u32, card: u32) -> bool {
    built_for / 10 == card / 10 && built_for <= card
}

/// The mapping to upper case.
pub static UPPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/upper"));
/// The mapping to lower case.
pub static LOWER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lower"));
/// The mapping that swaps case.
pub static SWAP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/swap"));
/// The mapping to lower case, and at [`TITLE_UPPER_AT`] that to title case.
pub static TITLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/title"));
/// Where the second half of [`TITLE`] starts.
pub const TITLE_UPPER_AT: u32 = include!(concat!(env!("OUT_DIR"), "/title_upper_at.rs"));
/// A bit for each code point: whether it is a letter or a digit.
pub static ALPHANUMERIC: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/alphanumeric"));
/// The top 128 bits of 5^-342 to 5^308, for parsing floats.
pub static POWERS_OF_FIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/fives"));
/// Which characters are cased or ignorable, for the final sigma.
pub static SIGMA_CONTEXTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/contexts"));

#[cfg(test)]
mod tests {
    #[test]
    fn a_cubin_runs_on_the_later_cards_of_its_major_version() {
        let cards = [70, 75, 80, 86, 89, 90, 100, 103, 120];
        let fitting =
            |built| Vec::from_iter(cards.into_iter().filter(|card| super::runs_on(built, *card)));
        assert_eq!([75, 80, 100].map(fitting), [&[75][..], &[80, 86, 89], &[100, 103]]);
    }
}
