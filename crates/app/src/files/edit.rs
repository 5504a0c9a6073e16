//! Changing files by hand.

use std::{
    io::{self, Read},
    sync::Arc,
};

use takeback_error::{Error, Result};
use takeback_history::{Overflow, is_private};
use takeback_proto::{
    ErrorCode, RelPath,
    api::SavedVersion,
    guest::files::{ApplyStep, Content, Node, is_opaque},
    limits::MAX_FILE_BYTES,
};
use takeback_workspace::Workspace;

use super::read::{OpenFile, no_such};
use crate::{
    app::App,
    input,
    versions::draft::{BY_HAND, Draft},
    writer::Writer,
};

/// What must be at a path for a change to go ahead. It is judged while the sandbox is frozen.
#[derive(Default)]
pub enum Expected {
    #[default]
    Whatever,
    NoFile,
    AnyFile,
    /// A file with one of these tags.
    Tagged(Vec<String>),
}

#[derive(Default)]
pub struct WriteOptions {
    pub expected: Expected,
    /// Makes no version, so that several writes can share the next one.
    pub leave_unsaved: bool,
    /// For the version, in place of one that names the file.
    pub message: Option<String>,
}

pub fn check_file_size(size: u64) -> Result<()> {
    if size > MAX_FILE_BYTES {
        let message = format!("A file can be at most {} MiB.", MAX_FILE_BYTES >> 20);
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    Ok(())
}

impl App {
    pub async fn write_file(
        self: &Arc<Self>,
        path: RelPath,
        size: u64,
        content: impl Read + Send + 'static,
    ) -> Result<SavedVersion> {
        self.write_file_with(path, size, content, WriteOptions::default()).await
    }

    pub async fn write_file_with(
        self: &Arc<Self>,
        path: RelPath,
        size: u64,
        mut content: impl Read + Send + 'static,
        options: WriteOptions,
    ) -> Result<SavedVersion> {
        check_file_size(size)?;
        let message = input::message(&options.message.unwrap_or_default())?.unwrap_or(format!("Edit {path}"));
        self.change(move |writer| {
            writer.edit(&mut content, |workspace| {
                let old = plain_file(workspace, &path, &options.expected)?;
                let executable = matches!(old, Some(Node::File { executable: true, .. }));
                let (content, replaces) = (Content::File { executable, size }, old.is_some());
                Ok(Edit {
                    message: (!options.leave_unsaved).then_some(message),
                    steps: vec![ApplyStep::Put { path: path.clone(), content, replaces }],
                    touched: vec![path],
                })
            })
        })
        .await
    }

    pub async fn delete_file(self: &Arc<Self>, path: RelPath, expected: Expected) -> Result<SavedVersion> {
        self.rearrange(move |workspace| {
            plain_file(workspace, &path, &expected)?.ok_or_else(|| no_such("file", &path))?;
            let steps = vec![ApplyStep::Remove(path.clone())];
            Ok(Edit { message: Some(format!("Delete {path}")), steps, touched: vec![path] })
        })
        .await
    }

    pub async fn make_folder(self: &Arc<Self>, path: RelPath) -> Result<SavedVersion> {
        self.rearrange(move |workspace| {
            require_vacant(workspace, &path)?;
            let steps =
                vec![ApplyStep::Put { path: path.clone(), content: Content::Folder, replaces: false }];
            Ok(Edit { message: Some(format!("Add {path}/")), steps, touched: vec![path] })
        })
        .await
    }

    pub async fn delete_folder(self: &Arc<Self>, path: RelPath) -> Result<SavedVersion> {
        self.rearrange(move |workspace| {
            if node_at(workspace, &path)? != Some(&Node::Folder) {
                return Err(no_such("folder", &path));
            }
            let touched = workspace.tree.with_descendants(&path);
            let remove = |inner: &RelPath| match workspace.tree.node(inner.as_bytes()) {
                Some(Node::File { .. } | Node::Link { .. }) => Ok(ApplyStep::Remove(inner.clone())),
                Some(Node::Folder) => Ok(ApplyStep::RemoveFolder(inner.clone())),
                _ => Err(bad(format!(
                    "{path} holds {inner}, which no version keeps. Delete it with a command."
                ))),
            };
            let steps = touched.iter().map(remove).collect::<Result<_>>()?;
            Ok(Edit { message: Some(format!("Delete {path}/")), steps, touched })
        })
        .await
    }

    /// Moves a file, a link or a whole folder.
    pub async fn rename_path(self: &Arc<Self>, from: RelPath, to: RelPath) -> Result<SavedVersion> {
        self.rearrange(move |workspace| {
            node_at(workspace, &from)?.ok_or_else(|| no_such("file or folder", &from))?;
            require_vacant(workspace, &to)?;
            if to.ancestors().any(|folder| folder == from.as_bytes()) {
                return Err(bad(format!("{from} cannot be moved into itself.")));
            }
            let mut touched = workspace.tree.with_descendants(&from);
            touched.push(to.clone());
            let message = Some(format!("Rename {from} to {to}"));
            Ok(Edit { message, steps: vec![ApplyStep::Rename { from, to }], touched })
        })
        .await
    }

    async fn rearrange(
        self: &Arc<Self>,
        plan: impl FnOnce(&Workspace) -> Result<Edit> + Send + 'static,
    ) -> Result<SavedVersion> {
        self.change(|writer| writer.edit(&mut io::empty(), plan)).await
    }
}

struct Edit {
    /// Without one, no version is made.
    message: Option<String>,
    steps: Vec<ApplyStep>,
    touched: Vec<RelPath>,
}

impl Writer<'_> {
    /// `plan` sees the files as they stay until its steps are done. `content` follows the last step.
    fn edit(
        &mut self,
        content: &mut dyn Read,
        plan: impl FnOnce(&Workspace) -> Result<Edit>,
    ) -> Result<SavedVersion> {
        let (app, _editing) = (self.app, self.app.generated.begin_edit());
        self.save_terminal_changes(Overflow::Refuse)?;
        let workspace = self.wake()?;
        workspace.capture_database()?;
        let _frozen = workspace.freeze()?;
        let Edit { message, steps, mut touched } = plan(workspace)?;
        touched.sort();

        // What is about to be overwritten is saved first, unless head holds it.
        let unsaved = workspace.tree.unsaved(
            Overflow::Refuse,
            &mut workspace.disk,
            &mut app.history.objects().writer(),
        )?;
        let at_risk = |path| touched.binary_search(path).is_ok();
        let (files, owns_data) = (workspace.disk.0.clone(), touched.iter().any(is_private));
        if owns_data || unsaved.changes.iter().any(|change| change.new.is_some() && at_risk(&change.path)) {
            self.save(Draft::edit(BY_HAND), Overflow::Refuse, |_| None)?;
        }
        let mut apply = || {
            let mut stage = files.stage()?;
            steps.iter().try_for_each(|step| stage.add(step))?;
            io::copy(content, &mut stage)?;
            stage.check()?.swap()
        };
        apply().map_err(Error::files)?;
        match message {
            Some(message) => {
                self.save(Draft { owns_data, ..Draft::edit(message) }, Overflow::Refuse, |_| None)
            }
            None => {
                Ok(SavedVersion { sha: app.record().position.head, created: false, left_out: Vec::new() })
            }
        }
    }
}

