//! Finding out whether snapshots load, in a throwaway sandbox whose PostgreSQL has never seen the app.

use takeback_error::Result;
use takeback_history::Objects;
use takeback_proto::{ErrorCode, Sha};
use takeback_sandbox::{Sandboxes, wait};

use super::{
    cluster::{Cluster, STAGED},
    load::load,
};
use crate::database::server;

pub enum LoadResult {
    /// Every row loads. There is a sentence for each definition that does not.
    Loads {
        warnings: Vec<String>,
    },
    Fails {
        cause: String,
    },
}

/// Gives `work` a function that tries one snapshot. An error means that there was nowhere to try.
pub fn try_loads<T>(
    sandboxes: &Sandboxes,
    work: impl FnOnce(&mut dyn FnMut(&Objects, Sha) -> Result<LoadResult>) -> Result<T>,
) -> Result<T> {
    let sandbox = wait(sandboxes.create_on(None))?;
    let done = wait(server::start(&sandbox.guest)).and_then(|admin| {
        let mut cluster = Cluster::new(&sandbox.guest, admin);
        work(&mut |objects, snapshot| {
            wait(cluster.claim_staged())?;
            match load(objects, &sandbox.guest, STAGED, snapshot) {
                Ok(loaded) => Ok(LoadResult::Loads { warnings: loaded.warnings }),
                Err(error) if matches!(error.code(), ErrorCode::DatabaseFailed | ErrorCode::Damaged) => {
                    Ok(LoadResult::Fails { cause: error.to_string() })
                }
                Err(error) => Err(error),
            }
        })
    });
    sandbox.guest.close();
    wait(sandboxes.destroy(&sandbox.id));
    done
}
