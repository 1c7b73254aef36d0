//! From a filter and outputs to steps in order, and from those to a program for one schema.

use std::fmt;

use arrow_array::new_empty_array;
use arrow_schema::{DataType, Field, Schema};

use super::graph::{Graph, MAX_NODES, too_large};
use super::operation::{Op, Role};
use super::plumbing::{Keep, Pick, Repeat};
use super::{Expr, Id, Kind, Program};
use crate::column::dictionary::value_type;
use crate::column::layout::{check_column_type, check_extension};
use crate::column::nulls::{filled_in, has_untyped};
use crate::column::operands::{Type, item_type};
use crate::error::{Error, Result, in_context, invalid, wrong_type};

/// What the filter needs comes first, on all rows. The rest runs on the rows that pass.
pub(crate) struct Schedule {
    graph: Graph,
    lines: Vec<Line>,
    /// The lines of the mask, and of the list of the rows that pass if any step needs it.
    mask: Option<Id>,
    pick: Option<Id>,
    pub outputs: Vec<Id>,
}

struct Line {
    kind: Kind,
    operands: Vec<Id>,
    /// The node that it computes or moves.
    node: Id,
}

/// What a program's outputs are for.
#[derive(Clone, Copy)]
pub(crate) enum Outputs {
    /// The filter's mask follows them.
    Columns,
    ToReduce,
}

/// A schedule with its types.
pub(crate) struct Lowered {
    /// It gives the schedule's outputs, and then the mask if that was asked for.
    pub program: Program,
    pub inputs: Vec<Input>,
}

/// A column of the input, or a field of one.
#[derive(Clone)]
pub(crate) struct Input {
    pub column: String,
    /// Applied on the host, since the struct's other fields have types that the engine cannot hold.
    pub projections: Vec<Op>,
    /// What it is then given, if it holds nulls of no type.
    pub data_type: Option<DataType>,
}

/// What a line has become.
#[derive(Clone)]
enum Typed {
    Value(Id),
    /// Of use only to a projection, or once its nulls have a type.
    OnHost(Input, DataType),
    /// The rows in this list, of a column whose nulls have no type yet. Their use gives them one.
    Picked(Input, DataType, Id),
}

impl Schedule {
    pub(crate) fn new(filter: Option<&Expr>, outputs: &[&Expr], purpose: Outputs) -> Result<Self> {
        if outputs.len() > MAX_NODES {
            return Err(too_large());
        }
        let mut graph = Graph::default();
        let filter = filter.map(|filter| graph.add(filter)).transpose()?;
        let early_nodes = graph.nodes.len();
        let roots = outputs.iter().map(|output| graph.add(output)).collect::<Result<Vec<_>>>()?;

        // Inputs and constants are there from the start. A field of what the filter needed is
        // picked before the rows are, so that the other fields are not moved.
        let (mut is_constant, mut is_early) = (Vec::<bool>::new(), Vec::<bool>::new());
        for (node, (kind, operands)) in graph.nodes.iter().enumerate() {
            let all = |flags: &[bool]| operands.iter().all(|operand| flags[*operand]);
            let constant = !matches!(kind, Kind::Column(_)) && all(&is_constant);
            let is_free = !matches!(kind, Kind::Call(op) if op.role() != Role::Projection);
            is_early.push(
                filter.is_none() || node < early_nodes || constant || (is_free && all(&is_early)),
            );
            is_constant.push(constant);
        }

        let nodes = graph.nodes.clone();
        let mut schedule =
            Self { graph, lines: Vec::new(), mask: None, pick: None, outputs: Vec::new() };
        let (mut early, mut late) = (vec![0; nodes.len()], vec![None; nodes.len()]);
        for (node, (kind, operands)) in nodes.iter().enumerate().filter(|(node, _)| is_early[*node])
        {
            early[node] = schedule.add(
                kind.clone(),
                operands.iter().map(|each| early[*each]).collect(),
                node,
            );
        }
        schedule.mask = filter.map(|node| match is_constant[node] {
            true => schedule.call(Repeat::MASK, vec![early[node]], node),
            false => early[node],
        });
        if let (Some(node), Some(mask), false) = (filter, schedule.mask, roots.is_empty()) {
            schedule.pick = Some(schedule.call(Pick, vec![mask], node));
        }
        let passing = |schedule: &mut Self, late: &mut [Option<Id>], node: Id| match schedule.pick {
            Some(pick) if !is_constant[node] => *late[node]
                .get_or_insert_with(|| schedule.call(Keep::BY_LIST, vec![early[node], pick], node)),
            _ => early[node],
        };
        for (node, (kind, operands)) in
            nodes.iter().enumerate().filter(|(node, _)| !is_early[*node])
        {
            let operands =
                operands.iter().map(|each| passing(&mut schedule, &mut late, *each)).collect();
            late[node] = Some(schedule.add(kind.clone(), operands, node));
        }
        for node in roots {
            let line = passing(&mut schedule, &mut late, node);
            let line = if is_constant[node] {
                let is_mask = matches!(purpose, Outputs::ToReduce);
                schedule.call(if is_mask { Repeat::MASK } else { Repeat::VALUE }, vec![line], node)
            } else {
                line
            };
            schedule.outputs.push(line);
        }
        Ok(schedule)
    }

