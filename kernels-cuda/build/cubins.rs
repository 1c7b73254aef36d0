//! Compiles each kernel for the common cards, which spares the driver that work in a new container.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io, thread};

use crate::ptx::{KernelPtx, kernels};

const PTXAS: &str = "GPU_ARROW_STRINGS_PTXAS";
/// T4; A100, A10, L4 and L40; H100 and H200; B200; and RTX 50. A cubin also runs on the later cards of
/// its major version.
const CAPABILITIES: [u32; 5] = [75, 80, 90, 100, 120];

/// Writes `cubins.rs`, which lists for each compute capability a cubin of each kernel.
pub fn write(folder: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={PTXAS}");
    let list = match env::var_os(PTXAS) {
        _ if !cfg!(feature = "cubins") => String::new(),
        Some(named) if named.is_empty() => String::new(),
        Some(named) => compile_all(&named, folder)
            .map_err(|error| io::Error::other(format!("{PTXAS} is {named:?}: {error}")))?,
        // Nobody asked for this one, and it may be missing or too old for our PTX.
        None if env::var("PROFILE").is_ok_and(|profile| profile == "release") => {
            compile_all("ptxas".as_ref(), folder).unwrap_or_default()
        }
        None => String::new(),
    };
    fs::write(folder.join("cubins.rs"), format!("&[{list}]"))
}

fn compile_all(ptxas: &OsStr, folder: &Path) -> io::Result<String> {
    let help = Command::new(ptxas).arg("--help").output()?.stdout;
    let is_known = |own: &u32| String::from_utf8_lossy(&help).contains(&format!("'sm_{own}'"));
    let capabilities = Vec::from_iter(CAPABILITIES.into_iter().filter(is_known));
    if capabilities.is_empty() {
        return Err(io::Error::other("its help names none of the cards to compile for"));
    }
    let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
    let compile_share = |job| {
        let mut share = kernels().iter().skip(job).step_by(jobs);
        share.try_for_each(|kernel| compile(ptxas, kernel, &capabilities, folder))
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..jobs).map(|job| scope.spawn(move || compile_share(job))));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a job does not panic"))
    })?;
    let entry = |capability: &u32| {
        let include = |kernel: &KernelPtx| {
            format!("&Aligned(*include_bytes!(\"{}.{capability}\")),\n", kernel.name)
        };
        format!("({capability}, &[{}]),", String::from_iter(kernels().iter().map(include)))
    };
    Ok(capabilities.iter().map(entry).collect())
}

fn compile(
    ptxas: &OsStr,
    kernel: &KernelPtx,
    capabilities: &[u32],
    folder: &Path,
) -> io::Result<()> {
    let source = format!("{}.ptx", kernel.name);
    fs::write(folder.join(&source), kernel.module())?;
    for capability in capabilities {
        let (card, cubin) = (format!("sm_{capability}"), format!("{}.{capability}", kernel.name));
        let ran = Command::new(ptxas)
            .args(["--gpu-name", &card, "--output-file"])
            .args([folder.join(cubin), folder.join(&source)])
            .output()?;
        if !ran.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&ran.stderr)));
        }
    }
    Ok(())
}
