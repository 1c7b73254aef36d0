//! Stands in for the GPU back end in builds without the `cuda` feature: no GPU ever opens.

#[path = "interface.rs"]
#[allow(dead_code, reason = "only the real back end reads or makes most of it")]
mod interface;

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use arrow_array::ArrayRef;
use arrow_schema::DataType;
pub(crate) use interface::*;

use crate::column::masks::Reduction;
use crate::column::memory::BlockPool;
use crate::column::sink::{Forecast, Sink};
use crate::column::workers::Workers;
use crate::error::Result;

pub(crate) enum Gpu {}
pub(crate) enum DeviceColumn {}
pub(crate) enum Part {}
pub(crate) enum Download {}

/// Methods of a type that has no values.
macro_rules! never {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {$(
        pub(crate) fn $name(&self, $(_: $argument),*) -> $result {
            match *self {}
        }
    )*};
}

pub(crate) use never;

pub(crate) fn check_process() -> GpuResult<()> {
    Ok(())
}

pub(crate) fn claim_driver() -> GpuResult<()> {
    Ok(())
}

pub(crate) fn in_background(work: impl FnOnce() + Send + 'static) -> bool {
    std::thread::Builder::new().spawn(work).is_ok()
}

pub(crate) fn is_exiting() -> bool {
    false
}

impl Gpu {
    pub(crate) fn driver_is_up(_: u32) -> bool {
        false
    }

    pub(crate) fn open(
        _: &Config,
        _: &AtomicU32,
        _: Arc<Workers>,
        _: Arc<BlockPool>,
    ) -> GpuResult<Self> {
        Err(GpuError::Unavailable("this build lacks the `cuda` feature".into()))
    }

    never! {
        warm_up() -> GpuResult<()>;
        warm_up_alone() -> GpuResult<()>;
        load_missed() -> GpuResult<()>;
        is_warm() -> bool;
        is_compiling() -> bool;
        name() -> &str;
        memory_use() -> MemoryUse;
        chunking(usize, usize, bool) -> (usize, usize);
        deliver(Vec<Download>) -> GpuResult<()>;
        upload(&[ArrayRef]) -> GpuResult<DeviceColumn>;
        download(&DeviceColumn) -> GpuResult<ArrayRef>;
        reduce(&DeviceColumn, Reduction) -> GpuResult<usize>;
        export(&DeviceColumn) -> GpuResult<Exported>;
    }

    pub(crate) unsafe fn import(
        &self,
        _: &Foreign,
        _: &DataType,
        _: Pending,
    ) -> GpuResult<DeviceColumn> {
        match *self {}
    }
}

impl DeviceColumn {
    never! { len() -> usize; }
}

impl Part {
    never! {
        reserve(&mut Sink, &Forecast, &mut Vec<Download>) -> Result<()>;
        text_bytes() -> usize;
    }
}
