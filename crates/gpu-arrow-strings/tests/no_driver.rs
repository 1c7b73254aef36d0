//! A machine with no driver, and the environment variables. Both hold for a whole process, so this
//! binary has one test.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use arrow::array::StringArray;
use gpu_arrow_strings::{Backend, CpuReason, Engine, to_upper};

const BACKEND: &str = "GPU_ARROW_STRINGS_BACKEND";
const POOLING: &str = "GPU_ARROW_STRINGS_POOLING";
const DRIVER: &str = "libcuda.so.1";
/// An empty file in this folder hides the machine's own driver, if it has one.
const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/no-driver");

fn set(name: &str, value: &str) {
    // SAFETY: this is the only test, and it makes no call large enough to start a thread.
    unsafe { env::set_var(name, value) }
}

/// The loader reads its path only when a process starts.
fn run_again_without_a_driver() {
    fs::create_dir_all(FOLDER).unwrap();
    fs::write(Path::new(FOLDER).join(DRIVER), "").unwrap();
    let run = Command::new(env::current_exe().unwrap()).env("LD_LIBRARY_PATH", FOLDER).output();
    let report = String::from_utf8(run.unwrap().stdout).unwrap();
    assert!(report.contains("test result: ok. 1 passed"), "{report}");
}

#[test]
fn auto_runs_on_the_cpu_and_a_demand_for_the_gpu_is_an_error() {
    if env::var_os("LD_LIBRARY_PATH").is_none_or(|path| path != FOLDER) {
        return run_again_without_a_driver();
    }
    let rows = StringArray::from(vec!["straße"]);
    let refusal = || Engine::builder().build().unwrap_err().to_string();

    set(BACKEND, "");
    set(POOLING, "");
    let engine = Engine::builder().build().unwrap();
    let upper = to_upper(&engine.upload(&rows).unwrap()).unwrap();
    assert_eq!(upper.download().unwrap().value(0), "STRASSE");
    assert_eq!(engine.stats().cpu_reasons, [(CpuReason::GpuUnavailable, 1)].into());
    assert!(engine.gpu_error().unwrap().contains(DRIVER), "{:?}", engine.gpu_error());
    assert!(cust::init(cust::CudaFlags::empty()).is_err());

    set(BACKEND, "CPU");
    assert_eq!(Engine::builder().build().unwrap().backend(), Backend::Cpu);
    set(BACKEND, "tpu");
    assert!(refusal().contains(&format!("{BACKEND} is \"tpu\"")), "{}", refusal());
    assert!(Engine::builder().backend(Backend::Cpu).build().is_ok());

    set(BACKEND, "gpu");
    assert!(refusal().contains(DRIVER), "{}", refusal());
    assert_eq!(to_upper(&rows).unwrap_err().to_string(), refusal());

    set(POOLING, "maybe");
    assert!(refusal().contains(&format!("{POOLING} is \"maybe\"")), "{}", refusal());
}
