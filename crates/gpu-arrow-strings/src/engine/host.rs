//! Programs on columns in host memory: which back end gets them, and what follows a failure.

use std::time::Instant;

use arrow_array::ArrayRef;

use super::choice::{Choice, Outset, Route};
use super::executor::{Answer, Failure, Job, Routing, side};
use super::{Backend, Engine};
use crate::column::masks::Reduction;
use crate::column::table::Table;
use crate::error::Result;
use crate::gpu::{Gpu, GpuError, MIN_RETRY_CHUNK_WEIGHT};
use crate::program::Program;
use crate::reason::CpuReason;

impl Engine {
    /// For each batch, the program's outputs.
    pub(crate) fn run(&self, program: &Program, table: &Table) -> Result<Vec<Vec<ArrayRef>>> {
        match program.output_types().next() {
            Some(_) => Ok(self.job(program, table, None).naming_bad_row(Job::execute)?.arrays),
            None => Ok(vec![Vec::new(); table.batches()]),
        }
    }

    /// Reduces the program's one output.
    pub(crate) fn reduce(
        &self,
        program: &Program,
        table: &Table,
        reduction: Reduction,
    ) -> Result<usize> {
        Ok(self.job(program, table, Some(reduction)).naming_bad_row(Job::execute)?.reduced)
    }

    /// As `run`, whatever the engine's back end. With no reason, the rows are not counted.
    pub(crate) fn run_on_cpu(
        &self,
        program: &Program,
        table: &Table,
        reason: Option<CpuReason>,
    ) -> Result<Vec<Vec<ArrayRef>>> {
        Ok(self.job(program, table, None).naming_bad_row(|job| job.on_cpu(reason))?.arrays)
    }

    pub(super) fn job<'a>(
        &'a self,
        program: &'a Program,
        table: &'a Table,
        reduction: Option<Reduction>,
    ) -> Job<'a> {
        Job {
            engine: self,
            program,
            table,
            weight: table.estimated_weight(0..table.rows()),
            reduction,
        }
    }
}

impl Job<'_> {
    fn execute(self) -> Result<Answer> {
        let attempt = match self.engine.backend() {
            Backend::Cpu => return self.on_cpu(Some(CpuReason::Demanded)),
            Backend::Gpu => {
                self.engine.gpu().and_then(|gpu| self.on_gpu(gpu).map_err(|failure| failure.error))
            }
            Backend::Auto => {
                match Choice::begin(self.engine, self.program, self.table, self.weight) {
                    Outset::AllOnCpu(reason) => return self.on_cpu(Some(reason)),
                    Outset::Undecided(choice) => {
                        let attempt = self.by_choice(&choice);
                        choice.finish();
                        attempt.map_err(|failure| failure.error)
                    }
                }
            }
        };
        match attempt {
            Ok(answer) => Ok(self.counted(answer)),
            Err(error) => self.on_cpu(Some(self.engine.excuse(error)?)),
        }
    }

    pub(super) fn on_cpu(self, reason: Option<CpuReason>) -> Result<Answer> {
        match self.run(Routing::Fixed(Route::Cpu(reason), None)) {
            Ok(answer) if reason.is_none() => Ok(answer),
            Ok(answer) => Ok(self.counted(answer)),
            Err(Failure { error, .. }) => Err(error.into()),
        }
    }

    fn on_gpu(self, gpu: &Gpu) -> Result<Answer, Failure> {
        let turn = &self.engine.0.device_turn;
        let shared = turn.read();
        let mut result = self.run(Routing::Fixed(Route::Gpu(gpu), None));
        drop(shared);
        // What ran short of memory is tried again with all of it, in smaller and smaller chunks.
        let (mut chunk, mut is_first) = (self.share(Route::Gpu(gpu)).chunk, true);
        while let Err(Failure { error: GpuError::OutOfMemory(_), rows }) = result
            && (is_first || (rows != 1 && chunk >= MIN_RETRY_CHUNK_WEIGHT))
        {
            let _alone = turn.write();
            result = self.run(Routing::Alone(gpu, chunk));
            (chunk, is_first) = (chunk / 8, false);
        }
        result
    }

    fn by_choice(self, choice: &Choice) -> Result<Answer, Failure> {
        if choice.is_by_chunk() {
            return self.run(Routing::ByChunk(choice));
        }
        let (started, route) = (Instant::now(), choice.route([self.weight; 2]));
        let answer = self.run(Routing::Fixed(route, Some(choice)))?;
        choice.record(side(route), self.weight, started.elapsed());
        Ok(answer)
    }

    fn counted(self, answer: Answer) -> Answer {
        self.engine.0.counters.add(self.program, &answer.counts);
        answer
    }
}
