//! The rows that merges have left behind: listing them, looking at them and downloading them. None of it wakes the app.

use std::{
    io::{BufWriter, Seek},
    sync::Arc,
};

use serde_json::{Map, Value};
use takeback_app::{App, AppError, DataChangeRows};
use takeback_error::{Error, Result};
use takeback_proto::{
    Sha,
    api::{LeftBehind, SnapshotContents, SnapshotTable},
    text::shorten,
};
use takeback_rows::{Changes, SAMPLE_ROWS};
use takeback_sandbox::blocking;

use crate::snapshots::SnapshotFile;

const SHOWN_CHARS: usize = 1_000;

pub async fn list_left_behind(app: &Arc<App>) -> Result<Vec<LeftBehind>> {
    app.read(|tables, app| tables.left_behind(app)).await
}

pub async fn left_behind_contents(app: &Arc<App>, id: Sha) -> Result<SnapshotContents> {
    let (_, mut tables) = read(app, id).await?;
    for table in &mut tables {
        table.rows.truncate(SAMPLE_ROWS);
        table.rows.iter_mut().flatten().flatten().for_each(|value| *value = shorten(value, SHOWN_CHARS));
    }
    Ok(SnapshotContents { tables })
}

/// JSON with a list of rows for each table. Values are text or null.
pub async fn left_behind_file(app: &Arc<App>, id: Sha) -> Result<SnapshotFile> {
    let (app, (entry, tables)) = (app.clone(), read(app, id).await?);
    blocking(move || {
        let mut by_table = Map::new();
        for SnapshotTable { name, columns, rows, .. } in tables {
            let rows = rows.into_iter().map(|row| Value::from_iter(columns.iter().cloned().zip(row)));
            by_table
                .entry(name)
                .or_insert(Value::Array(Vec::new()))
                .as_array_mut()
                .expect("it is a list")
                .extend(rows);
        }
        let mut writer = BufWriter::new(app.engine.data_dir.spool()?);
        let write = || {
            serde_json::to_writer_pretty(&mut writer, &by_table)?;
            let mut file = writer.into_inner()?;
            file.rewind().map(|()| file)
        };
        let name = format!("left-behind-{}.json", entry.at.strftime("%F-%H%M%SZ"));
        Ok(SnapshotFile {
            name,
            content_type: "application/json",
            file: write().map_err(Error::io("the download"))?,
        })
    })
    .await
}

async fn read(app: &Arc<App>, id: Sha) -> Result<(LeftBehind, Vec<SnapshotTable>)> {
    let entry = list_left_behind(app).await?.into_iter().find(|entry| entry.id == id);
    let (app, entry) = (app.clone(), entry.ok_or(AppError::NothingLeftBehind(id))?);
    blocking(move || Ok((entry, Changes::load(app.snapshots.objects(), Some(id))?.left_behind()))).await
}
