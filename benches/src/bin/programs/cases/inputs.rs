//! The columns that the cases run on.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{
    ArrayRef, BooleanArray, Int32Array, Int64Array, ListArray, StringArray, StructArray,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::concat;
use arrow::datatypes::Field;
use benches::workloads::text;
use fastrand::Rng;

/// For each core: about 5 MB of log lines, and 8 MB of numbers.
const TEXT_ROWS: usize = 50_000;
const NUMBER_ROWS: usize = 1_000_000;
/// For any number of cores: 400 MB.
const REDUCED_ROWS: usize = 100_000_000;
const ITEMS_IN_A_LIST: usize = 10;

/// Columns with different seeds have different values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    Logs,
    /// Some rows end in spaces.
    Multilingual,
    IntegerTexts,
    FloatTexts,
    TimeTexts,
    /// Int64, a tenth of them null.
    Numbers {
        seed: u64,
    },
    /// As many as the numbers, and as many of them null.
    Masks {
        seed: u64,
    },
    WordLists,
    MaskLists,
    NumberLists,
    /// Has the field `line`.
    Structs,
    /// Int32 with this value in every row.
    Repeated(i32),
}

impl Input {
    pub fn make(self, cores: usize, shrink: usize) -> Result<ArrayRef> {
        let (share, copies) = match self {
            // Copying also gives zeros memory of their own.
            Self::Repeated(_) => (self.share(shrink)?, REDUCED_ROWS / NUMBER_ROWS),
            _ => (self.share(shrink)?, cores),
        };
        Ok(concat(&vec![&*share; copies])?)
    }

    fn share(self, shrink: usize) -> Result<ArrayRef> {
        let [rows, numbers] = [TEXT_ROWS, NUMBER_ROWS].map(|rows| rows.div_ceil(shrink));
        let items = rows * ITEMS_IN_A_LIST;
        let mut rng = Rng::with_seed(match self {
            Self::Numbers { seed } | Self::Masks { seed } => seed,
            _ => 0,
        });
        let mut texts = |row: fn(&mut Rng) -> String| {
            Arc::new(StringArray::from_iter_values((0..4 * rows).map(|_| row(&mut rng))))
        };
        Ok(match self {
            Self::Logs => Arc::new(text::logs(rows)),
            Self::Multilingual => Arc::new(text::multilingual(rows, 64)),
            Self::IntegerTexts => texts(|rng| (rng.i64(..) >> rng.u8(..64)).to_string()),
            Self::FloatTexts => texts(|rng| format!("{:.*}", rng.usize(..9), rng.f64() * 1e6)),
            Self::TimeTexts => texts(|rng| {
                let (month, day, hour) = (rng.u8(1..=12), rng.u8(1..=28), rng.u8(..24));
                format!(
                    "2026-{month:02}-{day:02} {hour:02}:{:02}:{:02}",
                    rng.u8(..60),
                    rng.u8(..60)
                )
            }),
            Self::Numbers { .. } => {
                let number = |_| (rng.u8(..10) > 0).then(|| rng.i64(1..1000));
                Arc::new(Int64Array::from_iter((0..numbers).map(number)))
            }
            Self::Masks { .. } => {
                let mask = |_| (rng.u8(..10) > 0).then(|| rng.bool());
                Arc::new(BooleanArray::from_iter((0..numbers).map(mask)))
            }
            Self::WordLists => lists(Arc::new(text::words((0..items).map(|_| rng.usize(2..16))))),
            Self::MaskLists => {
                lists(Arc::new(BooleanArray::from_iter((0..items).map(|_| Some(rng.bool())))))
            }
            Self::NumberLists => lists(Arc::new(Int64Array::from_iter_values(0..items as i64))),
            Self::Structs => {
                Arc::new(StructArray::try_from(vec![("line", Self::Logs.share(shrink)?)])?)
            }
            Self::Repeated(value) => Arc::new(Int32Array::from_value(value, numbers)),
        })
    }
}

fn lists(items: ArrayRef) -> ArrayRef {
    let field = Field::new_list_field(items.data_type().clone(), true);
    let offsets =
        OffsetBuffer::from_repeated_length(ITEMS_IN_A_LIST, items.len() / ITEMS_IN_A_LIST);
    Arc::new(ListArray::new(field.into(), offsets, items, None))
}
