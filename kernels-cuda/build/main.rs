//! Makes the kernels' tables, and their machine code if there is a `ptxas`.

mod cubins;
#[path = "../src/ptx.rs"]
mod ptx;
mod tables;
#[path = "../src/title_case.rs"]
mod title_case;

use std::path::PathBuf;
use std::{env, io};

fn main() -> io::Result<()> {
    for source in ["build", "ptx", "src/ptx.rs", "src/title_case.rs"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    tables::write(&folder)?;
    cubins::write(&folder)
}
