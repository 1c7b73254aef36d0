//! Folders that no other user can look into.

use std::fs::{DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use anyhow::{Result, ensure};

pub(crate) const MODE: u32 = 0o700;

/// Makes the folder and its missing parents, private under any umask. Existing ones do not change.
pub(crate) fn create(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(MODE).create(folder)
}

/// Fails unless this is a folder of the current user that gives nobody else any access.
pub(crate) fn check(folder: &Path) -> Result<()> {
    let metadata = folder.metadata()?;
    ensure!(metadata.is_dir(), "it is not a folder");
    check_owner(&metadata)?;
    let mode = metadata.mode() & 0o777;
    ensure!(mode & !MODE == 0, "it is open to other users (mode {mode:o}); run chmod 700 on it");
    Ok(())
}

pub(crate) fn check_owner(metadata: &Metadata) -> Result<()> {
    let (owner, user) = (metadata.uid(), rustix::process::geteuid().as_raw());
    ensure!(owner == user, "it belongs to another user (id {owner}, and yours is {user})");
    Ok(())
}