    /// Checks every type against `schema`.
    pub(crate) fn lower(&self, schema: &Schema, outputs: Outputs) -> Result<Lowered> {
        let mut lowered = Lowered { program: Program::default(), inputs: Vec::new() };
        let (untyped_outputs, gives_mask) = match outputs {
            Outputs::Columns => (&DataType::Utf8, true),
            Outputs::ToReduce => (&DataType::Boolean, false),
        };
        let (mut typed, mut ordered) = (Vec::new(), Vec::new());
        let mut fields: Vec<Option<&Field>> = Vec::new();
        for (number, line) in self.lines.iter().enumerate() {
            let context = |error| self.in_context(error, number);
            let field = match &line.kind {
                Kind::Column(name) => Some(schema.field(column_index(schema, name)?)),
                Kind::Call(op) => fields[line.operands[0]]
                    .and_then(|structs| op.taken_field(value_type(structs.data_type()))),
                _ => None,
            };
            fields.push(field);
            let is_ordered = field.and_then(Field::dict_is_ordered) == Some(true);
            ordered.push(match &line.kind {
                Kind::Call(op) => {
                    let has_ordered = line.operands.iter().any(|line| ordered[*line]);
                    op.categories().check(has_ordered).map_err(context)? || is_ordered
                }
                _ => is_ordered,
            });
            typed.push(lowered.add(line, field, &typed).map_err(context)?);
            if self.mask == Some(number) {
                typed[number] = lowered.typed_as(&typed[number], &DataType::Boolean)?;
                let found = lowered.program.data_type(typed[number].id().map_err(context)?);
                if *found != DataType::Boolean {
                    let error = wrong_type(format!("a filter must give booleans, not {found}"));
                    return Err(context(error));
                }
            }
        }
        for &line in &self.outputs {
            typed[line] = lowered.typed_as(&typed[line], untyped_outputs)?;
        }
        let id = |line: Id| typed[line].id().map_err(|error| self.in_context(error, line));
        if let Some(pick) = self.pick {
            lowered.program.set_pick(id(pick)?);
        }
        let outputs = self.outputs.iter().copied().chain(self.mask.filter(|_| gives_mask));
        let outputs = outputs.map(id).collect::<Result<Vec<_>>>()?;
        Ok(Lowered { program: lowered.program.with_outputs(outputs), ..lowered })
    }

    /// The names of the columns that it reads.
    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter_map(|line| match &line.kind {
            Kind::Column(name) => Some(name.as_str()),
            _ => None,
        })
    }

    fn in_context(&self, error: Error, line: Id) -> Error {
        match self.graph.expr(self.lines[line].node) {
            Some(expr) => in_context(error, expr),
            None => error,
        }
    }

    fn call(&mut self, op: impl Into<Op>, operands: Vec<Id>, node: Id) -> Id {
        self.add(Kind::Call(op.into()), operands, node)
    }

    fn add(&mut self, kind: Kind, operands: Vec<Id>, node: Id) -> Id {
        self.lines.push(Line { kind, operands, node });
        self.lines.len() - 1
    }
}

