//! The host's PostgreSQL programs, with which an app runs a server of its own.

use std::fs;
use std::path::{Path, PathBuf};

use super::bwrap::is_system;
use crate::host::on_path;
use crate::{Error, Result};

/// Debian and Ubuntu keep each major version in a folder of its own, off the PATH.
const VERSIONS: &str = "/usr/lib/postgresql";

/// The folder with the newest server that sandboxes can see.
pub fn programs() -> Result<PathBuf> {
    let has_server = |folder: &PathBuf| {
        ["initdb", "postgres", "pg_dump", "psql"].iter().all(|it| folder.join(it).is_file())
    };
    let major = |folder: &Path| folder.file_name()?.to_str()?.parse::<u32>().ok();
    let versions = fs::read_dir(VERSIONS).into_iter().flatten().flatten().map(|entry| entry.path());
    let newest =
        versions.filter(|version| has_server(&version.join("bin"))).max_by_key(|version| major(version));
    let on_the_path = || Some(on_path("initdb")?.canonicalize().ok()?.parent()?.to_owned());
    let found = newest.map(|version| version.join("bin")).or_else(on_the_path);
    found.filter(|folder| is_system(folder) && has_server(folder)).ok_or_else(|| Error::Unavailable {
        problem: "its server programs are not installed".into(),
        fix: "Install them with `sudo apt install postgresql`. `./run` does that for you.".into(),
    })
}
