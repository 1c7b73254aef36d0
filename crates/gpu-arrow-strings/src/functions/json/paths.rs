//! JSON paths: reading them, and the tree that several of them form.

use std::collections::{BTreeSet, HashSet};

use crate::error::{Result, excerpt, invalid};
use crate::pattern::TextList;

const MAX_PATHS: usize = 1024;
/// No node, or no key.
pub(super) const NONE: u32 = u32::MAX;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Key(String),
    Index(u32),
}

/// As `Node` in `json.cu`. The nodes lie in the order of a walk from the root.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(super) struct Node {
    pub parent: u32,
    /// The first node that is not beneath it.
    pub end: u32,
    /// Where its key starts, or else an array's index.
    pub step: u32,
    /// [`NONE`] for an index.
    pub key_bytes: u32,
    /// Each distinct path has a slot. These are of the paths that end here or beneath.
    pub first_slot: u32,
    pub slots_end: u32,
    /// Whether a path ends here, which then has the first slot.
    pub is_wanted: bool,
}

#[derive(Hash, PartialEq)]
pub(super) struct Paths {
    pub texts: TextList,
    /// Of each path. Two spellings of one path share theirs.
    pub slots: Vec<usize>,
    pub nodes: Vec<Node>,
    pub keys: String,
}

impl Paths {
    pub(super) fn new(texts: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let (texts, mut seen) = (TextList::new(texts, MAX_PATHS, "paths")?, HashSet::new());
        if texts.len() == 0 {
            return Err(invalid("there is no path to extract"));
        }
        let read = |text| {
            let steps = if seen.insert(text) { steps_of(text) } else { Err("is given twice") };
            steps.map_err(|flaw| invalid(format!("the path {:?} {flaw}", excerpt(text, 200))))
        };
        let all = texts.iter().map(read).collect::<Result<Vec<_>>>()?;
        let sorted = Vec::from_iter(BTreeSet::from_iter(&all));
        let slots = all.iter().map(|own| sorted.partition_point(|other| *other < own)).collect();
        let (nodes, keys) = tree_of(&sorted);
        Ok(Self { texts, slots, nodes, keys })
    }

    pub(super) fn slot_count(&self) -> usize {
        self.nodes[0].slots_end as usize
    }

    pub(super) fn key(&self, node: &Node) -> Option<&str> {
        (node.key_bytes != NONE)
            .then(|| &self.keys[node.step as usize..][..node.key_bytes as usize])
    }

    pub(super) fn child(&self, parent: usize, is_it: impl Fn(&Node) -> bool) -> Option<usize> {
        let mut node = parent + 1;
        while node < self.nodes[parent].end as usize {
            if is_it(&self.nodes[node]) {
                return Some(node);
            }
            node = self.nodes[node].end as usize;
        }
        None
    }
}

/// In sorted paths, those beneath a node follow each other.
fn tree_of(sorted: &[&Vec<Step>]) -> (Vec<Node>, String) {
    let root = Node {
        parent: NONE,
        end: 0,
        step: 0,
        key_bytes: NONE,
        first_slot: 0,
        slots_end: 0,
        is_wanted: false,
    };
    let (mut nodes, mut keys, mut open, mut before) = (vec![root], String::new(), vec![0], &[][..]);
    for (slot, path) in (0..).zip(sorted) {
        let shared = path.iter().zip(before).take_while(|(own, other)| own == other).count();
        open.truncate(shared + 1);
        for step in &path[shared..] {
            let (step, key_bytes) = match step {
                Step::Index(index) => (*index, NONE),
                Step::Key(key) => {
                    keys.push_str(key);
                    ((keys.len() - key.len()) as u32, key.len() as u32)
                }
            };
            let parent = open[open.len() - 1] as u32;
            open.push(nodes.len());
            nodes.push(Node { parent, step, key_bytes, first_slot: slot, ..root });
        }
        let end = nodes.len();
        nodes[end - 1].is_wanted = true;
        open.iter()
            .for_each(|node| (nodes[*node].end, nodes[*node].slots_end) = (end as u32, slot + 1));
        before = path;
    }
    (nodes, keys)
}

/// An error says what is wrong, as the rest of a sentence about the path.
fn steps_of(path: &str) -> Result<Vec<Step>, &'static str> {
    let mut rest = path.strip_prefix('$').ok_or("does not start with $, as $.name does")?;
    let mut steps = Vec::new();
    while let Some(first) = rest.chars().next() {
        let step;
        (step, rest) = match first {
            '.' => after_dot(&rest[1..])?,
            '[' => in_brackets(&rest[1..])?,
            _ => return Err("has a step that is not .name, ['any name'] or [0]"),
        };
        steps.push(step);
    }
    Ok(steps)
}

fn after_dot(rest: &str) -> Result<(Step, &str), &'static str> {
    let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
    let is_plain = |c: char| {
        c.is_alphanumeric() || "_-@$:/#".contains(c) || !(c.is_ascii() || c.is_whitespace())
    };
    match name {
        "" if rest.starts_with('.') => Err("searches at any depth with .., which is not supported"),
        "" => Err("has a dot with no name after it"),
        "*" => Err("has a wildcard, which is not supported"),
        _ if name.chars().all(is_plain) => Ok((Step::Key(name.into()), rest)),
        _ => Err("has a name with spaces or signs after a dot: write it as ['any name']"),
    }
}

fn in_brackets(rest: &str) -> Result<(Step, &str), &'static str> {
    const UNCLOSED: &str = "has a bracket or a quotation mark that is not closed";
    let mut chars = rest.chars();
    let Some(quote @ ('\'' | '"')) = chars.next() else {
        let (inside, rest) = rest.split_once(']').ok_or(UNCLOSED)?;
        return match inside.as_bytes() {
            [b'0'..=b'9', ..] if let Ok(index) = inside.parse() => Ok((Step::Index(index), rest)),
            [b'*'] => Err("has a wildcard, which is not supported"),
            [b'?', ..] => Err("has a filter, which is not supported"),
            [b'-' | b'#', ..] => Err("counts from an array's end, which is not supported"),
            _ if inside.contains([':', ',']) => {
                Err("has a slice or a list, which is not supported")
            }
            _ => Err("has brackets that hold neither an index under 2^32 nor a quoted name"),
        };
    };
    let mut name = String::new();
    loop {
        name.push(match chars.next().ok_or(UNCLOSED)? {
            '\\' => (chars.next().filter(|c| ['\\', '\'', '"'].contains(c)))
                .ok_or(r"has a backslash before something other than \ or a quotation mark")?,
            c if c == quote => break,
            c => c,
        });
    }
    Ok((
        Step::Key(name),
        chars.as_str().strip_prefix(']').ok_or("has no ] right after a quoted name")?,
    ))
}
