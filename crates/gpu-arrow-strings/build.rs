//! Lets cust's `-lcuda` link on a machine with no CUDA.
//!
//! `gpu/driver/forwarders.rs` defines the driver functions that we call, so an empty archive will
//! do. It is written only where no real library can be linked, since it would shadow that one, and
//! a program's other driver calls would then fail to link.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=CUDA_LIBRARY_PATH");
    println!("cargo::rerun-if-env-changed=LIBRARY_PATH");
    if env::var_os("CARGO_FEATURE_CUDA").is_none() || in_toolkit() || known_to_linker() {
        return Ok(());
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(folder.join("libcuda.a"), "!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    Ok(())
}

/// Looks in the folders that cust's build script hands to the linker.
fn in_toolkit() -> bool {
    let chosen = env::var_os("CUDA_LIBRARY_PATH").unwrap_or_default();
    let installed = fs::read_dir("/usr/local").into_iter().flatten().flatten();
    let installed =
        installed.filter(|entry| entry.file_name().to_string_lossy().starts_with("cuda"));
    let mut roots = env::split_paths(&chosen)
        .chain([PathBuf::from("/opt/cuda")])
        .chain(installed.map(|entry| entry.path()));
    let folders =
        ["lib64", "lib64/stubs", "targets/x86_64-linux/lib", "targets/x86_64-linux/lib/stubs"];
    roots.any(|root| folders.iter().any(|folder| root.join(folder).join("libcuda.so").exists()))
}

fn known_to_linker() -> bool {
    let linker = env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into());
    let answer = Command::new(linker).arg("-print-file-name=libcuda.so").output();
    answer
        .is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_absolute())
}
