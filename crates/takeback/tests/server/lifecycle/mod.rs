//! Starting, sleeping, waking and rebuilding, and what keeps apps apart.

mod access;
mod bin;
mod clocks;
mod domain;
mod isolation;
mod proxy;
mod rebuild;
mod sleep;
mod start_up;

use std::fs;

use takeback_testkit::harness::{App, Server, eventually};

async fn until_state(app: &App, state: &str) {
    eventually(state, async || (app.get("").await["state"] == state).then_some(())).await;
}

async fn until_pool_has(server: &Server, ready: usize) {
    let is_full = async || (server.client.get("/status").await["pool"]["ready"] == ready).then_some(());
    eventually("the pool is full", is_full).await;
}

/// The names of the sandboxes that have a disk.
pub fn disks(server: &Server) -> Vec<String> {
    let entries = fs::read_dir(server.data_dir().join("sandboxes")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| !name.starts_with('.')).collect()
}
