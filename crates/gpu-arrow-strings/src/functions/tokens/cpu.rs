//! Tokens, on the host.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_buffer::OffsetBuffer;

use crate::column::lists::Lists;
use crate::column::operands::OnCpu;
use crate::error::{Result, list_overflow, no_room};
use crate::functions::search::cpu::numbers;
use crate::pattern::tokenizer::Tokenizer;
use crate::process::interrupt::Pace;

pub(super) fn tokenize(call: &OnCpu, tokenizer: &Tokenizer) -> Result<ArrayRef> {
    let (rows, mut pace) = (call.text(), Pace::new());
    let (mut tokens, mut ids, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
    for row in 0..call.rows {
        if let Some(text) = rows.get(row).filter(|text| pace.allows(text.len())) {
            tokenizer.encode(text, &mut tokens)?;
            ids.try_reserve(tokens.len()).map_err(|_| no_room(4 * (ids.len() + tokens.len())))?;
            ids.extend(tokens.iter().copied().map(u32::from));
        }
        offsets.push(ids.len().try_into().map_err(|_| list_overflow())?);
    }
    ids.shrink_to_fit();
    let items: ArrayRef = Arc::new(UInt32Array::from(ids));
    let (offsets, nulls) = (OffsetBuffer::new(offsets.into()), call.first().nulls().cloned());
    Lists { offsets, items: items.clone(), nulls }.with_items(call.result_type, items)
}

pub(super) fn count(call: &OnCpu, tokenizer: &Tokenizer) -> Result<ArrayRef> {
    let (mut tokens, mut pace, mut outcome) = (Vec::new(), Pace::new(), Ok(()));
    let counts = numbers(call.text(), |text| {
        if outcome.is_ok() && pace.allows(text.len()) {
            outcome = tokenizer.encode(text, &mut tokens);
        }
        tokens.len() as i64
    });
    outcome.and(counts)
}
