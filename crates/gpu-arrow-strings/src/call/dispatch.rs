//! From an operation and its operands, wherever those live, to its result.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{ArrowError, DataType};

use super::input::Column;
use super::operand::{self, Operands};
use super::sealed::{FromOutput, Home, Output, Source, Token};
use crate::column::dictionary;
use crate::column::layout::{Rows, check_column_type};
use crate::column::nulls::{has_untyped, typed};
use crate::column::operands::{Few, Type};
use crate::column::table::Table;
use crate::engine::{Engine, Resident};
use crate::error::{Result, check_lengths, invalid, wrong_type};
use crate::program::graph::{MAX_NODES, too_large};
use crate::program::operation::{Op, Role};
use crate::program::{Expr, Operand, Program};

/// A typed call on one column.
pub(crate) fn run<C: Column + ?Sized, R: FromOutput>(
    column: &C,
    op: impl Into<Op>,
) -> Result<R, ArrowError> {
    Ok(typed_call(op.into(), vec![column.source(Token)], C::Home::TAKES_LISTS)?)
}

/// A typed call on a column and one more operand. The column alone says what comes back.
pub(crate) fn run_beside<C: Column + ?Sized, R: FromOutput>(
    column: &C,
    other: impl operand::Operand,
    op: impl Into<Op>,
) -> Result<R, ArrowError> {
    let sources = vec![column.source(Token), other.operand(Token)];
    Ok(typed_call(op.into(), sources, C::Home::TAKES_LISTS)?)
}

/// A typed call on several operands.
pub(crate) fn run_on<O: Operands, R: FromOutput>(
    operands: O,
    op: impl Into<Op>,
) -> Result<R, ArrowError> {
    Ok(typed_call(op.into(), operands.operands(Token), O::Home::TAKES_LISTS)?)
}

fn typed_call<R: FromOutput>(op: Op, sources: Vec<Source>, takes_lists: bool) -> Result<R> {
    if !takes_lists && op.role() != Role::Rows {
        let mut types = sources.iter().flat_map(Source::data_types);
        if let Some(lists) = types.find(|data_type| matches!(data_type, DataType::List(_))) {
            return Err(wrong_type(format!(
                "expected one value a row, not {lists}: pass the lists as a ListArray, or call {} by name",
                op.name()
            )));
        }
    }
    R::from_output(call(op, sources)?)
}

impl Source<'_> {
    /// One for each batch; none for an expression.
    pub(crate) fn data_types(&self) -> impl Iterator<Item = &DataType> {
        let (batches, column) = match self {
            Self::Host(_, batches) => (&batches[..], None),
            Self::Device(column) => (&[][..], Some(column.data_type())),
            Self::Expr(_) => (&[][..], None),
        };
        batches.iter().map(|batch| batch.data_type()).chain(column)
    }
}

pub(crate) fn call(mut op: Op, mut sources: Vec<Source>) -> Result<Output> {
    if let [_, Source::Expr(last)] = &sources[..]
        && let Some(text) = last.as_constant().and_then(|row| Rows::of(row).ok()?.get(0))
        && let Some(faster) = op.with_constant(text)
    {
        (op, _) = (faster, sources.pop());
    }
    if sources.len() > MAX_NODES {
        return Err(too_large());
    }
    match sources.iter().find(|source| !matches!(source, Source::Expr(_))) {
        Some(Source::Host(..)) => {
            let mut engines = sources.iter().filter_map(|source| match source {
                Source::Host(engine, _) => *engine,
                _ => None,
            });
            let engine = Engine::or_global(engines.next())?;
            if !engines.all(|other| other.is_same(engine)) {
                return Err(invalid("the columns are bound to different engines"));
            }
            let columns = operands(&sources, |source| match source {
                Source::Host(_, batches) => Some(&batches[..]),
                _ => None,
            });
            on_host(engine, &op, &columns?).map(Output::Host)
        }
        Some(_) => {
            let columns = operands(&sources, |source| match source {
                Source::Device(column) => Some(*column),
                _ => None,
            });
            Resident::call(&op, &columns?).map(Output::Device)
        }
        None => {
            let operands = sources.into_iter().filter_map(|source| match source {
                Source::Expr(expr) => Some(expr),
                _ => None,
            });
            Ok(Output::Expr(Expr::call(op, operands.collect())))
        }
    }
}

/// Each source as a constant, or as the kind of column that `column` picks.
fn operands<'s, 'a, C>(
    sources: &'s [Source<'a>],
    column: impl Fn(&'s Source<'a>) -> Option<C>,
) -> Result<Few<Operand<C>>> {
    let operand = |source: &'s Source<'a>| match source {
        Source::Expr(expr) => expr.as_constant().cloned().map(Operand::Constant),
        other => column(other).map(Operand::Column),
    };
    let mixed =
        || wrong_type("host arrays, uploaded columns and expressions do not mix in one call");
    sources.iter().map(operand).collect::<Option<_>>().ok_or_else(mixed)
}

