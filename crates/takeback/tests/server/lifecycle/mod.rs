//! Starting, sleeping, waking and rebuilding.

mod access;
mod bin;
mod clocks;
mod domain;
mod hangs;
mod node;
pub mod proxy;
mod rebuild;
mod record;
mod sleep;
mod start_up;

use std::{fs, path::Path, process::Command};

use takeback_testkit::harness::{App, Server, eventually};

pub async fn until_state(app: &App, state: &str) {
    eventually(state, async || (app.get("").await["state"] == state).then_some(())).await;
}

pub async fn until_pool_has(server: &Server, ready: usize) {
    let is_full = async || (server.client.get("/status").await["pool"]["ready"] == ready).then_some(());
    eventually("the pool is full", is_full).await;
}

/// The names of the sandboxes that have a disk.
pub fn disks(server: &Server) -> Vec<String> {
    let entries = fs::read_dir(server.data_dir().join("sandboxes")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| !name.starts_with('.')).collect()
}

pub fn delete(folder: &Path) {
    Command::new("chmod").args(["-Rf", "u+rwX"]).arg(folder).status().unwrap();
    fs::remove_dir_all(folder).unwrap();
}
