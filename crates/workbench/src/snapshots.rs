//! Listing an app's data snapshots, looking into one, and downloading it. None of it wakes the app.

use std::{
    fs::File,
    io::{Seek, Write},
    sync::Arc,
};

use takeback_app::{App, DataSnapshot, SnapshotRows};
use takeback_error::{Error, Result};
use takeback_history::{Chunked, Objects, Snapshot};
use takeback_proto::{
    Sha,
    api::{self, DataSnapshots, DataStore, SnapshotContents, SnapshotTable},
};
use takeback_rows::{SAMPLE_ROWS, sample_dump};
use takeback_sandbox::blocking;
use takeback_workspace::Contents;

use crate::zip::write_zip;

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1_000;

pub struct SnapshotFile {
    pub name: String,
    pub content_type: &'static str,
    pub file: File,
}

pub async fn list_snapshots(
    app: &Arc<App>,
    before: Option<u64>,
    limit: Option<usize>,
) -> Result<DataSnapshots> {
    let (app, limit) = (app.clone(), limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE));
    blocking(move || {
        let mut rows =
            app.engine.record.read(|tables| tables.data_snapshots_before(&app.id, before, limit + 1))?;
        let has_more = rows.len() > limit;
        rows.truncate(limit);
        let next = rows.last().filter(|_| has_more).map(|&(id, _)| id);
        let describe = |(id, row): (u64, DataSnapshot)| {
            let DataSnapshot { version, store, device, snapshot, by_turn, at, reason, before_sql } = row;
            let contents = Contents::of(app.snapshots.objects(), store, snapshot);
            let summary = contents.map_or("Damaged".into(), |contents| contents.summary);
            api::DataSnapshot { id, store, device, version, by_turn, at, summary, reason, sql: before_sql }
        };
        Ok(DataSnapshots { snapshots: rows.into_iter().rev().map(describe).collect(), next })
    })
    .await
}

pub async fn snapshot_contents(app: &Arc<App>, id: u64) -> Result<SnapshotContents> {
    let (app, row) = (app.clone(), app.data_snapshot(id).await?);
    let Some(snapshot) = row.snapshot else { return Ok(SnapshotContents { tables: Vec::new() }) };
    blocking(move || {
        let objects = app.snapshots.objects();
        let tables = match row.store {
            DataStore::Database => sample_dump(chunks(objects, snapshot)?)?,
            DataStore::Files => {
                let files = Snapshot::load(objects, row.snapshot)?.paths;
                let sized = files
                    .iter()
                    .filter_map(|(path, entry)| Some((path, (*entry)?)))
                    .map(|(path, entry)| Ok([path.to_string(), objects.open_entry(entry)?.size.to_string()]));
                vec![table("files", ["path", "bytes"], files.len(), sized)?]
            }
            DataStore::Env | DataStore::Browser => {
                let shape = Contents::of(objects, row.store, row.snapshot)?.shape;
                let keys = shape.parts().map(|(key, kind)| Ok([key.into(), kind.into()]));
                vec![table("keys", ["key", "kind"], shape.parts().count(), keys)?]
            }
        };
        Ok(SnapshotContents { tables })
    })
    .await
}

/// A database as SQL, a browser's storage as JSON, and files as a zip.
pub async fn snapshot_file(app: &Arc<App>, id: u64) -> Result<SnapshotFile> {
    let (app, row) = (app.clone(), app.data_snapshot(id).await?);
    blocking(move || {
        let (objects, spool) = (app.snapshots.objects(), app.engine.data_dir.spool()?);
        let (stem, extension, content_type) = match row.store {
            DataStore::Database => ("database", "sql", "application/sql"),
            DataStore::Browser => ("browser-storage", "json", "application/json"),
            DataStore::Files => ("files", "zip", "application/zip"),
            DataStore::Env => ("env-files", "zip", "application/zip"),
        };
        let file = if matches!(row.store, DataStore::Files | DataStore::Env) {
            let files = Snapshot::load(objects, row.snapshot)?.paths;
            let files = files.iter().filter_map(|(path, entry)| Some((path, (*entry)?)));
            write_zip(spool, objects, files, row.at)?
        } else {
            write_stream(spool, objects, row.snapshot)?
        };
        let name = format!("{stem}-{}.{extension}", row.at.strftime("%F-%H%M%SZ"));
        Ok(SnapshotFile { name, content_type, file })
    })
    .await
}

fn chunks(objects: &Objects, snapshot: Sha) -> Result<impl Iterator<Item = Result<Vec<u8>>>> {
    Ok(Chunked::load(objects, snapshot)?.read(objects)?.map(|chunk| Ok(chunk?)))
}

fn write_stream(mut file: File, objects: &Objects, snapshot: Option<Sha>) -> Result<File> {
    if let Some(snapshot) = snapshot {
        for chunk in chunks(objects, snapshot)? {
            file.write_all(&chunk?).map_err(Error::io("the download"))?;
        }
    }
    file.rewind().map(|()| file).map_err(Error::io("the download"))
}

fn table(
    name: &str,
    columns: [&str; 2],
    total: usize,
    rows: impl Iterator<Item = Result<[String; 2]>>,
) -> Result<SnapshotTable> {
    let rows = rows.take(SAMPLE_ROWS).map(|row| Ok(row?.map(Some).into())).collect::<Result<_>>()?;
    Ok(SnapshotTable {
        name: name.into(),
        columns: columns.map(Into::into).into(),
        rows,
        total: total as u64,
    })
}
