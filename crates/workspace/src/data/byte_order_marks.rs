//! Taking byte order marks (BOMs) out of `.env` files.
//!
//! Windows programs begin a file with one. Node and Vite then lose its first key, or every key if it is UTF-16. So
//! such a file is rewritten as plain UTF-8 when it is imported or next saved.

use std::io::Write;

use encoding_rs::Encoding;
use takeback_error::{Error, Result};
use takeback_history::{Entry, EntryKind, Objects, Snapshot};
use takeback_proto::{
    RelPath, Sha,
    guest::files::{ApplyStep, Content},
};

use super::{
    drivers::env_files::MAX_ENV_BYTES,
    stores::{SandboxStore, Stores},
};
use crate::workspace::Workspace;

struct Rewritten {
    path: RelPath,
    entry: Entry,
    text: String,
}

impl Rewritten {
    fn notice(&self) -> String {
        format!(
            "{} began with a byte order mark, which hides its first key. It is now plain UTF-8.",
            self.path
        )
    }
}

/// Returns an imported snapshot of `.env` files without BOMs, and adds a notice for each file that had one.
pub fn without_boms(objects: &Objects, env: Option<Sha>, notices: &mut Vec<String>) -> Result<Option<Sha>> {
    let marked = files_with_bom(objects, env)?;
    if marked.is_empty() {
        return Ok(env);
    }
    let (mut snapshot, mut pack) = (Snapshot::load(objects, env)?, objects.writer());
    for file in marked {
        notices.push(file.notice());
        snapshot
            .paths
            .insert(file.path, Some(Entry { sha: pack.write_blob(file.text.as_bytes())?, ..file.entry }));
    }
    let env = snapshot.store(&mut pack)?;
    pack.finish()?;
    Ok(env)
}

impl Workspace {
    /// Like [`capture_data`](Self::capture_data), but it first rewrites any `.env` file that has a BOM.
    pub(crate) fn capture_data_without_boms(&mut self) -> Result<Stores> {
        let owner = &*self.owner.clone();
        let (objects, data) = (owner.snapshots(), self.capture_data()?);
        if files_with_bom(objects, data[SandboxStore::Env])?.is_empty() {
            return Ok(data);
        }
        // The files are read again under the freeze, so that no later edit is overwritten.
        let _frozen = self.freeze()?;
        let marked = files_with_bom(objects, self.capture_data()?[SandboxStore::Env])?;
        let rewrite = || {
            let mut stage = self.disk.0.stage()?;
            for Rewritten { path, entry, text } in &marked {
                let content = Content::File {
                    executable: entry.kind == EntryKind::Executable,
                    size: text.len() as u64,
                };
                stage.add(&ApplyStep::Put { path: path.clone(), content, replaces: true })?;
                stage.write_all(text.as_bytes())?;
            }
            stage.check()?.swap()
        };
        rewrite().map_err(Error::files)?;
        marked.iter().for_each(|file| owner.notify(file.notice()));
        self.scan()?;
        self.capture_data()
    }
}

fn files_with_bom(objects: &Objects, env: Option<Sha>) -> Result<Vec<Rewritten>> {
    let mut marked = Vec::new();
    for (path, entry) in Snapshot::load(objects, env)?.paths {
        let Some(entry) = entry.filter(|entry| entry.is_file() && path.name().starts_with(b".env")) else {
            continue;
        };
        if objects.open_blob(entry.sha)?.size > MAX_ENV_BYTES {
            continue;
        }
        let bytes = objects.read_blob(entry.sha)?;
        let text = Encoding::for_bom(&bytes).and_then(|(encoding, mark)| {
            encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])
        });
        marked.extend(text.map(|text| Rewritten { path, entry, text: text.into_owned() }));
    }
    Ok(marked)
}
