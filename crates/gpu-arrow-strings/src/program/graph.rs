//! Expressions as a list of distinct nodes, each after its operands.

use std::collections::HashMap;
use std::sync::Arc;

use super::operation::Op;
use super::{Expr, Id, Kind, constant};
use crate::error::{Error, Result, invalid};

/// The distinct columns, constants and calls in a `Select`, and also its outputs and the operands
/// of one call.
pub(crate) const MAX_NODES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: Vec<(Kind, Vec<Id>)>,
    by_content: HashMap<Key, Id>,
    /// Holds each expression too, so that no other takes its address.
    by_address: HashMap<usize, (Id, Expr)>,
}

#[derive(Hash, PartialEq, Eq)]
enum Key {
    Column(String),
    /// Its type and printed value, and then its place among those that differ all the same.
    Constant(String, usize),
    Uploaded(usize),
    Call(Op, Vec<Id>),
}

pub(crate) fn too_large() -> Error {
    invalid(format!("too large an expression: the limit is {MAX_NODES} steps, outputs or operands"))
}

fn address(expr: &Expr) -> usize {
    Arc::as_ptr(&expr.0).addr()
}

impl Graph {
    /// Adds what is new of `root`, without recursion.
    pub(crate) fn add(&mut self, root: &Expr) -> Result<Id> {
        if root.depth() >= MAX_NODES {
            return Err(too_large());
        }
        let mut open = vec![root];
        while let Some(&expr) = open.last() {
            if expr.0.operands.len() > MAX_NODES {
                return Err(too_large());
            }
            let before = open.len();
            open.extend(
                expr.0.operands.iter().rev().filter(|operand| self.id_of(operand).is_none()),
            );
            if open.len() == before {
                open.pop();
                let id = self.intern(expr)?;
                self.by_address.insert(address(expr), (id, expr.clone()));
            }
        }
        Ok(self.id_of(root).expect("it was just added"))
    }

    /// An expression for a node, for messages.
    pub(super) fn expr(&self, id: Id) -> Option<&Expr> {
        self.by_address.values().find(|(own, _)| *own == id).map(|(_, expr)| expr)
    }

    fn id_of(&self, expr: &Expr) -> Option<Id> {
        self.by_address.get(&address(expr)).map(|(id, _)| *id)
    }

    fn intern(&mut self, expr: &Expr) -> Result<Id> {
        let operands: Vec<Id> =
            expr.0.operands.iter().filter_map(|each| self.id_of(each)).collect();
        let key = match &expr.0.kind {
            Kind::Column(name) => Key::Column(name.clone()),
            Kind::Constant(array) => {
                let printed = format!("{} {}", array.data_type(), constant::print(array));
                let fits = |key: &Key| match self.by_content.get(key).map(|id| &self.nodes[*id].0) {
                    Some(Kind::Constant(known)) => known == array,
                    _ => true,
                };
                (0..)
                    .map(|place| Key::Constant(printed.clone(), place))
                    .find(fits)
                    .expect("one is free")
            }
            Kind::Uploaded(_) => Key::Uploaded(address(expr)),
            Kind::Call(op) => Key::Call(op.clone(), operands.clone()),
        };
        let id = *self.by_content.entry(key).or_insert(self.nodes.len());
        if id == self.nodes.len() {
            self.nodes.push((expr.0.kind.clone(), operands));
        }
        if id < MAX_NODES { Ok(id) } else { Err(too_large()) }
    }
}
