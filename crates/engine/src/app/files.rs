//! Reading and writing single files by hand.

use std::{
    io::{self, Read},
    sync::Arc,
};

use bytes::Bytes;
use takeback_history::{Overflow, is_private};
use takeback_proto::{
    ErrorCode, RelPath,
    api::SavedVersion,
    guest::files::{ApplyStep, Content, Node, Root, is_opaque},
    limits::MAX_FILE_BYTES,
};
use tokio::sync::mpsc;

use super::{App, BY_HAND, Draft, Writer};
use crate::{Error, Result, blocking};

pub struct FileContent {
    pub size: u64,
    pub chunks: mpsc::Receiver<io::Result<Bytes>>,
}

impl App {
    /// The file as it is in the sandbox now, saved or not. Links are not followed.
    pub async fn read_file(self: &Arc<Self>, path: RelPath) -> Result<FileContent> {
        let awake = self.wake().await?;
        let files = awake.guest().files(Root::App);
        let (mut reader, size) = blocking(move || {
            let mut reader = files.reader(vec![path.clone()]).map_err(Error::Files)?;
            let (_, size) = reader.next_file().map_err(Error::Files)?.ok_or_else(|| no_such_file(&path))?;
            Ok((reader, size))
        })
        .await?;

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
        Ok(FileContent { size, chunks })
    }

    pub async fn write_file(
        self: &Arc<Self>,
        path: RelPath,
        size: u64,
        mut content: impl Read + Send + 'static,
    ) -> Result<SavedVersion> {
        if size > MAX_FILE_BYTES {
            return Err(Error::new(
                ErrorCode::TooLarge,
                format!("A file can be at most {} MiB.", MAX_FILE_BYTES >> 20),
            ));
        }
        self.change(move |writer| {
            let message = format!("Edit {path}");
            writer.edit_file(path.clone(), message, &mut content, |old| {
                let executable = matches!(old, Some(Node::File { executable: true, .. }));
                Ok(ApplyStep::Put {
                    path,
                    content: Content::File { executable, size },
                    replaces: old.is_some(),
                })
            })
        })
        .await
    }

    pub async fn delete_file(self: &Arc<Self>, path: RelPath) -> Result<SavedVersion> {
        self.change(move |writer| {
            let message = format!("Delete {path}");
            writer.edit_file(path.clone(), message, &mut io::empty(), |old| match old {
                Some(_) => Ok(ApplyStep::Remove(path)),
                None => Err(no_such_file(&path)),
            })
        })
        .await
    }
}

impl Writer<'_> {
    /// `step` is told what is at the path now: a file, a link or nothing.
    fn edit_file(
        &mut self,
        path: RelPath,
        message: String,
        content: &mut dyn Read,
        step: impl FnOnce(Option<&Node>) -> Result<ApplyStep>,
    ) -> Result<SavedVersion> {
        let app = self.app;
        let workspace = self.wake()?;
        let _frozen = workspace.freeze()?;
        let old = workspace.tree.node(path.as_bytes());
        let under_a_file = path
            .ancestors()
            .any(|folder| workspace.tree.node(folder).is_some_and(|node| *node != Node::Folder));
        if path.parts().any(is_opaque)
            || under_a_file
            || !matches!(old, None | Some(Node::File { .. } | Node::Link { .. }))
        {
            let message = format!(
                "{path} is a folder, or lies inside a file, a link, node_modules or .git. Name a plain file."
            );
            return Err(Error::new(ErrorCode::BadRequest, message));
        }
        let step = step(old)?;

        // What is about to be overwritten is saved first, unless head holds it.
        let unsaved = workspace.tree.unsaved(
            Overflow::Refuse,
            &mut workspace.disk,
            &mut app.history.objects().writer(),
        )?;
        let files = workspace.disk.0.clone();
        if is_private(&path)
            || unsaved.changes.iter().any(|change| change.path == path && change.new.is_some())
        {
            self.save(Draft::edit(BY_HAND), Overflow::Refuse, |_| None)?;
        }
        let mut apply = || {
            let mut stage = files.stage()?;
            stage.add(&step)?;
            io::copy(content, &mut stage)?;
            stage.check()?.swap()
        };
        apply().map_err(Error::Files)?;
        self.save(Draft { owns_data: is_private(&path), ..Draft::edit(message) }, Overflow::Refuse, |_| None)
    }
}

fn no_such_file(path: &RelPath) -> Error {
    Error::new(ErrorCode::NotFound, format!("The app has no file {path}."))
}
