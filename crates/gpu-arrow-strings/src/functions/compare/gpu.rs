//! Comparing two columns, or a column and a constant.

use super::Comparison;
use crate::column::constants::time_scales;
use crate::functions::arithmetic::gpu::NumberColumn;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::memory::Address;
use crate::gpu::primitives::{Flag, OFFSETS, Outcome, masks};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};
use crate::gpu::{GpuResult, OnGpu};

const HEAD_BYTES: u32 = 256;

mirror! {
    struct TextPair {
        left: TextColumn,
        right: TextColumn,
        right_step: u32,
    }

    struct Scales {
        left: u32,
        right: u32,
    }
}

kernels! { compare:
    COMPARE_NUMBERS(NumberColumn, NumberColumn, Scales, u32, u32, Address);
    COMPARE_TEXT(TextPair, u32, Address, Address, Flag);
    COMPARE_TAILS(TextPair, Address);
}

pub(crate) fn compare(
    stream: &mut Stream,
    comparison: Comparison,
    call: &OnGpu,
) -> GpuResult<Outcome> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let (mut left, mut right, mut orders) =
        (&call.operands[0], &call.operands[1], [Less, Equal, Greater]);
    if left.is_constant {
        (left, right, orders) = (right, left, [Greater, Equal, Less]);
    }
    let accepts = orders
        .iter()
        .rev()
        .fold(0, |bits, order| bits << 1 | u32::from(comparison.accepts(*order)));
    let (rows, validity) = (call.rows as u32, masks::operands_valid(stream, call)?);
    let out = stream.bits(rows)?;
    if let Values::Text { .. } = left.value.values {
        let pair = TextPair {
            left: left.value.text(),
            right: right.value.text(),
            right_step: (!right.is_constant).into(),
        };
        let flag = Flag::new(stream)?;
        stream.launch(
            COMPARE_TEXT,
            Grid::threads(rows),
            (pair, accepts, Address::NULL, out.address(), flag),
        )?;
        if pair.right.bytes > HEAD_BYTES && stream.wait()?.flag != 0 {
            let differences = stream.filled(0xFF, rows as usize * 4)?.address();
            stream.launch(
                COMPARE_TAILS,
                Grid::threads(pair.left.bytes.div_ceil(HEAD_BYTES)),
                (pair, differences),
            )?;
            stream.launch(
                COMPARE_TEXT,
                Grid::threads(rows),
                (pair, accepts, differences, out.address(), flag),
            )?;
        }
    } else {
        let [left_scale, right_scale] = time_scales(left.data_type, right.data_type);
        let scales = Scales { left: left_scale, right: right_scale };
        let arguments =
            (NumberColumn::of(left), NumberColumn::of(right), scales, rows, accepts, out.address());
        stream.launch(COMPARE_NUMBERS, Grid::threads(rows.div_ceil(OFFSETS)), arguments)?;
    }
    Ok(Part { rows, validity, values: Values::Bits(out) }.into())
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "compare.cu": HEAD_BYTES; }
