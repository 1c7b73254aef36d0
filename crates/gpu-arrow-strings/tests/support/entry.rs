//! What the tests know of one function, and the rules that all share: nulls, lists and constants.

use arrow::array::{Array, ArrayRef};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use arrow::error::ArrowError;

use super::options::Parameter;
use super::typed::Typed;
use super::{Call, Operand, Operands, Options, Output, Value, read};

/// What an operand holds, whatever its layout or width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Text,
    Number,
    Flag,
    Time,
    /// With a field named `n`.
    Struct,
    List(&'static Sort),
}

impl Sort {
    /// `None` if no function is tried on such columns.
    pub fn of(data_type: &DataType) -> Option<Self> {
        const ITEMS: &[Sort] = &[Sort::Text, Sort::Number, Sort::Flag, Sort::Time, Sort::Struct];
        match plain(data_type) {
            DataType::Boolean => Some(Self::Flag),
            DataType::Timestamp(..) => Some(Self::Time),
            DataType::Struct(fields) => fields.find("n").map(|_| Self::Struct),
            DataType::List(item) => {
                ITEMS.iter().find(|sort| Some(**sort) == Self::of(item.data_type())).map(Self::List)
            }
            other if other.is_numeric() => Some(Self::Number),
            _ => Some(Self::Text),
        }
    }
}

/// The operands that a function takes: one list of sorts for each way to call it.
pub type Signatures = &'static [&'static [Sort]];

pub struct Entry {
    pub name: &'static str,
    pub signatures: Signatures,
    pub options: &'static [Parameter],
    pub way: Way,
}

pub enum Way {
    /// A [`Call`] has the reference, the result's type and the typed call.
    Call(fn(&Options) -> Call),
    Rows {
        sees_nulls: bool,
        gives: Gives,
        answer: Answer,
        typed: Typed,
    },
    /// `any` or `all`, which `reduce.rs` checks.
    Reduction {
        decisive: bool,
    },
}

/// The result's type from those of the operands.
pub type Gives = fn(&[Operand<DataType>], &Options) -> DataType;
/// The result for one row. An integer may be of any size: the type decides what overflows.
pub type Answer = fn(&[Value], &Options) -> Value;

/// The expected error.
#[derive(Debug)]
pub struct Overflow;

impl Entry {
    /// Whether it also works on the items of lists, with these options.
    pub fn takes_items(&self, signature: &[Sort]) -> bool {
        const GIVE_LISTS: [&str; 6] = [
            "split",
            "regexp_split",
            "regexp_captures",
            "regexp_extract_all",
            "regexp_which_match",
            "regexp_first_captures",
        ];
        let takes_lists = signature.iter().any(|sort| matches!(sort, Sort::List(_)));
        !takes_lists
            && !GIVE_LISTS.contains(&self.name)
            && !matches!(self.way, Way::Reduction { .. })
    }

    pub fn is_on_items(&self, operands: &[Operand]) -> bool {
        let is_list = |operand: &Operand| matches!(operand.array().data_type(), DataType::List(_));
        operands.iter().any(is_list) && self.takes_items(self.signatures[0])
    }

    pub fn typed(&self, operands: &Operands, options: &Options) -> Result<Output, ArrowError> {
        match self.way {
            Way::Call(call) => {
                typed!(ArrayRef: |options| (rows) => call(options).apply(rows))(operands, options)
            }
            Way::Rows { typed, .. } => typed(operands, options),
            Way::Reduction { .. } => panic!("{} gives no column", self.name),
        }
    }

    /// For operands that are no dictionaries.
    pub fn result_type(&self, operands: &[Operand], options: &Options) -> DataType {
        let (on_items, operands) = (self.is_on_items(operands), with_adapted_constants(operands));
        let row_type = |array: &ArrayRef| match array.data_type() {
            DataType::List(item) if on_items => item.data_type().clone(),
            other => plain(other).clone(),
        };
        let types = Vec::from_iter(operands.iter().map(|operand| operand.map(row_type)));
        let result = match self.way {
            Way::Call(call) => call(options).result_type(types[0].column().unwrap()),
            Way::Rows { gives, .. } => gives(&types, options),
            Way::Reduction { .. } => DataType::Boolean,
        };
        if on_items { DataType::new_list(result, true) } else { result }
    }