fn on_host(engine: &Engine, op: &Op, operands: &[Operand<&[&dyn Array]>]) -> Result<Vec<ArrayRef>> {
    let columns = Few::from_iter(operands.iter().filter_map(Operand::column).copied());
    if let Some(other) = columns.iter().find(|other| other.len() != columns[0].len()) {
        let (left, right) = (columns[0].len(), other.len());
        return Err(invalid(format!(
            "the columns differ in their number of batches: {left} and {right}"
        )));
    }
    if columns.iter().copied().flatten().any(|batch| has_untyped(batch.data_type())) {
        return with_typed_nulls(engine, op, operands);
    }
    // A struct's other fields may have types that the engine cannot hold.
    let is_foreign = |batch: &&dyn Array| check_column_type(batch.data_type()).is_err();
    if op.role() == Role::Projection && columns[0].iter().any(is_foreign) {
        let project = |batch: &&dyn Array| {
            let plain = dictionary::unpack(*batch)?;
            Program::project(op, plain.unwrap_or_else(|| batch.slice(0, batch.len())))
        };
        return columns[0].iter().map(project).collect();
    }
    // A function of one dictionary runs on the distinct values. Beside others it is unpacked.
    let is_by_values = operands.len() == 1 && op.keeps_nulls();
    let has_dictionary = || columns[0].iter().any(|batch| batch.as_any_dictionary_opt().is_some());
    match on_batches(engine, op, operands, is_by_values) {
        // That counted the dictionary's values, and not its rows.
        Err(error) if error.is_of_a_row() && is_by_values && has_dictionary() => {
            on_batches(engine, op, operands, false).and(Err(error))
        }
        outcome => outcome,
    }
}

/// Calls `op` once each batch of nulls has the type that it needs.
fn with_typed_nulls(
    engine: &Engine,
    op: &Op,
    operands: &[Operand<&[&dyn Array]>],
) -> Result<Vec<ArrayRef>> {
    let mut columns = vec![Vec::new(); operands.len()];
    for batch in 0..operands.iter().find_map(Operand::column).map_or(0, |column| column.len()) {
        let types = Vec::from_iter(operands.iter().map(|operand| match operand {
            Operand::Column(column) => Type {
                data_type: dictionary::value_type(column[batch].data_type()),
                is_constant: false,
            },
            Operand::Constant(array) => Type { data_type: array.data_type(), is_constant: true },
        }));
        for (position, operand) in operands.iter().enumerate() {
            if let Operand::Column(column) = operand {
                let wanted = op.type_for(position, &types);
                let wanted = wanted.as_ref().unwrap_or(types[position].data_type);
                columns[position].push(typed(column[batch], wanted)?);
            }
        }
    }
    let columns =
        Vec::from_iter(columns.iter().map(|own| Vec::from_iter(own.iter().map(AsRef::as_ref))));
    let operands = operands.iter().zip(&columns).map(|(operand, column)| match operand {
        Operand::Column(_) => Operand::Column(&column[..]),
        constant => constant.clone(),
    });
    on_host(engine, op, &Vec::from_iter(operands))
}

fn on_batches(
    engine: &Engine,
    op: &Op,
    operands: &[Operand<&[&dyn Array]>],
    is_by_values: bool,
) -> Result<Vec<ArrayRef>> {
    let columns = Few::from_iter(operands.iter().filter_map(Operand::column).copied());
    let compact =
        |batch: &&dyn Array| if is_by_values { dictionary::compact(*batch) } else { Ok(None) };
    let dictionaries = columns[0].iter().map(compact).collect::<Result<Vec<_>>>()?;
    let input = |column: usize, batch: usize| match &dictionaries[batch] {
        Some(dictionary) => dictionary.as_any_dictionary().values().as_ref(),
        None => columns[column][batch],
    };

    // Batches of the same types go together, and all are checked before any work.
    let mut groups: Vec<(Program, Table)> = Vec::new();
    for batch in 0..columns[0].len() {
        let arrays = |batch| (0..columns.len()).map(move |column| input(column, batch));
        let rows = input(0, batch).len();
        arrays(batch).try_for_each(|array| check_lengths(rows, array.len()))?;
        if batch == 0
            || !arrays(batch).map(Array::data_type).eq(arrays(batch - 1).map(Array::data_type))
        {
            let mut arrays = arrays(batch);
            let typed = Vec::from_iter(operands.iter().map(|operand| match operand {
                Operand::Column(_) => Operand::Column(arrays.next().expect("each column has one")),
                Operand::Constant(array) => Operand::Constant(array.clone()),
            }));
            let program =
                Program::of_call(op, &typed, |array| dictionary::value_type(array.data_type()))?;
            groups.push((program, Table::new(columns.len())));
        }
        groups.last_mut().expect("the first batch made one").1.add_batch(rows, arrays(batch));
    }
    let (mut results, mut rows) = (Vec::with_capacity(dictionaries.len()), 0);
    for (program, table) in &groups {
        let outputs = engine.run(program, table).map_err(|error| error.after_rows(rows))?;
        results.extend(outputs.into_iter().flatten());
        rows += table.rows();
    }
    let spread = |(result, dictionary): (ArrayRef, &Option<ArrayRef>)| match dictionary {
        Some(dictionary) => dictionary::spread(dictionary, result),
        None => Ok(result),
    };
    results.into_iter().zip(&dictionaries).map(spread).collect()
}
