//! Recently compiled patterns, for the calls that bring theirs as text each time.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Pattern;
use super::parse::Syntax;
use crate::error::Result;

const CAPACITY: usize = 32;

static RECENT: Mutex<VecDeque<Arc<Pattern>>> = Mutex::new(VecDeque::new());

pub(super) fn get_or_compile(
    key: String,
    parse: impl FnOnce() -> Result<Syntax>,
) -> Result<Arc<Pattern>> {
    let found = {
        let mut recent = RECENT.lock();
        let index = recent.iter().position(|pattern| pattern.key == key);
        if let Some(index) = index {
            recent.make_contiguous()[..=index].rotate_right(1);
        }
        index.map(|_| recent[0].clone())
    };
    if let Some(pattern) = found {
        return Ok(pattern);
    }
    let pattern = Pattern::new(key, parse()?)?;
    let mut recent = RECENT.lock();
    recent.truncate(CAPACITY - 1);
    recent.push_front(pattern.clone());
    Ok(pattern)
}