/// What is at a path, unless the path is not for editing.
fn node_at<'w>(workspace: &'w Workspace, path: &RelPath) -> Result<Option<&'w Node>> {
    let is_no_folder = |folder| workspace.tree.node(folder).is_some_and(|node| *node != Node::Folder);
    if path.parts().any(is_opaque) || path.ancestors().any(is_no_folder) {
        return Err(bad(format!(
            "{path} lies inside a file, a link, node_modules or .git. Name another path."
        )));
    }
    Ok(workspace.tree.node(path.as_bytes()))
}

fn require_vacant(workspace: &Workspace, path: &RelPath) -> Result<()> {
    node_at(workspace, path)?.map_or(Ok(()), |_| Err(taken(ErrorCode::Conflict, path)))
}

/// The file or link at a path, if it is as expected.
fn plain_file<'w>(workspace: &'w Workspace, path: &RelPath, expected: &Expected) -> Result<Option<&'w Node>> {
    let found = node_at(workspace, path)?;
    if !matches!(found, None | Some(Node::File { .. } | Node::Link { .. })) {
        return Err(bad(format!("{path} is a folder, or something else that is no plain file.")));
    }
    let changed = |how| {
        let message = format!("{path} was {how} since it was read, so it was left as it is.");
        Err(Error::new(ErrorCode::FileChanged, message))
    };
    match (expected, found) {
        (Expected::NoFile, Some(_)) => Err(taken(ErrorCode::FileChanged, path)),
        (Expected::AnyFile | Expected::Tagged(_), None) => changed("deleted"),
        (Expected::Tagged(tags), _) => {
            match OpenFile::at(&workspace.disk.0, path)?.and_then(|file| file.tag()) {
                Some(tag) if tags.contains(&tag) => Ok(found),
                _ => changed("changed"),
            }
        }
        _ => Ok(found),
    }
}

fn taken(code: ErrorCode, path: &RelPath) -> Error {
    Error::new(code, format!("{path} already exists. Choose another name."))
}

fn bad(message: String) -> Error {
    Error::new(ErrorCode::BadRequest, message)
}
