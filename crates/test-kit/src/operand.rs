//! The operands of a call, and what they hold.

use arrow::array::{Array, ArrayRef, Datum, Scalar};
use arrow::datatypes::{DataType, Field, TimeUnit};
use gpu_arrow_strings::expr::lit;
use gpu_arrow_strings::interop::Mixed;

/// A column of any kind, or a constant.
#[derive(Clone, Debug)]
pub enum Operand<C = ArrayRef> {
    /// An array by default, but also an uploaded column, an expression or an index.
    Column(C),
    /// An array of one row.
    Constant(ArrayRef),
}

impl<C> Operand<C> {
    /// The same operand, with another kind of column.
    pub fn map<'a, D>(&'a self, convert: impl FnOnce(&'a C) -> D) -> Operand<D> {
        match self {
            Self::Column(column) => Operand::Column(convert(column)),
            Self::Constant(value) => Operand::Constant(value.clone()),
        }
    }

    /// `None` for a constant.
    pub fn column(&self) -> Option<&C> {
        let Self::Column(column) = self else { return None };
        Some(column)
    }
}

impl Operand {
    /// The column, or the constant's one row.
    pub fn array(&self) -> &ArrayRef {
        let (Self::Column(array) | Self::Constant(array)) = self;
        array
    }

    pub(crate) fn data_type(&self) -> &DataType {
        self.array().data_type()
    }

    /// An operand of the same kind that holds `array`.
    pub(crate) fn holding(&self, array: ArrayRef) -> Self {
        if self.column().is_some() { Self::Column(array) } else { Self::Constant(array) }
    }
}

impl Datum for Operand {
    fn get(&self) -> (&dyn Array, bool) {
        (self.array(), self.column().is_none())
    }
}

/// The operands as the library takes them.
pub fn mixed<C>(operands: &[Operand<C>]) -> Vec<Mixed<&C>> {
    let operands = operands.iter().map(|operand| match operand {
        Operand::Column(column) => Mixed::Column(column),
        Operand::Constant(value) => Mixed::Constant(lit(Scalar::new(value.clone()))),
    });
    operands.collect()
}

/// What an operand holds, whatever its layout or width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// Strings.
    Text,
    /// Integers or floats.
    Number,
    /// Integers alone.
    Integer,
    /// Booleans.
    Flag,
    /// Timestamps.
    Time,
    /// Structs with a field named `n`.
    Struct,
    /// Lists of these.
    List(&'static Sort),
}

impl Sort {
    /// Whether columns of this type are of this sort.
    pub fn admits(self, data_type: &DataType) -> bool {
        match (self, plain(data_type)) {
            (Self::Text, own) => own.is_string(),
            (Self::Number, own) => own.is_numeric(),
            (Self::Integer, own) => own.is_integer(),
            (Self::Flag, DataType::Boolean) | (Self::Time, DataType::Timestamp(..)) => true,
            (Self::Struct, DataType::Struct(fields)) => fields.find("n").is_some(),
            (Self::List(sort), DataType::List(item)) => sort.admits(item.data_type()),
            _ => false,
        }
    }

    /// The most ordinary type of this sort.
    pub fn usual_type(self) -> DataType {
        match self {
            Self::Text => DataType::Utf8,
            Self::Number | Self::Integer => DataType::Int64,
            Self::Flag => DataType::Boolean,
            Self::Time => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Self::Struct => DataType::Struct(vec![Field::new("n", DataType::Utf8, true)].into()),
            Self::List(item) => DataType::new_list(item.usual_type(), true),
        }
    }
}

/// The type of the rows, whether or not a dictionary encodes them.
pub fn plain(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => values,
        plain => plain,
    }
}
