//! A pattern's groups as they are written. The HIR drops one that is repeated zero times.

use std::collections::HashMap;

use super::limits::{MAX_GROUPS, too_many_groups};
use crate::error::Result;

/// A name that several groups share has a number of its own, after those of all groups. It stands
/// for the first of them that took part in a match.
pub(crate) struct GroupNames {
    /// By number, from the whole match on.
    names: Vec<Option<String>>,
    numbers: HashMap<String, usize>,
    /// For each number, the groups that it stands for.
    members: Vec<Vec<usize>>,
}

impl Default for GroupNames {
    fn default() -> Self {
        Self { names: vec![None], numbers: HashMap::new(), members: vec![vec![0]] }
    }
}

impl GroupNames {
    /// `names` are those of group 1 and on.
    pub(super) fn new<'a>(names: impl Iterator<Item = Option<&'a str>>) -> Result<Self> {
        let names =
            Vec::from_iter([None].into_iter().chain(names).map(|name| name.map(Into::into)));
        if names.len() - 1 > MAX_GROUPS {
            return Err(too_many_groups());
        }
        let mut members = Vec::from_iter((0..names.len()).map(|group| vec![group]));
        let mut numbers = HashMap::new();
        for (group, name) in names.iter().enumerate() {
            let Some(name) = name else { continue };
            let number = numbers.entry(String::clone(name)).or_insert(group);
            if *number < group {
                members.push(vec![*number]);
                *number = members.len() - 1;
            }
            if *number != group {
                members[*number].push(group);
            }
        }
        Ok(Self { names, numbers, members })
    }

    /// Counting the whole match.
    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.names.iter().map(Option::as_deref)
    }

    pub(crate) fn number_of(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    pub(crate) fn members(&self, number: usize) -> &[usize] {
        &self.members[number]
    }

    /// The name and the number of each field of a struct of all groups.
    pub(crate) fn fields(&self) -> Vec<(String, usize)> {
        let field = |(group, name): (usize, Option<&str>)| match name {
            None => Some((group.to_string(), group)),
            Some(name) => Some((name.to_owned(), self.numbers[name]))
                .filter(|(_, number)| self.members[*number][0] == group),
        };
        self.iter().enumerate().skip(1).filter_map(field).collect()
    }
}
