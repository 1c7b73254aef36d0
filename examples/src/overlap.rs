//! Keeps a job from writing over what it reads. Files are compared by device and inode, so no
//! spelling, link or redirection hides that two are the same.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::input::{STDIN, folder_entries};
use crate::output::destination;

/// Refuses an `output` that is `input`, or belongs to it. `None` stands for stdout.
pub(crate) fn ensure_apart(input: &Path, output: Option<&Path>) -> Result<()> {
    let (target, folder) = match output.map(destination).transpose()? {
        Some(path) => (fs::metadata(&path).ok(), path.parent().and_then(|up| up.metadata().ok())),
        None => (of_stream(io::stdout()), None),
    };
    // A terminal may well be both stdin and stdout.
    let target = target.filter(Metadata::is_file);
    let is_folder = of_input(input).is_some_and(|found| found.is_dir());
    for path in if is_folder { folder_entries(input)? } else { vec![input.to_owned()] } {
        let read = of_input(&path);
        ensure!(!is_same(&read, &target), "it is also the input {}", path.display());
        ensure!(
            !is_same(&read, &folder),
            "it is in the input folder, where it would pass for a part"
        );
    }
    Ok(())
}

/// Whether both are one pipe, so that reading the first would leave nothing for the second.
pub(crate) fn is_one_stream(first: &Path, second: &Path) -> bool {
    let stream = of_input(first).filter(|found| !found.is_file() && !found.is_dir());
    is_same(&stream, &of_input(second))
}

fn of_input(path: &Path) -> Option<Metadata> {
    if path == STDIN { of_stream(io::stdin()) } else { fs::metadata(path).ok() }
}

fn of_stream(stream: impl AsFd) -> Option<Metadata> {
    File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()
}

fn is_same(left: &Option<Metadata>, right: &Option<Metadata>) -> bool {
    let identity = |file: &Metadata| (file.dev(), file.ino());
    left.as_ref().zip(right.as_ref()).is_some_and(|(left, right)| identity(left) == identity(right))
}
