//! Any function of the catalogue with its options and operands, checked against its reference.

use std::fmt;

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::DataType;
use arrow::error::Result;
use fastrand::Rng;
use gpu_arrow_strings::expr::col;

use super::columns::{Style, shape};
use super::layout::Layout;
use super::settings::SETTINGS;
use super::{Tester, assert_refused, batch_of};
use crate::support::{
    Entry, Operand, Operands, Options, Output, Sort, Value, by_name, entry, first_difference, read,
    shorten, validate,
};

pub struct Case {
    pub entry: &'static Entry,
    pub options: Options,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Host,
    Uploaded,
    Deferred,
}

impl Case {
    pub fn new(name: &str, options: Options, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { entry: entry(name), options, operands: operands.into_iter().collect() }
    }

    pub fn on_columns(name: &str, options: Options, columns: &[&ArrayRef]) -> Self {
        Self::new(name, options, columns.iter().map(|&column| Operand::Column(column.clone())))
    }

    /// Any call of the function on `count` rows.
    pub fn generate(rng: &mut Rng, entry: &'static Entry, count: usize) -> Self {
        let signature = rng.choice(entry.signatures).unwrap();
        let on_items = entry.takes_items(signature) && rng.u8(..4) == 0;
        let style = Style { layout: None, has_extremes: rng.u8(..3) == 0 };
        Self::in_style(rng, style, entry, signature, on_items, count)
    }

    /// Some operands may be constants, but never all.
    pub fn in_style(
        rng: &mut Rng,
        style: Style,
        entry: &'static Entry,
        signature: &[Sort],
        on_items: bool,
        count: usize,
    ) -> Self {
        let (shape, surely_a_column) = (shape(rng, count), rng.usize(..signature.len()));
        // The lists of one call differ in their nulls.
        let lists = |rng: &mut Rng, item: Sort| {
            let own =
                Vec::from_iter(shape.iter().map(|length| length.filter(|_| rng.u8(..40) > 0)));
            Operand::Column(style.lists(rng, item, if signature.len() > 1 { &own } else { &shape }))
        };
        let operand = |(place, sort): (usize, &Sort)| match *sort {
            Sort::List(item) => lists(rng, *item),
            sort if place != surely_a_column && rng.u8(..3) == 0 => constant(rng, style, sort),
            sort if on_items => lists(rng, sort),
            sort => Operand::Column(style.column(rng, sort, count)),
        };
        let operands = signature.iter().enumerate().map(operand).collect();
        Self { entry, options: Options::generate(rng, entry.options), operands }
    }

    /// By name.
    pub fn on_host(&self, t: &Tester) -> Result<ArrayRef> {
        self.run(t, Place::Host, false)
    }

    /// Checks the call by name, and gives its result unless that overflows.
    pub fn check_on_host(&self, t: &Tester) -> Option<ArrayRef> {
        self.check_ways(t, &[(Place::Host, false)])
    }

    /// Checks the call by name from host memory, and uploaded.
    pub fn check(&self, t: &Tester) {
        self.check_ways(t, &[(Place::Host, false), (Place::Uploaded, false)]);
    }

    /// Checks it typed and by name: from host memory, uploaded, and in a `Select`.
    pub fn check_every_way(&self, t: &Tester) {
        let places = [Place::Host, Place::Uploaded, Place::Deferred];
        let mut ways = places.map(|place| [(place, false), (place, true)]).concat();
        // Lists inside an `ArrayRef` go by name.
        let on_items = self.entry.is_on_items(&self.operands);
        ways.retain(|&(place, typed)| !(typed && on_items && place != Place::Deferred));
        self.check_ways(t, &ways);
    }

    /// Each place refuses it, by name.
    #[track_caller]
    pub fn assert_refused(&self, t: &Tester, cause: &str) {
        for place in [Place::Host, Place::Uploaded, Place::Deferred] {
            assert_refused(self.run(t, place, false), cause);
        }
    }

    fn check_ways(&self, t: &Tester, ways: &[(Place, bool)]) -> Option<ArrayRef> {
        let (expected, mut last) = (self.entry.expected(&self.operands, &self.options), None);
        for &(place, typed) in ways {
            let context = || format!("{self:?}, {place:?}, typed: {typed}, {:?}", *SETTINGS);
            match (self.run(t, place, typed), &expected) {
                (Ok(result), Ok(expected)) => {
                    assert_eq!(*result.data_type(), self.result_type(place), "{}", context());
                    self.compare(&result, expected, &context);
                    last = Some(result);
                }
                (Err(error), Err(_)) if error.to_string().to_lowercase().contains("overflow") => {}
                (Err(error), _) => panic!("{}: {error}", context()),
                (Ok(_), Err(overflow)) => panic!("{}: no {overflow:?}", context()),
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

    /// Text from one dictionary in host memory stays encoded.
    fn result_type(&self, place: Place) -> DataType {
        let plain = self.entry.result_type(&self.operands, &self.options);
        match (&self.operands[..], self.operands[0].array().data_type()) {
            ([_], encoded @ DataType::Dictionary(_, text))
                if place == Place::Host && **text == plain =>
            {
                encoded.clone()
            }
            _ => plain,
        }
    }

    fn run(&self, t: &Tester, place: Place, typed: bool) -> Result<ArrayRef> {
        let call = |operands: &Operands| match typed {
            true => self.entry.typed(operands, &self.options),
            false => by_name(self.entry.name, operands, &self.options),
        };
        let only = |output: Output| output.into_arrays().remove(0);
        match place {
            Place::Host => call(&Operands::Host(&t.engine, &self.operands)).map(only),
            Place::Uploaded => {
                let uploaded = self.operands.iter().map(|own| own.map(|column| t.upload(column)));
                call(&Operands::Uploaded(&Vec::from_iter(uploaded))).map(only)
            }
            Place::Deferred => {
                let named = || ["a", "b", "c"].into_iter().zip(&self.operands);
                let operands = Vec::from_iter(named().map(|(name, own)| own.map(|_| col(name))));
                let columns = named().filter_map(|(name, own)| Some((name, own.column()?.clone())));
                let select =
                    t.select().output("result", call(&Operands::Deferred(&operands))?.into_expr());
                Ok(select.run(&batch_of(columns))?["result"].clone())
            }
        }
    }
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
        let call = format!(
            "{}({}) {:?}",
            self.entry.name,
            Vec::from_iter(operands).join(", "),
            self.options
        );
        f.write_str(&shorten(&call))
    }
}
