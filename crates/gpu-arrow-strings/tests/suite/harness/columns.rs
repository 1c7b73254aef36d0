//! Generated columns of every sort, sliced, and with junk under their nulls.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BooleanArray, Float64Array, ListArray, Scalar,
    StructArray, make_array,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::compute::kernels::cmp::eq;
use arrow::compute::{cast, nullif};
use arrow::datatypes::DataType::{self, *};
use arrow::datatypes::{Field, Int64Type};
use fastrand::Rng;
use test_kit::Sort;

use super::layout::{Kind, Layout};
use super::text::{self, Alphabet, pick};

pub const NUMBER_TYPES: [DataType; 10] =
    [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float32, Float64];

/// Text that the options of the generated calls often find, trim or parse.
const ALPHABETS: [Alphabet; 3] = [
    &["a", "a", "a", "b", "b", "A", " ", " ", "é", "É", "ß", "ı", "Σ", "語", "😀", "\n", "1", "-"],
    &["a", "b", "a", "B", " ", "12", "-", "_", "\0"],
    &["1", "20", "-", ".", "2024-02-29", "1-2-3", " 10:00:59", " ", "a"],
];

/// The length of each list; `None` for a null one.
pub type Shape = Vec<Option<usize>>;

/// How generated columns look.
#[derive(Clone, Copy, Default)]
pub struct Style {
    /// Of all text. By default each column has its own.
    pub layout: Option<Layout>,
    /// Whether numbers come from the ends of their range too, where arithmetic overflows.
    pub has_extremes: bool,
}

impl Style {
    pub fn column(self, rng: &mut Rng, sort: Sort, count: usize) -> ArrayRef {
        let margin = pick(rng, &[0, 0, 1, 35]);
        let padded = count + 2 * margin;
        let whole: ArrayRef = match sort {
            Sort::Text => {
                let (alphabet, longest) = (pick(rng, &ALPHABETS), pick(rng, &[2, 12, 12, 40]));
                let layout = self.layout.unwrap_or_else(|| Layout::random(rng));
                return layout.build(&text::short_rows(rng, alphabet, count, longest));
            }
            Sort::List(item) => {
                let shape = shape(rng, count);
                return self.lists(rng, *item, &shape);
            }
            Sort::Number => {
                let data_type = rng.choice(NUMBER_TYPES).unwrap();
                self.numbers(rng, &data_type, padded)
            }
            Sort::Integer => {
                let data_type = NUMBER_TYPES[rng.usize(..8)].clone();
                let numbers = self.numbers(rng, &data_type, padded);
                // Zeros are mostly null, since one among the divisors makes a whole call fail.
                let zeros = eq(&numbers, &Scalar::new(from_bits(&data_type, [0]))).unwrap();
                if rng.u8(..8) > 0 { nullif(&numbers, &zeros).unwrap() } else { numbers }
            }
            Sort::Time => {
                // Up to the year 9999. The tests of single functions have the extremes.
                let step = if self.has_extremes { 25_000_000_001_234_567 } else { 1_000 };
                let ticks = Self::default().numbers(rng, &Int64, padded);
                let ticks = ticks.as_primitive::<Int64Type>();
                let ticks =
                    ticks.unary::<_, Int64Type>(|own| own.wrapping_abs().wrapping_mul(step));
                cast(&ticks, &Sort::Time.usual_type()).unwrap()
            }
            Sort::Flag => {
                let (share, nulls) = (pick(rng, &[0.05, 0.5, 0.5, 1.0]), nulls(rng, padded));
                Arc::new(BooleanArray::new((0..padded).map(|_| rng.f32() < share).collect(), nulls))
            }
            Sort::Struct => {
                let sorts =
                    [("t", Sort::Text), ("n", pick(rng, &[Sort::Text, Sort::Number, Sort::Flag]))];
                let arrays = sorts.map(|(_, sort)| self.unpacked(rng).column(rng, sort, padded));
                let fields = sorts.iter().zip(&arrays);
                let fields =
                    fields.map(|((name, _), own)| Field::new(*name, own.data_type().clone(), true));
                Arc::new(StructArray::new(fields.collect(), arrays.to_vec(), nulls(rng, padded)))
            }
        };
        whole.slice(margin, count)
    }

