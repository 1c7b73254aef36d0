//! What a job times: one call, or several as one `Select`.

use anyhow::{Result, ensure};
use arrow::array::{ArrayRef, RecordBatch};
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::{Bound, DeviceArray, Engine};

use crate::call::{Answer, JobCall};
use crate::checksum::checksum;
use crate::job::{Job, Source};

pub(crate) struct Task {
    /// The columns that the calls read. The first is the job's own.
    pub sources: Vec<Source>,
    pub calls: Vec<JobCall>,
    /// For a job with `calls`. Its input columns and its outputs are named by their indexes.
    select: Option<Select>,
}

/// A task tied to an engine and to host columns, so that running it is all that is left to time.
pub(crate) enum OnHost<'a> {
    Call(&'a JobCall, Vec<Bound<'a, ArrayRef>>),
    Select(Select, RecordBatch),
}

impl Task {
    pub fn new(job: &Job) -> Result<Self> {
        let column = job.column.clone().unwrap_or_default();
        let mut sources = vec![Source { file: job.file.clone(), column }];
        let Some(steps) = &job.calls else {
            let calls = vec![JobCall::new(&job.step, &mut sources)?];
            return Ok(Self { sources, calls, select: None });
        };
        ensure!(job.step.function.is_empty(), "a job has `function` or `calls`, not both");
        ensure!(!steps.is_empty(), "`calls` is empty");
        let calls = steps.iter().map(|step| JobCall::new(step, &mut sources));
        let calls = calls.collect::<Result<Vec<_>>>()?;
        let columns = Vec::from_iter((0..sources.len()).map(|index| col(index.to_string())));
        let mut select = Select::new();
        for (index, call) in calls.iter().enumerate() {
            select = select.output(index.to_string(), call.call.run(call.arguments(&columns))?);
        }
        Ok(Self { sources, calls, select: Some(select) })
    }

    /// The calls of a `Select` are made one by one here.
    pub fn on_uploaded(&self, columns: &[DeviceArray<ArrayRef>]) -> Result<Vec<Answer>> {
        self.calls.iter().map(|call| call.on_uploaded(columns)).collect()
    }

    pub fn on_host<'a>(
        &'a self,
        engine: &'a Engine,
        columns: &'a [ArrayRef],
    ) -> Result<OnHost<'a>> {
        let Some(select) = &self.select else {
            let bound = columns.iter().map(|column| engine.bind(column));
            return Ok(OnHost::Call(&self.calls[0], bound.collect()));
        };
        let named =
            columns.iter().enumerate().map(|(index, each)| (index.to_string(), each.clone()));
        Ok(OnHost::Select(select.clone().on(engine), RecordBatch::try_from_iter(named)?))
    }

    /// The checksum of a result for each call, shaped as the peer's.
    pub fn checksum(&self, results: &[ArrayRef]) -> Result<String> {
        let shaped = self.calls.iter().zip(results).map(|(call, result)| call.peer_columns(result));
        checksum(&shaped.collect::<Result<Vec<_>>>()?.concat())
    }
}

impl OnHost<'_> {
    /// Gives a result for each call.
    pub fn run(&self) -> Result<Vec<ArrayRef>> {
        Ok(match self {
            Self::Call(call, columns) => vec![call.call.run(call.arguments(columns))?],
            Self::Select(select, batch) => select.run(batch)?.into_parts().1,
        })
    }
}
