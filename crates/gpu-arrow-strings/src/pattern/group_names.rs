//! A pattern's groups as they are written. The HIR drops one that is repeated zero times.

use std::collections::HashMap;

use regex_syntax::ast::{Ast, GroupKind};

use super::limits::{MAX_GROUPS, too_many_groups};
use crate::error::Result;

pub(super) struct GroupNames {
    /// By number, from the whole match on.
    names: Vec<Option<String>>,
    numbers: HashMap<String, usize>,
}

impl Default for GroupNames {
    fn default() -> Self {
        Self { names: vec![None], numbers: HashMap::new() }
    }
}

impl GroupNames {
    pub(super) fn new(ast: &Ast) -> Result<Self> {
        let mut groups = Self::default();
        groups.collect(ast);
        if groups.len() - 1 > MAX_GROUPS {
            return Err(too_many_groups());
        }
        Ok(groups)
    }

    /// Counting the whole match.
    pub(super) fn len(&self) -> usize {
        self.names.len()
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.names.iter().map(Option::as_deref)
    }

    pub(super) fn number_of(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// The parser's nesting limit bounds the recursion.
    fn collect(&mut self, ast: &Ast) {
        match ast {
            Ast::Group(group) => {
                match &group.kind {
                    GroupKind::CaptureIndex(_) => self.names.push(None),
                    GroupKind::CaptureName { name, .. } => {
                        self.numbers.insert(name.name.clone(), self.names.len());
                        self.names.push(Some(name.name.clone()));
                    }
                    GroupKind::NonCapturing(_) => {}
                }
                self.collect(&group.ast);
            }
            Ast::Repetition(repetition) => self.collect(&repetition.ast),
            Ast::Alternation(all) => all.asts.iter().for_each(|ast| self.collect(ast)),
            Ast::Concat(all) => all.asts.iter().for_each(|ast| self.collect(ast)),
            _ => {}
        }
    }
}
