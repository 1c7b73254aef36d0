//! Compiles each kernel for the common cards, which spares the driver that work in a new container.

use std::ffi::OsString;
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
    let mut list = String::new();
    if let Some((ptxas, help)) = find_ptxas()? {
        let is_known = |capability: &u32| help.contains(&format!("'sm_{capability}'"));
        let capabilities = Vec::from_iter(CAPABILITIES.into_iter().filter(is_known));
        let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
        let compile_share = |job| {
            let mut share = kernels().iter().skip(job).step_by(jobs);
            share.try_for_each(|kernel| compile(&ptxas, kernel, &capabilities, folder))
        };
        thread::scope(|scope| {
            let threads =
                Vec::from_iter((0..jobs).map(|job| scope.spawn(move || compile_share(job))));
            threads.into_iter().try_for_each(|thread| thread.join().expect("a job does not panic"))
        })?;
        for capability in capabilities {
            let include = |kernel: &KernelPtx| {
                format!("&Aligned(*include_bytes!(\"{}.{capability}\")),\n", kernel.name)
            };
            list += &format!(
                "({capability}, &[{}]),",
                String::from_iter(kernels().iter().map(include))
            );
        }
    }
    fs::write(folder.join("cubins.rs"), format!("&[{list}]"))
}

/// The one that the variable names, or else in a release build the one on the path, with its help.
fn find_ptxas() -> io::Result<Option<(OsString, String)>> {
    println!("cargo::rerun-if-env-changed={PTXAS}");
    let ask = |ptxas: OsString| {
        let help = Command::new(&ptxas).arg("--help").output()?.stdout;
        Ok((ptxas, String::from_utf8_lossy(&help).into_owned()))
    };
    match env::var_os(PTXAS) {
        _ if !cfg!(feature = "cubins") => Ok(None),
        Some(named) if named.is_empty() => Ok(None),
        Some(named) => ask(named).map(Some).map_err(|error: io::Error| {
            io::Error::other(format!("{PTXAS} names a program that does not run: {error}"))
        }),
        None if env::var("PROFILE").is_ok_and(|own| own == "release") => {
            Ok(ask("ptxas".into()).ok())
        }
        None => Ok(None),
    }
}

fn compile(
    ptxas: &OsString,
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
            let cause = String::from_utf8_lossy(&ran.stderr);
            let advice = format!("set {PTXAS} to another, or to nothing to build without it");
            return Err(io::Error::other(format!("{ptxas:?} failed: {cause}; {advice}")));
        }
    }
    Ok(())
}
