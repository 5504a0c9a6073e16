//! Trying whether a data folder's database snapshots load. Unlike the other checks, this needs a sandbox.

use std::{collections::HashSet, path::Path};

use takeback_app::{AppRows, PublishedCopyRows, SnapshotRows};
use takeback_error::{Error, Result};
use takeback_history::Repository;
use takeback_proto::{AppId, Sha, api::DataStore};
use takeback_record::{DataDir, Schema, Tables};
use takeback_sandbox::Sandboxes;
use takeback_workspace::{LoadResult, SandboxStore, try_loads};

use super::objects::{FsckReport, apps_and_bin};

/// Which database snapshots to try.
#[derive(Clone, PartialEq)]
pub enum Loads {
    /// Every snapshot of every app.
    All,
    /// The database that each app has now.
    Current,
    /// The same for one app and its published copy.
    CurrentOf(AppId),
}

/// Adds a fault for each snapshot that does not load. It blocks, and needs a runtime. `sandboxes` is called only
/// if there is something to try.
pub fn check_loads<E: From<Error>>(
    data_dir: &Path,
    schema: &'static Schema,
    which: &Loads,
    sandboxes: impl FnOnce() -> Result<Sandboxes, E>,
    report: &mut FsckReport,
) -> Result<(), E> {
    let dir = DataDir::inspect(data_dir, schema)?;
    let list = || dir.inspect_record(|tables| candidates(tables, which));
    let candidates = list()?;
    if candidates.is_empty() {
        return Ok(());
    }
    let tried = try_loads(&sandboxes()?, |try_load| {
        for candidate in candidates {
            let Candidate { app, snapshot, label } = &candidate;
            let mut attempt = || match Repository::inspect(&dir.app(app).private()) {
                Ok(private) => try_load(private.objects(), *snapshot),
                Err(error) => Ok(LoadResult::Fails { cause: error.to_string() }),
            };
            // A server may have replaced a pack meanwhile, or dropped an earlier working snapshot.
            let result = match attempt()? {
                LoadResult::Fails { .. } if !list()?.contains(&candidate) => continue,
                LoadResult::Fails { .. } => attempt()?,
                loads => loads,
            };
            match result {
                LoadResult::Loads { warnings } => {
                    report
                        .notes
                        .extend(warnings.iter().map(|it| format!("{label} loads, but for this: {it}")));
                }
                LoadResult::Fails { cause } => report.faults.push(format!("{label} does not load. {cause}")),
            }
        }
        Ok(())
    });
    Ok(tried?)
}

#[derive(PartialEq)]
struct Candidate {
    app: AppId,
    snapshot: Sha,
    label: String,
}

fn candidates(tables: Tables, which: &Loads) -> Result<Vec<Candidate>> {
    let apps = match which {
        Loads::CurrentOf(app) => tables.app(app)?.into_iter().chain(tables.published_copy_of(app)?).collect(),
        Loads::All | Loads::Current => apps_and_bin(tables)?,
    };
    let (mut candidates, mut seen) = (Vec::new(), HashSet::new());
    for app in apps {
        let mut snapshots = vec![("the database".to_owned(), app.data.stored[SandboxStore::Database])];
        if *which == Loads::All {
            let listed = tables.snapshots_of_store(&app.id, DataStore::Database)?;
            snapshots.extend(listed.into_iter().map(|(id, snapshot)| (format!("snapshot {id}"), snapshot)));
        }
        for (name, snapshot) in snapshots {
            if let Some(snapshot) = snapshot.filter(|&snapshot| seen.insert((app.id.clone(), snapshot))) {
                let label = format!("app {} ({}): {name}", app.id, app.name);
                candidates.push(Candidate { app: app.id.clone(), snapshot, label });
            }
        }
    }
    Ok(candidates)
}
