//! Stands in for the GPU back end in builds without the `cuda` feature: no GPU ever opens.

#[path = "interface.rs"]
#[allow(dead_code, reason = "only the real back end reads or makes most of it")]
mod interface;

use arrow_array::ArrayRef;

pub(crate) use interface::{Answer, Config, GpuError, GpuResult, MemoryUse};

use crate::layout::Rows;
use crate::op::{Logic, Op};

pub(crate) enum Gpu {}
pub(crate) enum DeviceColumn {}

impl Gpu {
    pub(crate) fn driver_is_up(_: u32) -> bool {
        false
    }

    pub(crate) fn open(_: &Config) -> GpuResult<Self> {
        Err(GpuError::Unavailable("this build lacks the `cuda` feature".into()))
    }

    pub(crate) fn name(&self) -> &str {
        match *self {}
    }

    pub(crate) fn memory_use(&self) -> MemoryUse {
        match *self {}
    }

    pub(crate) fn stream(&self, _: &Op, _: &[Rows]) -> GpuResult<Answer<ArrayRef>> {
        match *self {}
    }

    pub(crate) fn upload(&self, _: &[ArrayRef]) -> GpuResult<DeviceColumn> {
        match *self {}
    }

    pub(crate) fn download(&self, _: &DeviceColumn) -> GpuResult<ArrayRef> {
        match *self {}
    }

    pub(crate) fn apply(&self, _: &Op, _: &DeviceColumn) -> GpuResult<Answer<DeviceColumn>> {
        match *self {}
    }

    pub(crate) fn filter(&self, _: &DeviceColumn, _: &DeviceColumn) -> GpuResult<DeviceColumn> {
        match *self {}
    }

    pub(crate) fn combine(
        &self,
        _: Logic,
        _: &DeviceColumn,
        _: &DeviceColumn,
    ) -> GpuResult<DeviceColumn> {
        match *self {}
    }

    pub(crate) fn has_value(&self, _: &DeviceColumn, _: bool) -> GpuResult<bool> {
        match *self {}
    }

    pub(crate) fn true_count(&self, _: &DeviceColumn) -> GpuResult<usize> {
        match *self {}
    }

    pub(crate) fn null_count(&self, _: &DeviceColumn) -> GpuResult<usize> {
        match *self {}
    }
}

impl DeviceColumn {
    pub(crate) fn len(&self) -> usize {
        match *self {}
    }
}
