//! A quick check of the programs' answers.

use anyhow::{Result, ensure};
use arrow::array::{Array, ArrayRef};
use test_kit::{Call, Operand, Value, read};

/// The reference's answers for some rows. They are worked out before the clock starts, so checking
/// takes under a millisecond, and the same time on every back end.
pub struct SpotCheck {
    lengths: Vec<usize>,
    /// A batch, a row in it, and the answer.
    spots: Vec<(usize, usize, Vec<Value>)>,
}

impl SpotCheck {
    pub fn new(call: &Call, batches: &[ArrayRef], spots: usize) -> Result<Self> {
        let mut rng = fastrand::Rng::with_seed(1);
        let spot = |_| {
            let batch = rng.usize(..batches.len());
            let row = rng.usize(..batches[batch].len());
            Ok((batch, row, call.expected(&[Operand::Column(batches[batch].slice(row, 1))])?))
        };
        let spots = (0..spots).map(spot).collect::<Result<_>>()?;
        Ok(Self { lengths: batches.iter().map(Array::len).collect(), spots })
    }

    pub fn check(&self, results: &[ArrayRef]) -> Result<()> {
        let lengths = results.iter().map(Array::len);
        ensure!(lengths.eq(self.lengths.iter().copied()), "a result has the wrong number of rows");
        for (batch, row, wanted) in &self.spots {
            let answer = read(&results[*batch].slice(*row, 1));
            ensure!(answer == *wanted, "batch {batch}, row {row} is {answer:?}, not {wanted:?}");
        }
        Ok(())
    }
}

#[test]
fn a_wrong_row_or_length_fails_the_spot_check() {
    use arrow::array::StringArray;
    let batch = |rows: &[&str]| [std::sync::Arc::new(StringArray::from(rows.to_vec())) as ArrayRef];
    let spots = SpotCheck::new(&Call::of("to_upper"), &batch(&["a", "ß"]), 16).unwrap();
    spots.check(&batch(&["A", "SS"])).unwrap();
    assert!(spots.check(&batch(&["A", "ß"])).is_err());
    assert!(spots.check(&batch(&["A", "SS", ""])).is_err());
}
