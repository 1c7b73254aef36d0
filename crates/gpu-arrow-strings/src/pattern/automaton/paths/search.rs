//! Walking a table of paths on the CPU, as `backtrack.cuh` does on the device.
//!
//! It remembers exactly where it has failed, so a search takes linear time unless it has
//! back-references, or a look-around or an atomic group that matches far from many starts.

use std::ops::Range;

use foldhash::HashMap;
use regex_automata::util::primitives::NonMaxUsize;

use super::{Cell, FAILED, HEAD, MATCHED, Paths, RETRY, START};
use crate::pattern::automaton::alphabet::PAGE;
use crate::pattern::automaton::saves::END_OF_SAVES;
use crate::pattern::classes::fold_together;
use crate::pattern::limits::{SPARE_STEPS, STEPS_PER_BYTE};
use crate::pattern::nfa::Command;
use crate::pattern::pike::Slot;
use crate::pattern::syntax::{Dialect, Syntax};
use crate::process::interrupt::Pace;

/// About 50 MB. Forgetting costs only time.
const MAX_REMEMBERED: usize = 1 << 21;
/// A row may leave this many choices open, and as many more for each of its bytes.
const SPARE_CHOICES: usize = 1 << 20;
const CHOICES_PER_BYTE: usize = 4;
/// How often the limits and the interrupt are looked at.
const STEPS_PER_LOOK: usize = 1 << 12;

/// The row has reached the limit of work.
pub(crate) struct GaveUp;

#[derive(Clone, Copy)]
enum Frame {
    /// For a loop on one class it stands for each position from `from` to `at`, and has no cell.
    Choice { at: usize, from: usize, walker: u32, cell: Option<Cell> },
    /// A slot's value, to be put back.
    Saved(u16, Slot),
    /// An open atomic group or look-around.
    Opened(Opened),
}

#[derive(Clone, Copy)]
struct Opened {
    at: usize,
    /// How many frames lie under it, and how many marks the trail had.
    depth: usize,
    trail: usize,
}

/// One thread's use of a [`Paths`].
pub(crate) struct Backtracker<'a> {
    paths: &'a Paths,
    syntax: &'a Syntax,
    /// For the table of its probe.
    prober: Option<Box<Self>>,
    frames: Vec<Frame>,
    groups: Vec<Opened>,
    /// A bit for each walker and position that was tried.
    visited: HashMap<(u32, usize), u64>,
    /// Those within the open groups. They have failed for certain only once their group has.
    trail: Vec<(u32, usize)>,
    /// With a back-reference, whether a path fails depends on the way there.
    can_remember: bool,
    remembers: bool,
    steps: usize,
    next_look: usize,
    pace: Pace,
}

impl<'a> Backtracker<'a> {
    pub(in crate::pattern) fn new(paths: &'a Paths, syntax: &'a Syntax) -> Self {
        Self {
            paths,
            syntax,
            prober: paths.probe.as_ref().map(|(probe, _)| Self::new(probe, syntax).into()),
            frames: Vec::new(),
            groups: Vec::new(),
            visited: HashMap::default(),
            trail: Vec::new(),
            can_remember: !syntax.has_references(),
            remembers: false,
            steps: 0,
            next_look: 0,
            pace: Pace::new(),
        }
    }

    /// Comes before the searches of each row.
    pub(crate) fn begin_row(&mut self) {
        (self.steps, self.next_look) = (0, STEPS_PER_LOOK);
        self.forget();
        self.prober.iter_mut().for_each(|prober| prober.begin_row());
    }

    fn forget(&mut self) {
        if std::mem::take(&mut self.remembers) {
            self.visited = HashMap::default();
        }
    }

    /// Gives back the memory that a hard row took.
    pub(crate) fn shrink(&mut self) {
        self.begin_row();
        self.frames.clear();
        self.frames.shrink_to(STEPS_PER_LOOK / 8);
        self.trail.shrink_to(STEPS_PER_LOOK / 8);
        self.prober.iter_mut().for_each(|prober| prober.shrink());
    }