    pub fn expected(
        &self,
        operands: &[Operand],
        options: &Options,
    ) -> Result<Vec<Value>, Overflow> {
        let operands = &with_adapted_constants(operands)[..];
        let columns = Vec::from_iter(operands.iter().map(|operand| read(operand.array())));
        let count = operands.iter().find_map(Operand::column).unwrap().len();
        let row = |row: usize| {
            let at = |operand: &Operand| if operand.column().is_some() { row } else { 0 };
            Vec::from_iter(operands.iter().zip(&columns).map(|(own, values)| &values[at(own)]))
        };
        let rows = Vec::from_iter((0..count).map(row));
        let values = match self.is_on_items(operands) {
            true => self.on_items(operands, &rows, options),
            false => self.on_rows(&rows, options),
        };
        let data_type = self.result_type(operands, options);
        values.into_iter().map(|value| convert(value, &data_type)).collect()
    }

    fn on_rows(&self, rows: &[Vec<&Value>], options: &Options) -> Vec<Value> {
        match self.way {
            Way::Call(call) => {
                let text =
                    |row: &Vec<&Value>| (*row[0] != Value::Null).then(|| row[0].as_str().into());
                call(options).expected(&Vec::from_iter(rows.iter().map(text)))
            }
            Way::Rows { sees_nulls, answer, .. } => {
                let answer = |row: &Vec<&Value>| match sees_nulls || !row.contains(&&Value::Null) {
                    true => answer(&Vec::from_iter(row.iter().copied().cloned()), options),
                    false => Value::Null,
                };
                rows.iter().map(answer).collect()
            }
            Way::Reduction { .. } => panic!("{} gives no column", self.name),
        }
    }

    /// A row is null if any of its lists is.
    fn on_items(
        &self,
        operands: &[Operand],
        rows: &[Vec<&Value>],
        options: &Options,
    ) -> Vec<Value> {
        let length = |row: &Vec<&Value>| {
            let mut lists = row.iter().zip(operands).filter(|(_, own)| own.column().is_some());
            lists.try_fold(0, |_, (list, _)| (**list != Value::Null).then(|| list.items().len()))
        };
        let mut items = Vec::new();
        for row in rows {
            items.extend((0..length(row).unwrap_or(0)).map(|item| {
                Vec::from_iter(row.iter().map(|value| match value {
                    Value::List(items) => &items[item],
                    constant => *constant,
                }))
            }));
        }
        let mut results = self.on_rows(&items, options).into_iter();
        let mut list = |length| Value::List(results.by_ref().take(length).collect());
        rows.iter().map(|row| length(row).map_or(Value::Null, &mut list)).collect()
    }
}

/// The type of the rows, whether or not a dictionary encodes them.
pub fn plain(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => values,
        plain => plain,
    }
}

/// A constant takes the type of a `Float32` column or of a `UInt64` beside it, if it fits.
fn with_adapted_constants(operands: &[Operand]) -> Vec<Operand> {
    let row_type = |operand: &Operand| match plain(operand.array().data_type()) {
        DataType::List(item) => item.data_type().clone(),
        other => other.clone(),
    };
    let column = operands
        .iter()
        .filter(|own| own.column().is_some())
        .map(row_type)
        .find(DataType::is_numeric);
    let wanted = column.or(operands.iter().map(row_type).find(|own| *own == DataType::UInt64));
    let adapt = |operand: &Operand| match (operand, &wanted) {
        (Operand::Constant(own), Some(wanted)) if own.data_type().is_numeric() => {
            let new = cast(own, wanted).unwrap();
            let class = |array: &ArrayRef| {
                let size = read(array)[0].as_f64().abs();
                (size == 0.0, size.is_finite())
            };
            let fits = match wanted {
                DataType::Float32 => own.is_null(0) || class(own) == class(&new),
                DataType::UInt64 => {
                    own.data_type().is_integer() && own.is_null(0) == new.is_null(0)
                }
                _ => false,
            };
            Operand::Constant(if fits { new } else { own.clone() })
        }
        _ => operand.clone(),
    };
    operands.iter().map(adapt).collect()
}

fn convert(value: Value, to: &DataType) -> Result<Value, Overflow> {
    match (value, to) {
        (Value::List(items), DataType::List(item)) => {
            let items = items.into_iter().map(|value| convert(value, item.data_type()));
            items.collect::<Result<_, _>>().map(Value::List)
        }
        (Value::Number(number), DataType::Float64) => Ok(Value::float(number as f64)),
        (Value::Number(number), DataType::Int64) if i64::try_from(number).is_err() => Err(Overflow),
        (value, _) => Ok(value),
    }
}
