//! Checks that a data folder's database snapshots load, for `fsck`, `backup` and `restore`.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use clap::Args;
use takeback_transfer::{FsckReport, Loads, check_loads};

use super::{backend::SandboxOptions, setup, values::CacheDir};

#[derive(Args)]
pub struct LoadOptions {
    #[command(flatten)]
    cache: CacheDir,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

impl LoadOptions {
    /// Adds what it finds to `verdict`. An error means that no sandbox could be made.
    pub fn check(&self, data_dir: &Path, which: &Loads, verdict: &mut FsckReport) -> Result<()> {
        let (runtime, mut scratch) = (tokio::runtime::Runtime::new()?, None);
        let _in_runtime = runtime.enter();
        let sandboxes = || {
            // Not in the data folder, where a running server would take the sandbox for an orphan.
            let cache = self.cache.path()?;
            std::fs::create_dir_all(&cache).with_context(|| format!("making {}", cache.display()))?;
            let dir = scratch.insert(tempfile::tempdir_in(&cache)?).path().join("sandboxes");
            let no_network = Arc::new(|_, _, _| {});
            runtime.block_on(setup::sandboxes_with(dir, &self.cache, &self.sandbox, no_network))
        };
        check_loads(data_dir, &crate::features::SCHEMA, which, sandboxes, verdict)
            .context("could not try whether the databases load")
    }
}
