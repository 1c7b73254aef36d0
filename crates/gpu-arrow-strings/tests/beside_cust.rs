//! A program that makes cust calls of its own. They go through the library's forwarders, and must
//! behave as they would without it.

#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "suite/harness/settings.rs"]
mod settings;

use std::ptr;

use arrow::array::StringArray;
use cust::context::Context;
use cust::device::Device;
use cust::error::CudaError;
use cust::memory::{CopyDestination, DeviceBuffer};
use cust::stream::{Stream, StreamFlags};
use cust::sys::{CUcontext, CUresult, cuCtxGetCurrent};
use gpu_arrow_strings::{Backend, Engine, to_upper};
use settings::{SETTINGS, choose_driver};
use simulated_driver::Card;

fn own_context(ordinal: u32) -> Context {
    choose_driver();
    cust::init(cust::CudaFlags::empty()).unwrap();
    Context::new(Device::get_device(ordinal).unwrap()).unwrap()
}

fn current_context() -> CUcontext {
    let mut context = ptr::null_mut();
    // SAFETY: the call only writes one handle, to `context`.
    assert_eq!(unsafe { cuCtxGetCurrent(&mut context) }, CUresult::CUDA_SUCCESS);
    context
}

/// Takes an engine on GPU 0 through its whole life, and checks the thread's context at each step.
fn use_the_library(expected: CUcontext) {
    let check = |step| assert_eq!(current_context(), expected, "after {step}");
    choose_driver();
    let engine = Engine::builder().backend(Backend::Gpu).build().unwrap();
    check("start-up");
    let result = to_upper(&engine.bind(&StringArray::from(vec!["straße"; 40_000]))).unwrap();
    check("a host call");
    let column = to_upper(&engine.upload(&result).unwrap()).unwrap();
    check("a call on the device");
    assert_eq!(column.download().unwrap(), StringArray::from(vec!["STRASSE"; 40_000]));
    check("a download");
    assert_eq!(engine.stats().cpu_rows, 0);
    drop((column, engine));
    check("the engine's drop");
    drop(result);
    check("the last result's drop");
}

#[test]
fn a_thread_with_no_context_is_left_with_none() {
    use_the_library(ptr::null_mut());
}

#[test]
fn the_programs_context_memory_and_stream_outlive_an_engine() {
    let another_card = (!SETTINGS.real_driver).then(|| Card::fresh().ordinal());
    for ordinal in [0].into_iter().chain(another_card) {
        let context = own_context(ordinal);
        let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
        let buffer = DeviceBuffer::from_slice(&[1u32, 2, 3]).unwrap();

        use_the_library(context.as_raw());

        let mut read_back = [0; 3];
        stream.synchronize().unwrap();
        buffer.copy_to(&mut read_back).unwrap();
        assert_eq!(read_back, [1, 2, 3]);
    }
}

#[test]
fn the_drivers_errors_reach_the_program_unchanged() {
    let _context = own_context(0);
    assert_eq!(Device::get_device(1 << 30), Err(CudaError::InvalidDevice));
    // SAFETY: nothing reads the buffer.
    let too_large = unsafe { DeviceBuffer::<u8>::uninitialized(1 << 60) };
    assert_eq!(too_large.err(), Some(CudaError::OutOfMemory));

    let without_context = std::thread::spawn(|| DeviceBuffer::from_slice(&[1u8]).err());
    assert_eq!(without_context.join().unwrap(), Some(CudaError::InvalidContext));
}
