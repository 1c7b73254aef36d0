//! A tokenizer's steps before its model, on the device: normalizing, added tokens and splits.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};

use crate::functions::normalize::nfc_on_gpu;
use crate::gpu::column::{MAX_PART_ROWS, Part, TextColumn};
use crate::gpu::matching::regex::{self, Dfa};
use crate::gpu::matching::rows::Wanted;
use crate::gpu::matching::spans::{self, Found, Request, Spans};
use crate::gpu::matching::words;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::masks::RankedBits;
use crate::gpu::primitives::{Undecided, take};
use crate::gpu::stream::{Grid, Stream, kernels};
use crate::gpu::transfer::constant;
use crate::gpu::{GpuError, GpuResult};
use crate::pattern::automaton::{Need, Strategy};
use crate::pattern::plan::Search;
use crate::pattern::tokenizer::tables::{AddedTokens, Tables};
use crate::reason::CpuReason;

const EVERY_MATCH: Request = Request { max: usize::MAX, row_ends: false, groups: &[] };

kernels! { token_pieces:
    TOKEN_PIECES_OF_ROWS(TextColumn, Address);
    TOKEN_PIECES_OF_MATCHES(Spans, u32, Address);
    TOKEN_PIECES_CUT(TextColumn, Address, Address);
    TOKEN_PIECES_GIVE_UP(TextColumn, TextColumn, Address, Undecided);
    TOKEN_PIECES_GIVE_UP_CHANGED(TextColumn, Address, TextColumn, Spans, Undecided);
}

pub(super) struct Pieces {
    /// The rows as the model reads them. Null rows are empty.
    pub text: Part,
    /// A bit at the first byte of each piece, and one at the text's end.
    pub marks: Buffer,
    /// The first group of each holds its id.
    pub added: Option<Found>,
    undecided: Undecided,
}

impl Pieces {
    pub(super) fn new(
        stream: &mut Stream,
        tables: &Tables,
        input: &Part,
        undecided: Undecided,
    ) -> GpuResult<Self> {
        let raw = without_nulls(stream, input)?;
        let newer = regex::answer(stream, &tables.newer_character, &raw)?;
        let mut hard_rows = vec![Some(newer.part.bits().clone()), newer.undecided];
        let mut text = raw.clone();
        if tables.has_nfc {
            let normalized = nfc_on_gpu(stream, &raw)?;
            hard_rows.push(normalized.undecided);
            text = normalized.part;
        }
        for bits in hard_rows.iter().flatten() {
            give_up(stream, [raw.text(); 2], bits, undecided)?;
        }

        let column = text.text();
        let marks = stream.zeroed_bits(column.bytes + 1)?;
        stream.launch(
            TOKEN_PIECES_OF_ROWS,
            Grid::threads(column.rows + 1),
            (column, marks.address()),
        )?;
        let mut pieces = Self { text, marks, added: None, undecided };
        if let Some(tokens) = &tables.added {
            pieces.find_added(stream, tokens, &raw)?;
        }
        let mut is_cut = pieces.added.is_some();
        for search in &tables.splits {
            is_cut |= pieces.split(stream, search, is_cut)?;
        }
        if let Some(joinable) = &tables.vocabulary.joinable {
            let arguments = (column, stream.blob(joinable)?, pieces.marks.address());
            stream.launch(TOKEN_PIECES_CUT, Grid::looping(column.bytes.div_ceil(32)), arguments)?;
        }
        Ok(pieces)
    }

    fn find_added(
        &mut self,
        stream: &mut Stream,
        tokens: &AddedTokens,
        raw: &Part,
    ) -> GpuResult<()> {
        let (column, all, ids) = (self.text.text(), &tokens.words.words, stream.blob(&tokens.ids)?);
        let scanner = words::scanner(stream, all, false, column)?;
        let found =
            words::find(stream, &scanner, &Request { groups: &[1], ..EVERY_MATCH }, ids, column)?;
        self.mark(stream, &found, column, true)?;
        if raw.text().text != column.text {
            let before = words::scanner(stream, all, false, raw.text())?.answer(
                stream,
                raw,
                Wanted::Bits,
            )?;
            if let Some(bits) = &before.undecided {
                give_up(stream, [raw.text(); 2], bits, self.undecided)?;
            }
            let arguments =
                (raw.text(), before.part.bits().address(), column, found.spans, self.undecided);
            stream.launch(TOKEN_PIECES_GIVE_UP_CHANGED, Grid::threads(column.rows), arguments)?;
        }
        self.added = Some(found).filter(|found| found.spans.count > 0);
        Ok(())
    }

    /// Cuts the rows, or the pieces so far if there are any. False if the pattern never matched.
    fn split(&self, stream: &mut Stream, search: &Search, is_cut: bool) -> GpuResult<bool> {
        let mut segments = self.text.text();
        if is_cut {
            let (_, places) = RankedBits::listed(stream, self.marks.clone(), segments.bytes + 1)?;
            if places.rows() > MAX_PART_ROWS {
                return Err(GpuError::Declined(CpuReason::RowTooLarge));
            }
            (segments.offsets, segments.rows) =
                (stream.hold(places.numbers().0.clone()), places.rows - 1);
        }
        if let Strategy::Dfa { forward, .. } = regex::strategy(search)?
            && search.need == Need::Ends
        {
            let open =
                Dfa::new(stream, forward)?.mark_ends(stream, segments, self.marks.address())?;
            give_up(stream, [self.text.text(), segments], &open, self.undecided)?;
            return Ok(true);
        }
        let found = spans::find_pattern(stream, search, &EVERY_MATCH, segments)?;
        self.mark(stream, &found, segments, search.need != Need::Ends)?;
        Ok(found.spans.count > 0)
    }

    fn mark(
        &self,
        stream: &mut Stream,
        found: &Found,
        segments: TextColumn,
        has_starts: bool,
    ) -> GpuResult<()> {
        let arguments = (found.spans, has_starts.into(), self.marks.address());
        stream.launch(TOKEN_PIECES_OF_MATCHES, Grid::threads(found.spans.count), arguments)?;
        give_up(stream, [self.text.text(), segments], &found.undecided, self.undecided)
    }
}

/// A null row may hold any bytes.
fn without_nulls(stream: &mut Stream, input: &Part) -> GpuResult<Part> {
    if input.validity.is_none() {
        return Ok(input.clone());
    }
    let empty = constant(stream, &(Arc::new(StringArray::from(vec![""])) as ArrayRef))?;
    Ok(Part { validity: None, ..take::where_valid(stream, input, &empty)? })
}

fn give_up(
    stream: &mut Stream,
    [column, segments]: [TextColumn; 2],
    bits: &Buffer,
    undecided: Undecided,
) -> GpuResult<()> {
    let arguments = (column, segments, bits.address(), undecided);
    stream.launch(TOKEN_PIECES_GIVE_UP, Grid::threads(segments.rows), arguments)
}