    /// The first match from `from` on, with the groups in `slots`. With `must_advance`, an empty one
    /// at `from` is refused.
    pub(crate) fn search(
        &mut self,
        row: &str,
        from: usize,
        must_advance: bool,
        slots: &mut [Slot],
    ) -> Result<Option<Range<usize>>, GaveUp> {
        let (paths, mut start, mut entrance) = (self.paths, from, START);
        // The starts up to here need no probe. As on the device, a row's first is among them.
        let mut probed = if self.prober.is_some() { 0 } else { row.len() };
        slots.fill(None);
        loop {
            if start > probed {
                let Some(starts) = self.probe(row, start)? else { return Ok(None) };
                (start, probed, entrance) = (starts.start, starts.end, START);
            }
            if let Some(opens) = &paths.opening_bytes {
                let rest = row.as_bytes()[start..].iter();
                start += rest.take_while(|byte| opens[usize::from(**byte)] == 0).count();
            }
            if row.len() - start < paths.shortest || paths.is_anchored && start > 0 {
                return Ok(None);
            }
            let mut walker = paths.cell(entrance, paths.class_before(row, start)).target;
            // Most starts fail at their first character.
            let mut next = paths.class_at(row, start);
            while paths.cell(walker, next.0).target == FAILED
                && start < row.len()
                && !paths.is_anchored
            {
                (start, walker) = (start + next.1, paths.cell(RETRY, next.0).target);
                next = paths.class_at(row, start);
                if paths.opening_bytes.is_some() {
                    break;
                }
            }
            let refused_end = (must_advance && start == from).then_some(from);
            if let Some(end) = self.attempt(row, start, walker, refused_end, slots)? {
                return Ok(Some(start..end));
            }
            if start == row.len() || self.next_look == 0 {
                return Ok(None);
            }
            (start, entrance) = (start + next.1, RETRY);
        }
    }

    /// From the first start whose head can reach the probe's next match, to that match.
    fn probe(&mut self, row: &str, from: usize) -> Result<Option<Range<usize>>, GaveUp> {
        let (Some(prober), Some((_, longest_head))) = (&mut self.prober, &self.paths.probe) else {
            return Ok(Some(from..row.len()));
        };
        let found = prober.search(row, from, false, &mut [])?;
        // The next probe may join the path that has just matched.
        prober.forget();
        let in_head =
            |at: &usize| self.paths.cell(HEAD, self.paths.class_at(row, *at).0).target != FAILED;
        Ok(found.map(|Range { start: place, .. }| {
            let before = row[from..place].char_indices().rev().map(|(at, _)| from + at);
            before.take(*longest_head).take_while(in_head).last().unwrap_or(place)..place
        }))
    }

