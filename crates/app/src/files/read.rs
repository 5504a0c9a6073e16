//! Reading the files as they are in the sandbox now, saved or not. It needs no lock, and follows no link.

use std::{
    io::{self, Read},
    sync::Arc,
};

use bytes::Bytes;
use sha2::{Digest, Sha256};
use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, RelPath,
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

use crate::app::App;

pub struct FileContent {
    pub size: u64,
    /// Its [`file_tag`].
    pub tag: Option<String>,
    pub chunks: mpsc::Receiver<io::Result<Bytes>>,
}

impl App {
    pub async fn read_file(self: &Arc<Self>, path: RelPath) -> Result<FileContent> {
        let awake = self.wake().await?;
        let files = awake.guest().files(Root::App);
        let file =
            blocking(move || OpenFile::at(&files, &path)?.ok_or_else(|| no_such("file", &path))).await?;
        let (tag, size) = (file.tag(), file.size);
        let mut reader = io::Cursor::new(file.tagged.unwrap_or_default()).chain(file.rest);

        let (sender, chunks) = mpsc::channel(4);
        // A thread is taken for each chunk, so that a stalled download holds none.
        tokio::spawn(async move {
            let _awake = awake;
            loop {
                let read = tokio::task::spawn_blocking(move || {
                    let mut chunk = Vec::new();
                    (
                        reader.by_ref().take(256 << 10).read_to_end(&mut chunk).map(|_| Bytes::from(chunk)),
                        reader,
                    )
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

    /// Without a path, the app's root.
    pub async fn list_folder(self: &Arc<Self>, path: Option<RelPath>) -> Result<Capped<(RelPath, Node)>> {
        let awake = self.wake().await?;
        let files = awake.guest().files(Root::App);
        let missing = no_such("folder", path.as_ref().map_or("/app".into(), RelPath::to_string));
        blocking(move || files.list(path).map_err(Error::files)?.ok_or(missing)).await
    }

    pub async fn search_files(self: &Arc<Self>, search: Search) -> Result<Capped<Found>> {
        if search.text.is_empty() {
            return Err(Error::new(ErrorCode::BadRequest, "Say what to search for."));
        }
        let awake = self.wake().await?;
        let files = awake.guest().files(Root::App);
        let explain = |error: io::Error| match error.kind() {
            io::ErrorKind::InvalidInput => Error::new(ErrorCode::BadRequest, error.to_string()),
            _ => Error::files(error),
        };
        blocking(move || files.search(search).map_err(explain)).await
    }
}

pub(crate) struct OpenFile {
    size: u64,
    /// All of it, if it is small enough to have a tag.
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

/// Names exactly these bytes. A large file has no tag, and is not read.
pub fn file_tag(size: u64, content: &mut impl Read) -> io::Result<Option<String>> {
    if size > MAX_TAGGED_BYTES {
        return Ok(None);
    }
    let mut hash = Sha256::new();
    io::copy(content, &mut hash)?;
    Ok(Some(hex::encode(&hash.finalize()[..16])))
}

pub(crate) fn no_such(what: &str, path: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::NotFound, format!("The app has no {what} {path}."))
}
