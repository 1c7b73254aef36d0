//! Results as plain values, whatever their layout.

use arrow::array::{Array, ArrayData, AsArray};
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, Float64Type, Int64Type, UInt64Type};
use arrow::error::Result;

/// One row of any column.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Value {
    Null,
    Bool(bool),
    /// An integer of any width, or a timestamp.
    Number(i128),
    Float(Float),
    Text(String),
    List(Vec<Value>),
    Struct(Vec<(String, Value)>),
}

/// Equal only to the same bits, or a NaN to any other, since processors differ in the NaN they make.
#[derive(Clone, Copy, Debug)]
pub struct Float(pub f64);

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits() || (self.0.is_nan() && other.0.is_nan())
    }
}

impl Value {
    /// A float of either width.
    pub fn float(float: f64) -> Self {
        Self::Float(Float(float))
    }

    /// Panics unless it is text.
    pub fn as_str(&self) -> &str {
        let Self::Text(text) = self else { panic!("{self:?} is no text") };
        text
    }

    /// Panics unless it is a number.
    pub fn as_f64(&self) -> f64 {
        match self {
            Self::Number(number) => *number as f64,
            Self::Float(float) => float.0,
            other => panic!("{other:?} is no number"),
        }
    }

    /// Panics unless it is a list.
    pub fn items(&self) -> &[Self] {
        let Self::List(items) = self else { panic!("{self:?} is no list") };
        items
    }

    /// A value for each row.
    pub fn texts(rows: &[Option<String>]) -> Vec<Self> {
        rows.iter().map(|row| Self::text(row.as_deref())).collect()
    }

    /// Text, or null.
    pub fn text(text: Option<&str>) -> Self {
        text.map_or(Self::Null, |text| Self::Text(text.to_owned()))
    }
}

/// Arrow's full validation. That of 59.0 applies the offset of booleans to their validity too, and
/// so refuses results of arrow's own kernels; booleans therefore come to it without an offset.
pub fn validate(array: &dyn Array) -> Result<()> {
    fn without_offsets(data: ArrayData) -> ArrayData {
        let changed = match data.data_type() {
            DataType::Boolean => {
                let values = data.buffers()[0].bit_slice(data.offset(), data.len());
                data.into_builder().offset(0).buffers(vec![values])
            }
            _ => {
                let children = data.child_data().iter().cloned().map(without_offsets).collect();
                data.into_builder().child_data(children)
            }
        };
        // SAFETY: it is only validated.
        unsafe { changed.build_unchecked() }
    }
    without_offsets(array.to_data()).validate_full()
}

/// The rows of a result. Panics unless it passes arrow's full validation.
pub fn values_of(array: &dyn Array) -> Vec<Value> {
    validate(array).expect("the result is a valid array");
    read(array)
}

/// The rows of an input, which may hide garbage under its nulls.
pub fn read(array: &dyn Array) -> Vec<Value> {
    fn each<T>(rows: impl Iterator<Item = Option<T>>, value: fn(T) -> Value) -> Vec<Value> {
        rows.map(|row| row.map_or(Value::Null, value)).collect()
    }
    match array.data_type() {
        DataType::Null => vec![Value::Null; array.len()],
        DataType::Boolean => each(array.as_boolean().iter(), Value::Bool),
        DataType::UInt64 => {
            each(array.as_primitive::<UInt64Type>().iter(), |n| Value::Number(n.into()))
        }
        other if other.is_integer() || other.is_temporal() => {
            let wide = cast(array, &DataType::Int64).unwrap();
            each(wide.as_primitive::<Int64Type>().iter(), |n| Value::Number(n.into()))
        }
        other if other.is_floating() => {
            let wide = cast(array, &DataType::Float64).unwrap();
            each(wide.as_primitive::<Float64Type>().iter(), Value::float)
        }
        DataType::Struct(fields) => {
            let columns = Vec::from_iter(array.as_struct().columns().iter().map(|own| read(own)));
            let row = |row: usize| {
                let named = fields.iter().zip(&columns);
                let named =
                    named.map(|(field, values)| (field.name().clone(), values[row].clone()));
                array.is_valid(row).then(|| named.collect())
            };
            each((0..array.len()).map(row), Value::Struct)
        }
        DataType::Utf8 => array.as_string::<i32>().iter().map(Value::text).collect(),
        DataType::LargeUtf8 => array.as_string::<i64>().iter().map(Value::text).collect(),
        DataType::Utf8View => array.as_string_view().iter().map(Value::text).collect(),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            read(&take(dictionary.values(), dictionary.keys(), None).unwrap())
        }
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            let offsets = lists.value_offsets();
            let items = (offsets[lists.len()] - offsets[0]) as usize;
            let mut items = read(&lists.values().slice(offsets[0] as usize, items)).into_iter();
            let list = |row| {
                let list = items.by_ref().take(lists.value_length(row) as usize).collect();
                if lists.is_valid(row) { Value::List(list) } else { Value::Null }
            };
            (0..lists.len()).map(list).collect()
        }
        other => panic!("no function gives {other}"),
    }
}

/// The first row that differs, and both its values from a little before they part.
pub fn first_difference(actual: &[Value], expected: &[Value]) -> Option<(usize, String)> {
    let row = (0..actual.len().max(expected.len())).find(|&i| actual.get(i) != expected.get(i))?;
    let [ours, theirs] = [actual, expected].map(|values| match values.get(row) {
        Some(value) => format!("{value:?}"),
        None => format!("nothing: there are {} rows", values.len()),
    });
    let same = ours.chars().zip(theirs.chars()).take_while(|(a, b)| a == b).count();
    let skipped = same.saturating_sub(80);
    let [ours, theirs] =
        [ours, theirs].map(|text| shorten(&text.chars().skip(skipped).collect::<String>()));
    let from = if skipped > 0 { format!(", from character {skipped}") } else { String::new() };
    Some((row, format!("row {row} differs{from}\n     got: {ours}\nexpected: {theirs}")))
}

/// The start of a long text, for a message.
pub fn shorten(text: &str) -> String {
    match text.char_indices().nth(400) {
        Some((cut, _)) => format!("{}... ({} bytes)", &text[..cut], text.len()),
        None => text.to_owned(),
    }
}
