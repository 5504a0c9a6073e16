//! Reading the files as they are in the sandbox now, saved or not. It needs no lock, and follows no link.

use std::{
    io::{self, Read},
    sync::Arc,
};

use bytes::Bytes;
use sha2::{Digest, Sha256};
use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::{
    RelPath,
    guest::{
        browse::{Capped, Found, Search},
        files::{Node, Root},
    },
    limits::MAX_TAGGED_BYTES,
};
use takeback_sandbox::{
    blocking,
    files::{Files, Reader},
};
use tokio::sync::mpsc;

use crate::error::WorkbenchError;

pub struct FileContent {
    pub size: u64,
    /// See [`file_tag`].
    pub tag: Option<String>,
    pub chunks: mpsc::Receiver<io::Result<Bytes>>,
}

pub async fn read_file(app: &Arc<App>, path: RelPath) -> Result<FileContent> {
    let awake = app.wake().await?;
    let files = awake.guest().files(Root::App);
    let file =
        blocking(move || OpenFile::at(&files, &path)?.ok_or_else(|| WorkbenchError::NoSuchFile(path).into()))
            .await?;
    let (tag, size) = (file.tag(), file.size);
    let mut reader = io::Cursor::new(file.tagged.unwrap_or_default()).chain(file.rest);

    let (sender, chunks) = mpsc::channel(4);
    // Each chunk is read in a blocking task of its own, so that a stalled download holds no thread.
    tokio::spawn(async move {
        let _awake = awake;
        loop {
            let read = tokio::task::spawn_blocking(move || {
                let mut chunk = Vec::new();
                (reader.by_ref().take(256 << 10).read_to_end(&mut chunk).map(|_| Bytes::from(chunk)), reader)
            });
            let Ok((chunk, rest)) = read.await else { return };
            let is_last = !chunk.as_ref().is_ok_and(|chunk| !chunk.is_empty());
            if sender.send(chunk).await.is_err() || is_last {
                return;
            }
            reader = rest;
        }
    });
    Ok(FileContent { size, tag, chunks })
}

/// Without a path, it lists the app's root.
pub async fn list_folder(app: &Arc<App>, path: Option<RelPath>) -> Result<Capped<(RelPath, Node)>> {
    let awake = app.wake().await?;
    let files = awake.guest().files(Root::App);
    let missing = Error::from(WorkbenchError::NoSuchFolder(path.clone()));
    blocking(move || files.list(path).map_err(Error::files)?.ok_or(missing)).await
}

pub async fn search_files(app: &Arc<App>, search: Search) -> Result<Capped<Found>> {
    if search.text.is_empty() {
        return Err(WorkbenchError::EmptySearch.into());
    }
    let awake = app.wake().await?;
    let files = awake.guest().files(Root::App);
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::InvalidInput => WorkbenchError::InvalidSearch(error).into(),
        _ => Error::files(error),
    };
    blocking(move || files.search(search).map_err(explain)).await
}

pub(crate) struct OpenFile {
    size: u64,
    /// The whole content, if the file is small enough to have a tag.
    tagged: Option<Vec<u8>>,
    rest: Reader,
}

impl OpenFile {
    pub fn at(files: &Files, path: &RelPath) -> Result<Option<Self>> {
        let open = || {
            let mut rest = files.reader(vec![path.clone()])?;
            let Some((_, size)) = rest.next_file()? else { return Ok(None) };
            let mut tagged = (size <= MAX_TAGGED_BYTES).then(Vec::new);
            if let Some(content) = &mut tagged {
                rest.read_to_end(content)?;
            }
            Ok(Some(Self { size, tagged, rest }))
        };
        open().map_err(Error::files)
    }

    pub fn tag(&self) -> Option<String> {
        file_tag(self.size, &mut self.tagged.as_deref()?).ok()?
    }
}

/// A hash of the content, which serves as the file's ETag. A large file has no tag, and is not read.
pub fn file_tag(size: u64, content: &mut impl Read) -> io::Result<Option<String>> {
    if size > MAX_TAGGED_BYTES {
        return Ok(None);
    }
    let mut hash = Sha256::new();
    io::copy(content, &mut hash)?;
    Ok(Some(hex::encode(&hash.finalize()[..16])))
}