    /// Where the match that starts at `start` ends.
    #[inline(always)]
    fn attempt(
        &mut self,
        row: &str,
        start: usize,
        mut walker: u32,
        refused_end: Option<usize>,
        slots: &mut [Slot],
    ) -> Result<Option<usize>, GaveUp> {
        let paths = self.paths;
        self.frames.clear();
        let (mut at, mut is_in_loop) = (start, false);
        // The cell that a choice has named: its own, or the second of the walker's.
        let mut chosen: Option<Option<Cell>> = None;
        loop {
            self.steps += 1;
            if self.steps >= self.next_look && !self.look(row, start)? {
                slots.fill(None);
                return Ok(None);
            }
            let (class, bytes) = paths.class_at(row, at);
            let first = paths.cell(walker, class);
            let is_first = chosen.is_none();
            let cell = chosen.take().map_or(first, |cell| {
                cell.unwrap_or_else(|| paths.extras[first.extra as usize].otherwise)
            });
            let (mut target, mut has_moved) = (cell.target, false);
            let loops = is_first && target == walker;
            let extra = paths.extras[cell.extra as usize];
            let has_choice = extra.otherwise.target != FAILED;
            // A loop with no way out is noted here and there, or each start would walk all of it.
            let is_noted = self.remembers && is_first && (has_choice || loops && at % 16 < bytes);
            if is_noted && self.is_revisited(walker, at, start) {
                target = FAILED;
            } else if cell.extra != 0 {
                let saves = extra.saves != 0 && slots.len() > 2;
                let extends = loops && !saves;
                match self.frames.last_mut() {
                    _ if !has_choice => {}
                    Some(Frame::Choice { at: last, .. }) if extends && is_in_loop => *last = at,
                    _ => {
                        let cell = (!extends).then_some(extra.otherwise);
                        self.frames.push(Frame::Choice { at, from: at, walker, cell });
                    }
                }
                is_in_loop = extends && has_choice;
                if saves {
                    self.save(extra.saves, at, slots);
                }
                if let Some(command) = extra.command {
                    has_moved = true;
                    target = match self.obey(command, row, &mut at, slots) {
                        true => paths.cell(target, paths.class_before(row, at)).target,
                        false => FAILED,
                    };
                }
            } else {
                is_in_loop = false;
            }
            if target > MATCHED {
                (walker, at) = (target, if has_moved { at } else { at + bytes });
                continue;
            }
            if target == MATCHED && refused_end != Some(at) {
                return Ok(Some(at));
            }
            is_in_loop = false;
            let Some(choice) = self.backtrack(row, slots) else { return Ok(None) };
            (at, walker, chosen) = (choice.0, choice.1, Some(choice.2));
        }
    }

    /// The latest choice, after undoing all that came since.
    #[inline(always)]
    fn backtrack(&mut self, row: &str, slots: &mut [Slot]) -> Option<(usize, u32, Option<Cell>)> {
        loop {
            match self.frames.pop()? {
                Frame::Saved(slot, before) => slots[usize::from(slot)] = before,
                Frame::Opened(group) => {
                    self.groups.pop();
                    self.trail.truncate(group.trail);
                }
                Frame::Choice { at, from, walker, cell } => {
                    if at > from {
                        let at = row.floor_char_boundary(at - 1);
                        self.frames.push(Frame::Choice { at, from, walker, cell });
                    }
                    return Some((at, walker, cell));
                }
            }
        }
    }

    fn save(&mut self, list: u16, at: usize, slots: &mut [Slot]) {
        for &slot in self.paths.saves[list.into()..].iter().take_while(|it| **it != END_OF_SAVES) {
            if let Some(value) = slots.get_mut(usize::from(slot)) {
                self.frames
                    .push(Frame::Saved(slot, std::mem::replace(value, NonMaxUsize::new(at))));
            }
        }
    }

    /// False if the path fails.
    fn obey(&mut self, command: Command, row: &str, at: &mut usize, slots: &[Slot]) -> bool {
        match command {
            Command::Enter => {
                let group = Opened { at: *at, depth: self.frames.len(), trail: self.trail.len() };
                self.groups.push(group);
                self.frames.push(Frame::Opened(group));
            }
            Command::Commit => _ = self.close(true),
            Command::Return => *at = self.close(true),
            Command::Resume => *at = self.close(false),
            Command::Refute => {
                self.close(true);
                return false;
            }
            Command::Arrive => return self.groups.last().is_some_and(|group| group.at == *at),
            Command::Back(count) => {
                self.steps += usize::from(count / 8);
                let before = row[..*at].char_indices().rev().map(|(start, _)| start);
                let Some(start) = [*at].into_iter().chain(before).nth(count.into()) else {
                    return false;
                };
                *at = start;
            }
            Command::Repeat { number, ignore_case, is_empty } => {
                let range =
                    |group: &usize| Some(slots[2 * group]?.get()..slots[2 * group + 1]?.get());
                let taken = self.syntax.groups.members(number as usize).iter().find_map(range);
                let Some(text) = taken.map(|it| &row[it]).filter(|it| it.is_empty() == is_empty)
                else {
                    return false;
                };
                let Some(bytes) = self.repeated(text, &row[*at..], ignore_case) else {
                    return false;
                };
                *at += bytes;
            }
            Command::Pass => {}
        }
        true
    }