impl Lowered {
    /// `field` is that of the line's column, if it is one.
    fn add(&mut self, line: &Line, field: Option<&Field>, earlier: &[Typed]) -> Result<Typed> {
        match (&line.kind, field) {
            (Kind::Column(name), Some(field)) => {
                check_extension(field)?;
                let input =
                    Input { column: name.clone(), projections: Vec::new(), data_type: None };
                Ok(self.add_input(input, field.data_type()))
            }
            (Kind::Constant(array), _) => self.program.constant(array.clone()).map(Typed::Value),
            (Kind::Call(op), _) => match line.operands.first().map(|line| &earlier[*line]) {
                Some(Typed::OnHost(input, data_type))
                    if op.role() == Role::Projection
                        && !item_type(value_type(data_type)).is_null() =>
                {
                    let mut input = input.clone();
                    input.projections.push(op.clone());
                    let field = Program::project(op, new_empty_array(data_type))?;
                    Ok(self.add_input(input, field.data_type()))
                }
                Some(Typed::OnHost(input, data_type))
                    if *op == Op::from(Keep::BY_LIST) && has_untyped(data_type) =>
                {
                    let pick = earlier[line.operands[1]].id()?;
                    Ok(Typed::Picked(input.clone(), data_type.clone(), pick))
                }
                _ => {
                    let operands = Vec::from_iter(line.operands.iter().map(|line| &earlier[*line]));
                    self.call(op, &operands).map(Typed::Value)
                }
            },
            _ => unreachable!("only an uploaded column has such an expression"),
        }
    }

    fn call(&mut self, op: &Op, operands: &[&Typed]) -> Result<Id> {
        let types = Vec::from_iter(operands.iter().map(|operand| match operand {
            Typed::Value(id) => self.program.type_of(*id),
            Typed::OnHost(_, own) | Typed::Picked(_, own, _) => {
                Type { data_type: value_type(own), is_constant: false }
            }
        }));
        let wanted = Vec::from_iter((0..types.len()).map(|position| op.type_for(position, &types)));
        let ids = operands.iter().zip(wanted).map(|(operand, wanted)| match wanted {
            Some(wanted) => self.typed_as(operand, &wanted)?.id(),
            None => operand.id(),
        });
        let ids = ids.collect::<Result<_>>()?;
        self.program.call(op, ids)
    }

    /// The same column, with this type for any nulls that have none.
    fn typed_as(&mut self, line: &Typed, wanted: &DataType) -> Result<Typed> {
        Ok(match line {
            Typed::OnHost(input, own) if has_untyped(own) => {
                let data_type = filled_in(value_type(own), wanted);
                let input = Input { data_type: Some(data_type.clone()), ..input.clone() };
                self.add_input(input, &data_type)
            }
            Typed::Picked(input, own, pick) => {
                let all =
                    self.typed_as(&Typed::OnHost(input.clone(), own.clone()), wanted)?.id()?;
                Typed::Value(
                    self.program.call(&Keep::BY_LIST.into(), [all, *pick].into_iter().collect())?,
                )
            }
            other => other.clone(),
        })
    }

    fn add_input(&mut self, input: Input, data_type: &DataType) -> Typed {
        if check_column_type(value_type(data_type)).is_err() {
            return Typed::OnHost(input, data_type.clone());
        }
        self.inputs.push(input);
        Typed::Value(self.program.input(value_type(data_type)))
    }
}

impl Typed {
    fn id(&self) -> Result<Id> {
        match self {
            Self::Value(id) => Ok(*id),
            Self::OnHost(_, data_type) | Self::Picked(_, data_type, _) => {
                Err(check_column_type(value_type(data_type)).expect_err("it stayed for its type"))
            }
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, line) in self.lines.iter().enumerate() {
            let operands = line.operands.iter().map(|operand| format!("%{operand}")).collect();
            writeln!(f, "%{id} = {}", line.kind.print(operands))?;
        }
        self.mask.iter().try_for_each(|mask| writeln!(f, "filter %{mask}"))
    }
}

pub(crate) fn column_index(schema: &Schema, name: &str) -> Result<usize> {
    const MAX_LISTED: usize = 20;
    let names = schema.fields().iter().map(|field| field.name());
    let mut found = names.clone().enumerate().filter(|(_, own)| *own == name);
    match (found.next(), found.next()) {
        (Some((index, _)), None) => Ok(index),
        (Some(_), Some(_)) => Err(invalid(format!("the input has two columns named {name:?}"))),
        (None, _) => {
            let more = if names.len() > MAX_LISTED { " and more" } else { "" };
            let names = Vec::from_iter(names.take(MAX_LISTED));
            Err(invalid(format!("there is no column {name:?}; the input has {names:?}{more}")))
        }
    }
}
