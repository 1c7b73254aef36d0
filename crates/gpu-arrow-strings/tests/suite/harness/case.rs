//! Any function of the catalogue with its options and operands, checked against its reference.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field};
use arrow::error::{ArrowError, Result};
use fastrand::Rng;
use gpu_arrow_strings::catalogue::FunctionKind;
use gpu_arrow_strings::expr::{Expr, col};
use gpu_arrow_strings::{DeviceArray, Function};
use test_kit::{
    Call, Form, Operand, Options, Sort, Value, first_difference, forms, mixed, read, shorten,
    validate,
};

use super::calls::Fetch;
use super::columns::{Style, shape};
use super::layout::Layout;
use super::settings::SETTINGS;
use super::{Tester, assert_refused, batch_of};

pub struct Case {
    pub call: Call,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Host,
    Uploaded,
    Deferred,
}

impl Case {
    pub fn new(name: &str, options: Options, operands: impl IntoIterator<Item = Operand>) -> Self {
        let call = Call::new(Function::named(name).unwrap(), options);
        Self { call, operands: operands.into_iter().collect() }
    }

    pub fn on_columns(name: &str, options: Options, columns: &[&ArrayRef]) -> Self {
        Self::new(name, options, columns.iter().map(|&column| Operand::Column(column.clone())))
    }

    /// Any call of the function on `count` rows.
    pub fn generate(rng: &mut Rng, function: &'static Function, count: usize) -> Self {
        let may_be_on_items = rng.bool();
        let forms = forms(function).iter().filter(|form| may_be_on_items || !form.on_items);
        let form = rng.choice(Vec::from_iter(forms)).unwrap();
        let style = Style { layout: None, has_extremes: rng.u8(..3) == 0 };
        Self::in_style(rng, style, function, form, count)
    }

    /// Some operands may be constants, but never all.
    pub fn in_style(
        rng: &mut Rng,
        style: Style,
        function: &'static Function,
        Form { sorts, on_items }: &Form,
        count: usize,
    ) -> Self {
        let (shape, surely_a_column) = (shape(rng, count), rng.usize(..sorts.len()));
        // The lists of one call differ in their nulls.
        let lists = |rng: &mut Rng, item: Sort| {
            let own =
                Vec::from_iter(shape.iter().map(|length| length.filter(|_| rng.u8(..40) > 0)));
            Operand::Column(style.lists(rng, item, if sorts.len() > 1 { &own } else { &shape }))
        };
        let operand = |(place, sort): (usize, &Sort)| match *sort {
            Sort::List(item) => lists(rng, *item),
            sort if place != surely_a_column && rng.u8(..3) == 0 => constant(rng, style, sort),
            sort if *on_items => lists(rng, sort),
            sort => Operand::Column(style.column(rng, sort, count)),
        };
        let operands = sorts.iter().enumerate().map(operand).collect();
        Self { call: Call::generate(rng, function, sorts), operands }
    }

    /// The usual call, on operands whose strings are slices of `text`, which is no dictionary.
    pub fn around(
        rng: &mut Rng,
        function: &'static Function,
        sorts: &[Sort],
        text: &ArrayRef,
    ) -> Self {
        // Each operand is a row further on than the one before, so that they differ.
        let shift = usize::from(sorts.len() > 1 && text.len() > 1);
        let operand = |(place, sort): (usize, &Sort)| {
            Operand::Column(holding(rng, *sort, text.slice(place % 2 * shift, text.len() - shift)))
        };
        let operands = sorts.iter().enumerate().map(operand).collect();
        Self { call: Call::usual(function, sorts), operands }
    }

    pub fn on_host(&self, t: &Tester) -> Result<ArrayRef> {
        self.run(t, Place::Host)
    }

    /// Checks the call, and gives its result unless a row must be refused.
    pub fn check_on_host(&self, t: &Tester) -> Option<ArrayRef> {
        self.check_by(t, &[Place::Host], &|place| self.run(t, place))
    }

    /// Checks the call from host memory, and uploaded.
    pub fn check(&self, t: &Tester) {
        self.check_by(t, &[Place::Host, Place::Uploaded], &|place| self.run(t, place));
    }

    /// Checks it in a `Select` too.
    pub fn check_everywhere(&self, t: &Tester) {
        self.check_by(t, self.places(), &|place| self.run(t, place));
    }

    #[track_caller]
    pub fn assert_refused(&self, t: &Tester, cause: &str) {
        for place in self.places() {
            assert_refused(self.run(t, *place), cause);
        }
    }