    /// How many bytes at the start of `rest` are `text` again.
    fn repeated(&mut self, text: &str, rest: &str, ignore_case: bool) -> Option<usize> {
        let are_alike = |a: char, b: char| match self.syntax.dialect {
            Dialect::Python => a.to_lowercase().next() == b.to_lowercase().next(),
            _ => fold_together(a, b),
        };
        let (mut ahead, mut compared) = (rest.chars(), 0);
        let is_same = text.chars().all(|own| {
            compared += 1;
            ahead.next().is_some_and(|other| own == other || ignore_case && are_alike(own, other))
        });
        self.steps += compared / 4;
        is_same.then_some(rest.len() - ahead.as_str().len())
    }

    /// Drops the innermost group's choices, and returns where it opened.
    fn close(&mut self, has_matched: bool) -> usize {
        let group = self.groups.pop().expect("a path closes only what it has opened");
        let mut kept = group.depth;
        for index in group.depth..self.frames.len() {
            if let saved @ Frame::Saved(..) = self.frames[index] {
                self.frames[kept] = saved;
                kept += 1;
            }
        }
        self.frames.truncate(kept);
        for (walker, at) in self.trail.drain(group.trail..).filter(|_| has_matched) {
            self.visited.entry((walker, at / 64)).and_modify(|word| *word &= !(1 << (at % 64)));
        }
        group.at
    }

    /// Whether the walker was here before, and so has failed. Where a match or a group starts, and
    /// behind that, an earlier visit says nothing.
    fn is_revisited(&mut self, walker: u32, at: usize, start: usize) -> bool {
        if at <= self.groups.last().map_or(start, |group| group.at) {
            return false;
        }
        let (word, bit) = (self.visited.entry((walker, at / 64)).or_default(), 1 << (at % 64));
        let is_new = std::mem::replace(word, *word | bit) & bit == 0;
        self.trail.extend((is_new && !self.groups.is_empty()).then_some((walker, at)));
        !is_new
    }

    /// Checks the limits. False if the call is interrupted.
    #[cold]
    fn look(&mut self, row: &str, start: usize) -> Result<bool, GaveUp> {
        let is_too_deep = self.frames.len().max(self.trail.len() / 4)
            > SPARE_CHOICES + CHOICES_PER_BYTE * row.len();
        let is_over = is_too_deep || self.steps > SPARE_STEPS + STEPS_PER_BYTE * row.len();
        if is_over || !self.pace.allows(STEPS_PER_LOOK) {
            self.groups.clear();
            self.trail.clear();
            self.next_look = 0;
            return if is_over { Err(GaveUp) } else { Ok(false) };
        }
        // Most searches are over before they would gain by remembering.
        self.remembers |= self.can_remember && self.steps > 8 * start + 2 * STEPS_PER_LOOK;
        if self.visited.len() > MAX_REMEMBERED {
            self.visited.clear();
        }
        self.next_look = self.steps + STEPS_PER_LOOK;
        Ok(true)
    }
}

impl Paths {
    /// With the character's bytes.
    #[inline(always)]
    fn class_at(&self, row: &str, at: usize) -> (u16, usize) {
        match row.as_bytes().get(at) {
            None => (self.edge(), 1),
            Some(b'\n') if at + 1 == row.len() => (self.final_newline, 1),
            Some(byte @ ..0x80) => (self.pages[usize::from(*byte)], 1),
            Some(_) => {
                let c = row[at..].chars().next().unwrap_or_default();
                let page = self.index[((u32::from(c) / PAGE) as usize).min(self.index.len() - 1)];
                (self.pages[(u32::from(page) * PAGE + u32::from(c) % PAGE) as usize], c.len_utf8())
            }
        }
    }

    #[inline(always)]
    fn class_before(&self, row: &str, at: usize) -> u16 {
        at.checked_sub(1)
            .map_or(self.edge(), |at| self.class_at(row, row.floor_char_boundary(at)).0)
    }

    fn edge(&self) -> u16 {
        self.classes as u16 - 1
    }
}
