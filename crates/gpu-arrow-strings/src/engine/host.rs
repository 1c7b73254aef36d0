//! Calls on columns in host memory.

use std::time::Instant;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_select::filter::filter;

use super::choice::{Call, Side};
use super::undecided::patch;
use super::{Attempt, Backend, Engine};
use crate::cpu;
use crate::dictionary;
use crate::error::Result;
use crate::gpu::{Answer, Gpu, GpuError};
use crate::layout::Rows;
use crate::op::Op;
use crate::reason::CpuReason;

/// Batches go to the GPU together up to this weight, which leaves their joint result room to grow.
const MAX_GROUP_WEIGHT: usize = 512 << 20;
/// A host column is reduced in slices of this many rows, so that an early value ends the copying.
const REDUCE_SLICE_ROWS: usize = 8 << 20;

impl Engine {
    /// Applies `op` to each batch.
    pub(crate) fn apply(&self, op: &Op, batches: &[&dyn Array]) -> Result<Vec<ArrayRef>> {
        let dictionaries: Vec<Option<ArrayRef>> =
            batches.iter().map(|batch| dictionary::compact(*batch)).collect::<Result<_>>()?;
        let plain = batches.iter().zip(&dictionaries).map(|(batch, dictionary)| match dictionary {
            Some(dictionary) => Rows::of(dictionary.as_any_dictionary().values()),
            None => Rows::of(*batch),
        });
        let plain: Vec<Rows> = plain.collect::<Result<_>>()?;

        let mut results = Vec::with_capacity(plain.len());
        while let rest @ [first, ..] = &plain[results.len()..] {
            let (mut count, mut weight) = (0, 0);
            for rows in rest.iter().take_while(|rows| rows.layout() == first.layout()) {
                let more = rows.estimated_weight();
                if count > 0 && weight + more > MAX_GROUP_WEIGHT {
                    break;
                }
                (count, weight) = (count + 1, weight + more);
            }
            results.extend(self.apply_to_group(&Call { op, weight }, &rest[..count])?);
        }
        let spread = |(result, dictionary): (ArrayRef, Option<ArrayRef>)| match dictionary {
            Some(dictionary) => dictionary::spread(&dictionary, result),
            None => Ok(result),
        };
        results.into_iter().zip(dictionaries).map(spread).collect()
    }

    /// Whether some valid value of a boolean or numeric array is `wanted`.
    pub(crate) fn has_value(&self, array: &dyn Array, wanted: bool) -> Result<bool> {
        let on_gpu = |gpu: &Gpu| {
            for start in (0..array.len()).step_by(REDUCE_SLICE_ROWS) {
                let slice = array.slice(start, REDUCE_SLICE_ROWS.min(array.len() - start));
                if gpu.has_value(&gpu.upload(&[slice])?, wanted)? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        // The CPU reads a column faster than it can copy it.
        let attempt = match self.0.backend {
            Backend::Auto => Attempt::UseCpu(CpuReason::CpuIsFaster),
            _ => self.attempt(on_gpu)?,
        };
        self.count(array.len(), attempt, || Ok(cpu::reduce::has_value(array, wanted)))
    }

    /// The attempt's value, or else the CPU's, with the rows counted for whichever it was.
    pub(super) fn count<T>(
        &self,
        rows: usize,
        attempt: Attempt<T>,
        on_cpu: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match attempt {
            Attempt::Done(value) => {
                self.0.counters.add_gpu(rows);
                Ok(value)
            }
            Attempt::UseCpu(reason) => on_cpu().inspect(|_| self.0.counters.add_cpu(rows, reason)),
        }
    }

    pub(super) fn apply_on_cpu(&self, op: &Op, array: &dyn Array) -> Result<ArrayRef> {
        Ok(cpu::apply(op, &[Rows::of(array)?], &self.0.workers)?.remove(0))
    }

    /// The batches have one layout.
    fn apply_to_group(&self, call: &Call, batches: &[Rows]) -> Result<Vec<ArrayRef>> {
        let auto = self.0.backend == Backend::Auto;
        let preference = match self.0.broken.get() {
            _ if !auto => None,
            Some(_) => Some(CpuReason::GpuUnavailable),
            None => self.0.chooser.prefer_cpu(call, || self.driver_is_up()),
        };
        let mut started = Instant::now();
        let attempt = match preference {
            Some(reason) => Attempt::UseCpu(reason),
            None => self.attempt(|gpu| {
                started = Instant::now();
                match gpu.stream(call.op, batches) {
                    // Each batch's own result may still fit.
                    Err(GpuError::Call(_)) if batches.len() > 1 => {
                        Err(GpuError::Declined(CpuReason::RowTooLarge))
                    }
                    result => result,
                }
            })?,
        };
        let results = match attempt {
            Attempt::Done(answer) => self.split_answer(call.op, batches, answer),
            Attempt::UseCpu(reason) => {
                let rows = batches.iter().map(|rows| rows.len()).sum();
                self.count(rows, Attempt::UseCpu(reason), || {
                    cpu::apply(call.op, batches, &self.0.workers)
                })
            }
        }?;
        if auto {
            let side = if preference.is_some() { Side::Cpu } else { Side::Gpu };
            self.0.chooser.record(call, side, started.elapsed());
        }
        Ok(results)
    }

    /// Cuts the GPU's one result back into batches, and finishes their undecided rows.
    fn split_answer(
        &self,
        op: &Op,
        batches: &[Rows],
        answer: Answer<ArrayRef>,
    ) -> Result<Vec<ArrayRef>> {
        let mut start = 0;
        let place = |rows: &Rows<'_>| {
            start += rows.len();
            start - rows.len()
        };
        let starts: Vec<usize> = batches.iter().map(place).collect();
        let slices = batches
            .iter()
            .zip(starts)
            .map(|(rows, start)| (rows, start, answer.value.slice(start, rows.len())));
        let Some((undecided, reason)) = &answer.undecided else {
            self.0.counters.add_gpu(answer.value.len());
            return Ok(slices.map(|(.., result)| result).collect());
        };
        let results = self.0.workers.map(slices.collect(), |(rows, start, result)| {
            let undecided = undecided.slice(start, rows.len());
            let open = filter(rows.array(), &BooleanArray::new(undecided.clone(), None))?;
            match open.is_empty() {
                true => Ok(result),
                false => patch(&result, &undecided, &self.apply_on_cpu(op, &open)?),
            }
        });
        self.0.counters.add_gpu(undecided.len() - undecided.count_set_bits());
        self.0.counters.add_cpu(undecided.count_set_bits(), *reason);
        results.into_iter().collect()
    }
}