    pub fn places(&self) -> &'static [Place] {
        match self.call.function().kind() {
            FunctionKind::Reduction => &[Place::Host, Place::Uploaded],
            _ => &[Place::Host, Place::Uploaded, Place::Deferred],
        }
    }

    /// Checks what `run` gives in each place, and gives the last result.
    pub fn check_by(
        &self,
        t: &Tester,
        places: &[Place],
        run: &dyn Fn(Place) -> Result<ArrayRef>,
    ) -> Option<ArrayRef> {
        let (expected, mut last) = (self.call.expected(&self.operands), None);
        for &place in places {
            let context = || format!("{self:?}, {place:?}, {:?}", *SETTINGS);
            match (run(place), &expected) {
                (Ok(result), Ok(expected)) => {
                    let promised = promised_type(&self.call, &self.operands, place == Place::Host);
                    assert_eq!(*result.data_type(), promised, "{}", context());
                    self.compare(&result, expected, &context);
                    last = Some(result);
                }
                (Err(error), Err(refusal)) if has_the_cause(&error, refusal) => {}
                (Err(error), expected) => {
                    panic!("{}: {error}; {:?}", context(), expected.as_ref().err())
                }
                (Ok(_), Err(refusal)) => panic!("{}: accepted, despite {refusal}", context()),
            }
            t.note_fallback(context);
        }
        last
    }

    fn compare(&self, result: &ArrayRef, expected: &[Value], context: &dyn Fn() -> String) {
        validate(result).unwrap_or_else(|error| panic!("{}: {error}", context()));
        assert_eq!(result.null_count(), result.logical_null_count(), "{}", context());
        if let Some((row, difference)) = first_difference(&read(result), expected) {
            let value = |operand: &Operand| match operand {
                Operand::Column(column) => read(column).into_iter().nth(row),
                Operand::Constant(value) => read(value).pop(),
            };
            let input = format!("{:?}", Vec::from_iter(self.operands.iter().map(value)));
            panic!("{}: {difference}\n   input: {}", context(), shorten(&input));
        }
    }

    /// By name.
    pub fn run(&self, t: &Tester, place: Place) -> Result<ArrayRef> {
        match place {
            Place::Host => {
                let bound = self.operands.iter().map(|own| own.map(|column| t.engine.bind(column)));
                self.call.run(mixed(&Vec::from_iter(bound)))
            }
            Place::Uploaded => Ok(self.call.run(mixed(&self.uploaded(t)))?.fetch()?.remove(0)),
            Place::Deferred => self.select(t, self.call.run(mixed(&self.deferred()))?),
        }
    }

    pub fn uploaded(&self, t: &Tester) -> Vec<Operand<DeviceArray<ArrayRef>>> {
        self.operands.iter().map(|own| own.map(|column| t.upload(column))).collect()
    }

    /// Each column is named by its place among the operands.
    pub fn deferred(&self) -> Vec<Operand<Expr>> {
        let operands = self.operands.iter().enumerate();
        operands.map(|(place, own)| own.map(|_| col(place.to_string()))).collect()
    }

    /// Runs an expression of the [`deferred`](Self::deferred) operands.
    pub fn select(&self, t: &Tester, expr: Expr) -> Result<ArrayRef> {
        let names = Vec::from_iter((0..self.operands.len()).map(|place| place.to_string()));
        let named = names.iter().zip(&self.operands);
        let columns = named.filter_map(|(name, own)| Some((name.as_str(), own.column()?.clone())));
        Ok(t.select().output("result", expr).run(&batch_of(columns))?["result"].clone())
    }
}

/// Text from one dictionary in host memory stays encoded.
pub fn promised_type(call: &Call, operands: &[Operand], is_on_host: bool) -> DataType {
    let plain = call.result_type(operands);
    match (operands, operands[0].array().data_type()) {
        ([_], encoded @ DataType::Dictionary(_, text)) if is_on_host && **text == plain => {
            encoded.clone()
        }
        _ => plain,
    }
}

/// Whether the library's error says what the reference's does.
fn has_the_cause(error: &ArrowError, refusal: &ArrowError) -> bool {
    let message = error.to_string();
    match refusal {
        ArrowError::ArithmeticOverflow(_) => message.to_lowercase().contains("overflow"),
        ArrowError::DivideByZero => message.contains("zero"),
        ArrowError::ParseError(row) => {
            // The message has only the start of a long row.
            let start = format!("{:?}", &row[..row.floor_char_boundary(100)]);
            message.contains(&start[..start.len() - 1])
        }
        _ => false,
    }
}

pub fn holds_text(sort: &Sort) -> bool {
    matches!(sort, Sort::Text | Sort::Struct | Sort::List(Sort::Text | Sort::Struct))
}

/// A column of this sort whose strings are `text`. Lists have up to three items each.
fn holding(rng: &mut Rng, sort: Sort, text: ArrayRef) -> ArrayRef {
    match sort {
        Sort::Text => text,
        Sort::Struct => Arc::new(StructArray::from(batch_of([("n", text)]))),
        Sort::List(item) => Arc::new(in_lists(holding(rng, *item, text))),
        other => Style::default().column(rng, other, text.len()),
    }
}

/// Three items a row, and those that are left in the last.
pub fn in_lists(items: ArrayRef) -> ListArray {
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    let lengths = (0..items.len()).step_by(3).map(|first| (items.len() - first).min(3));
    ListArray::new(field, OffsetBuffer::from_lengths(lengths), items, None)
}

/// It may be null.
pub fn constant(rng: &mut Rng, style: Style, sort: Sort) -> Operand {
    Operand::Constant(Style { layout: Some(Layout::PLAIN), ..style }.column(rng, sort, 1))
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operands = self.operands.iter().map(|operand| match operand {
            Operand::Column(column) => format!("{} rows of {}", column.len(), column.data_type()),
            Operand::Constant(value) => format!("the {} {:?}", value.data_type(), read(value)[0]),
        });
        write!(f, "{:?} on {}", self.call, shorten(&Vec::from_iter(operands).join(", ")))
    }
}
