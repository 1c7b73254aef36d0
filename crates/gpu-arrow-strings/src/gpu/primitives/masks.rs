//! any and all, logic on masks, and listing the rows of one.

use arrow_schema::DataType;

use super::gather::{Scan, scan};
use super::{Flag, Outcome, take};
use crate::column::masks::{Logic, Reduction};
use crate::gpu::column::{Part, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::gpu::{GpuResult, OnGpu};

const BLOCKS_PER_MULTIPROCESSOR: u32 = 4;

mirror! {
    struct Mask {
        values: Address,
        validity: Address,
        rows: u32,
        invert: u32,
    }
}

impl Mask {
    fn of(part: &Part) -> Self {
        let validity = Address::of(part.validity.as_ref());
        Self { values: part.bits().address(), validity, rows: part.rows, invert: 0 }
    }

    fn of_bits(bits: &Buffer, rows: u32) -> Self {
        Self { values: bits.address(), validity: Address::NULL, rows, invert: 0 }
    }

    /// The rows that are true, and the ranks. Waits for their number.
    fn list(self, stream: &mut Stream) -> GpuResult<(Part, Buffer)> {
        let (ranks, rows) = (self.rank(stream)?, stream.wait()?.total);
        let data = stream.words(rows)?;
        stream.launch(
            MASKS_LIST,
            Grid::threads(self.rows),
            (self, ranks.address(), data.address()),
        )?;
        Ok((Part { rows, validity: None, values: Values::Numbers { data, width: 4 } }, ranks))
    }

    /// Queues the number of true values before each word. The next report has their total.
    fn rank(self, stream: &mut Stream) -> GpuResult<Buffer> {
        let (job, grid, ranks) = scan(stream, self.rows.div_ceil(32))?;
        stream.launch(MASKS_RANK, grid, (job, self))?;
        Ok(ranks)
    }
}

mirror! {
    /// [`RankedBits`] as kernels see them.
    #[derive(Default)]
    pub(crate) struct Ranked {
        pub bits: Address,
        pub ranks: Address,
    }

    struct Numbers {
        values: Address,
        validity: Address,
        top_bits: u64,
        counted: u64,
        rows: u32,
        width_log2: u32,
    }
}

kernels! { masks:
    MASKS_FIND_BIT(Mask, Flag);
    MASKS_FIND_NUMBER(Numbers, u32, Flag);
    MASKS_COMBINE(u32, Address, Address, u32, Address);
    MASKS_KLEENE(Mask, Mask, u32, Address, Address);
    MASKS_RANK(Scan, Mask);
    MASKS_LIST(Mask, Address, Address);
    MASKS_COPY(Address, u32, u32, u32, Address);
}

pub(crate) fn reduce(
    stream: &mut Stream,
    part: &Part,
    data_type: &DataType,
    reduction: Reduction,
) -> GpuResult<usize> {
    match (reduction, &part.validity) {
        _ if part.rows == 0 => Ok(0),
        (Reduction::HasValue(wanted), _) => {
            has_value(stream, part, data_type.is_floating(), wanted).map(usize::from)
        }
        (Reduction::TrueCount, _) => {
            Mask::of(part).rank(stream)?;
            Ok(stream.wait()?.total as usize)
        }
        (Reduction::NullCount, Some(validity)) => {
            Mask::of_bits(validity, part.rows).rank(stream)?;
            Ok((part.rows - stream.wait()?.total) as usize)
        }
        (Reduction::NullCount, None) => Ok(0),
    }
}

/// Whether a valid boolean or number is `wanted`.
fn has_value(stream: &mut Stream, part: &Part, is_float: bool, wanted: bool) -> GpuResult<bool> {
    let flag = Flag::new(stream)?;
    if let Values::Numbers { data, width } = &part.values {
        let top_bits = (1..=8 / width).fold(0, |bits, index| bits | 1 << (8 * width * index - 1));
        let numbers = Numbers {
            values: data.address(),
            validity: Address::of(part.validity.as_ref()),
            top_bits,
            counted: if is_float { !top_bits } else { u64::MAX },
            rows: part.rows,
            width_log2: width.ilog2(),
        };
        let grid = searching(stream, part.rows.div_ceil(16 / *width as u32));
        stream.launch(MASKS_FIND_NUMBER, grid, (numbers, u32::from(wanted), flag))?;
    } else {
        let mask = Mask { invert: if wanted { 0 } else { u32::MAX }, ..Mask::of(part) };
        stream.launch(MASKS_FIND_BIT, searching(stream, part.rows.div_ceil(32)), (mask, flag))?;
    }
    Ok(stream.wait()?.flag != 0)
}

/// Just enough threads to keep the memory busy, since all must load once before any can stop.
fn searching(stream: &Stream, items: u32) -> Grid {
    let most = BLOCKS_PER_MULTIPROCESSOR * stream.device.context.multiprocessors;
    Grid::threads(items).at_most(most)
}

/// `Not` takes the first operand alone.
pub(crate) fn combine(
    stream: &mut Stream,
    logic: Logic,
    left: &Part,
    right: &Part,
) -> GpuResult<Outcome> {
    let validity = all_valid(stream, [left.validity.as_ref(), right.validity.as_ref()], left.rows)?;
    let bits = combine_bits(stream, logic, left.bits(), right.bits(), left.rows)?;
    Ok(Part { rows: left.rows, validity, values: Values::Bits(bits) }.into())
}

/// One operand with the `decisive` value settles the result.
pub(crate) fn kleene(stream: &mut Stream, call: &OnGpu, decisive: bool) -> GpuResult<Outcome> {
    let (left, right) = (take::column(stream, call, 0)?, take::column(stream, call, 1)?);
    if left.validity.is_none() && right.validity.is_none() {
        return combine(stream, if decisive { Logic::Or } else { Logic::And }, &left, &right);
    }
    let [first, second] = [&left, &right]
        .map(|part| Mask { invert: if decisive { 0 } else { u32::MAX }, ..Mask::of(part) });
    let (values, validity) = (stream.bits(left.rows)?, stream.bits(left.rows)?);
    let arguments = (first, second, decisive.into(), values.address(), validity.address());
    stream.launch(MASKS_KLEENE, Grid::threads(left.rows.div_ceil(32)), arguments)?;
    Ok(Part { rows: left.rows, validity: Some(validity), values: Values::Bits(values) }.into())
}

/// The rows that are valid in all.
pub(crate) fn all_valid<'a>(
    stream: &mut Stream,
    validities: impl IntoIterator<Item = Option<&'a Buffer>>,
    rows: u32,
) -> GpuResult<Option<Buffer>> {
    validities.into_iter().flatten().try_fold(None, |all: Option<Buffer>, next| match all {
        Some(all) if all.address() != next.address() => {
            combine_bits(stream, Logic::And, &all, next, rows).map(Some)
        }
        _ => Ok(Some(next.clone())),
    })
}