    /// Extremes lie under the nulls in any case.
    pub fn numbers(self, rng: &mut Rng, of: &DataType, count: usize) -> ArrayRef {
        let nulls = nulls(rng, count);
        let is_extreme = |rng: &mut Rng, row: usize| {
            nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
                || (self.has_extremes && rng.bool())
        };
        let number = |row| match is_extreme(rng, row) {
            true => rng.choice(extremes(of)).unwrap(),
            false if of.is_floating() => (f64::from(rng.i8(-9..9)) / 4.0).to_bits(),
            false if of.is_unsigned_integer() => rng.u64(..9),
            false => rng.i64(-4..9) as u64,
        };
        let array = from_bits(of, (0..count).map(number));
        match nulls {
            Some(nulls) => nullif(&array, &BooleanArray::new(!nulls.inner(), None)).unwrap(),
            None => array,
        }
    }

    pub fn lists(self, rng: &mut Rng, item: Sort, shape: &[Option<usize>]) -> ArrayRef {
        lists(rng, shape, |rng, count| self.unpacked(rng).column(rng, item, count))
    }

    /// Dictionaries stand only at the top.
    fn unpacked(self, rng: &mut Rng) -> Self {
        let layout = self.layout.unwrap_or_else(|| Layout::random(rng));
        let kind = if let Kind::Dictionary(values) = layout.kind { *values } else { layout.kind };
        Self { layout: Some(Layout { kind, ..layout }), ..self }
    }
}

/// The bits, for [`from_bits`], of the values at which a numeric type's behaviour changes.
pub fn extremes(of: &DataType) -> Vec<u64> {
    const EXACT: u64 = 1 << 53;
    if of.is_floating() {
        let positive =
            [0.0, 1.0, 0.1, 5e-324, EXACT as f64, 2f64.powi(63), f64::MAX, f64::INFINITY, f64::NAN];
        return positive.iter().flat_map(|float| [float.to_bits(), (-float).to_bits()]).collect();
    }
    let sign = 1 << (8 * of.primitive_width().unwrap() - 1);
    vec![0, 1, 2, u64::MAX, sign - 1, sign, sign + 1, sign >> 1, 1 << 32, EXACT, EXACT + 1]
}

/// Integers from their low bytes, and floats from the bits of an `f64`.
pub fn from_bits(of: &DataType, bits: impl IntoIterator<Item = u64>) -> ArrayRef {
    if of.is_floating() {
        return cast(&Float64Array::from_iter_values(bits.into_iter().map(f64::from_bits)), of)
            .unwrap();
    }
    let width = of.primitive_width().unwrap();
    let bytes = Vec::from_iter(
        bits.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)),
    );
    let data = ArrayData::builder(of.clone()).len(bytes.len() / width);
    make_array(data.add_buffer(Buffer::from_slice_ref(&bytes)).build().unwrap())
}

fn nulls(rng: &mut Rng, count: usize) -> Option<NullBuffer> {
    let share = pick(rng, &[0.0, 0.1, 0.1, 0.6]);
    (share > 0.0).then(|| (0..count).map(|_| rng.f32() >= share).collect())
}

/// Many lists are empty, and a few are longer than a warp.
pub fn shape(rng: &mut Rng, count: usize) -> Shape {
    let (longest, has_nulls) = (pick(rng, &[0, 2, 4, 4, 9]), rng.u8(..3) > 0);
    let length = |_| match rng.u8(..60) {
        0..6 if has_nulls => None,
        6 if longest > 0 => Some(rng.usize(30..70)),
        _ => Some(rng.usize(..=longest)),
    };
    (0..count).map(length).collect()
}

/// A slice of lists of the items that `items` makes. Null lists and the margins hide some.
pub fn lists(
    rng: &mut Rng,
    shape: &[Option<usize>],
    items: impl FnOnce(&mut Rng, usize) -> ArrayRef,
) -> ArrayRef {
    let margin = vec![Some(2); pick(rng, &[0, 0, 1, 11])];
    let (padded, most_hidden) = ([&margin, shape, &margin].concat(), pick(rng, &[0, 3]));
    let lengths = padded.iter().map(|length| length.unwrap_or_else(|| rng.usize(..=most_hidden)));
    let offsets = OffsetBuffer::<i32>::from_lengths(Vec::from_iter(lengths));
    let items = items(rng, offsets[padded.len()] as usize);
    let nulls = padded.contains(&None).then(|| padded.iter().map(Option::is_some).collect());
    // Parquet's writers name the items otherwise than Arrow's, and may call them required.
    let (name, is_nullable) =
        (pick(rng, &["item", "element"]), items.null_count() > 0 || rng.bool());
    let field = Arc::new(Field::new(name, items.data_type().clone(), is_nullable));
    Arc::new(ListArray::new(field, offsets, items, nulls).slice(margin.len(), shape.len()))
}
