//! Checking the offsets and the text that another library made, and packing views.

use super::Flag;
use super::gather::{Placement, Ranges};
use crate::error::{invalid, unfit_import};
use crate::gpu::column::{Part, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::gpu::{GpuError, GpuResult};

/// By the numbers of `Flaw` in `import.cu`.
const FLAWS: [&str; 2] = ["its offsets do not ascend", "an offset lies inside a UTF-8 character"];

mirror! {
    pub(crate) struct ForeignOffsets {
        pub values: Address,
        pub first: i64,
        pub is_wide: u32,
        pub rows: u32,
        pub span: u32,
    }

    /// Views as the host has them, followed by tables that say where their text is.
    pub(crate) struct SentViews {
        pub views: Address,
        pub slices: u32,
    }
}

kernels! { import:
    IMPORT_OFFSETS(ForeignOffsets, Address, Address, Address, Address);
    IMPORT_CHECK_TEXT(Address, u32, Flag);
    IMPORT_VIEW_RANGES(Ranges, SentViews, Address);
}

/// The rows end to end, or `None` if the text of a valid one is missing.
pub(crate) fn packed_views(
    stream: &mut Stream,
    sent: SentViews,
    rows: u32,
    validity: Option<&Buffer>,
) -> GpuResult<Option<Values>> {
    let placement = Placement::of_ranges(stream, rows.into(), |stream, ranges| {
        stream.launch(
            IMPORT_VIEW_RANGES,
            Grid::threads(rows),
            (ranges, sent, Address::of(validity)),
        )
    });
    let placement = match placement {
        // The kernel gives such a row an impossible length.
        Err(GpuError::Call(error)) if error.is_too_much_text() => return Ok(None),
        other => other?,
    };
    let text = placement.gather(stream, sent.views, Address::NULL)?;
    Ok(Some(Values::Text { text, offsets: placement.targets, bytes: placement.bytes }))
}

/// The offsets of padded `text`, or else of lists with this `validity`, as they are in a part, and
/// whether a null list has items. Waits for the checks.
pub(crate) fn checked_offsets(
    stream: &mut Stream,
    offsets: ForeignOffsets,
    text: Option<&Buffer>,
    validity: Option<&Buffer>,
) -> GpuResult<(Buffer, bool)> {
    let out = stream.words(offsets.rows + 1)?;
    let arguments =
        (offsets, Address::of(text), Address::of(validity), out.address(), stream.report());
    stream.launch(IMPORT_OFFSETS, Grid::threads(offsets.rows + 1), arguments)?;
    if let Some(text) = text {
        let arguments = (text.address(), offsets.span, Flag::new(stream)?);
        stream.launch(IMPORT_CHECK_TEXT, Grid::threads(offsets.span / 16 + 1), arguments)?;
    }
    let report = stream.wait()?;
    let flaw = match report.total as usize {
        _ if text.is_some() && report.flag != 0 => "its text is not UTF-8",
        0 => return Ok((out, report.flag != 0)),
        flaw => FLAWS[flaw - 1],
    };
    Err(unfit_import(flaw).into())
}

/// Fails if the part is one of strings, and some row is not UTF-8.
pub(crate) fn check_text(stream: &mut Stream, part: &Part) -> GpuResult<()> {
    let Values::Text { text, offsets, bytes } = &part.values else { return Ok(()) };
    let (values, rows) = (offsets.address(), part.rows);
    let offsets = ForeignOffsets { values, first: 0, is_wide: 0, rows, span: *bytes };
    match checked_offsets(stream, offsets, Some(text), None) {
        Err(GpuError::Call(_)) => {
            Err(invalid("the column is ill-formed: its text is not UTF-8").into())
        }
        checked => checked.map(drop),
    }
}