pub(crate) fn combine_bits(
    stream: &mut Stream,
    logic: Logic,
    left: &Buffer,
    right: &Buffer,
    rows: u32,
) -> GpuResult<Buffer> {
    let (words, out) = (rows.div_ceil(32), stream.bits(rows)?);
    let arguments = (logic as u32, left.address(), right.address(), words, out.address());
    stream.launch(MASKS_COMBINE, Grid::threads(words), arguments)?;
    Ok(out)
}

/// Copies `count` bits, after the first `skip` of under 32, to bit `at` of `out`, which must be
/// zero from there on. No `from` means ones.
pub(crate) fn copy_bits(
    stream: &mut Stream,
    from: Option<&Buffer>,
    skip: u32,
    count: u32,
    out: &Buffer,
    at: usize,
) -> GpuResult<()> {
    let (shift, out) = (at as u32 % 32, out.address().plus(at / 32 * 4));
    let grid = Grid::threads(count.div_ceil(32));
    stream.launch(MASKS_COPY, grid, (Address::of(from), skip, count, shift, out))
}

/// The rows at which `mask` is true, as numbers.
pub(crate) fn pick(stream: &mut Stream, mask: &Part) -> GpuResult<Part> {
    Ok(Mask::of(mask).list(stream)?.0)
}

/// Bits, and the number of set ones before each word.
pub(crate) struct RankedBits {
    bits: Buffer,
    ranks: Buffer,
}

impl RankedBits {
    /// Queues the ranks. The next report has the number of set bits.
    pub(crate) fn new(stream: &mut Stream, bits: Buffer, count: u32) -> GpuResult<Self> {
        Ok(Self { ranks: Mask::of_bits(&bits, count).rank(stream)?, bits })
    }

    /// With the positions of the set ones, as numbers. Waits for their number.
    pub(crate) fn listed(stream: &mut Stream, bits: Buffer, count: u32) -> GpuResult<(Self, Part)> {
        let (rows, ranks) = Mask::of_bits(&bits, count).list(stream)?;
        Ok((Self { bits, ranks }, rows))
    }

    pub(crate) fn ranked(&self) -> Ranked {
        Ranked { bits: self.bits.address(), ranks: self.ranks.address() }
    }
}

/// Those that are true and not null.
pub(crate) fn true_bits(stream: &mut Stream, mask: &Part) -> GpuResult<Buffer> {
    match &mask.validity {
        Some(validity) => combine_bits(stream, Logic::And, mask.bits(), validity, mask.rows),
        None => Ok(mask.bits().clone()),
    }
}

/// The rows that are valid in all operands.
pub(crate) fn operands_valid(stream: &mut Stream, call: &OnGpu) -> GpuResult<Option<Buffer>> {
    let validities = call.operands.iter().map(|operand| operand.value.validity.as_ref());
    // A constant has a validity only if it is null.
    match call
        .operands
        .iter()
        .any(|operand| operand.is_constant && operand.value.validity.is_some())
    {
        true => stream.zeroed_bits(call.rows as u32).map(Some),
        false => all_valid(stream, validities, call.rows as u32),
    }
}

pub(crate) fn is_null(stream: &mut Stream, input: &Part) -> GpuResult<Outcome> {
    let bits = match &input.validity {
        Some(validity) => combine_bits(stream, Logic::Not, validity, validity, input.rows)?,
        None => stream.zeroed_bits(input.rows)?,
    };
    Ok(Part { rows: input.rows, validity: None, values: Values::Bits(bits) }.into())
}
