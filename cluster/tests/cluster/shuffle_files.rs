//! No other user can reach the files of a query.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::processes::{Cluster, Process};
use crate::table::{MATCHES, Table};

fn files_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flatten().flat_map(|entry| files_under(&entry.path())).collect(),
        Err(_) => Vec::from_iter(path.is_file().then(|| path.to_owned())),
    }
}

/// There are files under `root`, and each is inside a private folder that is `root` or below it.
pub fn assert_files_are_private(root: &Path) {
    let files = files_under(root);
    assert!(!files.is_empty(), "{} holds no files", root.display());
    for file in files {
        let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        let is_private = |folder: &Path| folder.metadata().is_ok_and(|it| it.mode() & 0o077 == 0);
        assert!(folders.any(is_private), "others can reach {}", file.display());
    }
}

pub fn make_open_folder(path: &Path) {
    fs::create_dir(path).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
}

#[test]
fn shuffle_files_are_private_wherever_they_go() {
    let table = Table::new();
    for place in ["temporary", "shared", "new/nested"] {
        let cluster = Cluster::start();
        let folder = cluster.user.home().join(place);
        if place != "new/nested" {
            make_open_folder(&folder);
        }
        let mut command = cluster.user.executor(&cluster.address);
        let _executor = Process::start(match place {
            "temporary" => command.env("TMPDIR", &folder),
            _ => command.arg("--work-dir").arg(&folder),
        });
        cluster.submit(&[&table.create, MATCHES]).answer();
        assert_files_are_private(&folder);
        if place == "shared" {
            assert_eq!(folder.metadata().unwrap().mode() & 0o777, 0o777, "it is no longer shared");
        }
    }
}
