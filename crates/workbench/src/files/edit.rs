//! Changing files by hand.

use std::{
    io::{self, Read},
    sync::Arc,
};

use takeback_app::{App, BY_HAND, Draft, Writer, input};
use takeback_error::{Error, Result};
use takeback_history::{Overflow, is_private};
use takeback_proto::{
    RelPath,
    api::SavedVersion,
    guest::files::{ApplyStep, Content, Node, is_opaque},
    limits::MAX_FILE_BYTES,
};
use takeback_workspace::Workspace;

use super::read::OpenFile;
use crate::error::WorkbenchError;

/// What must be at a path for a change to go ahead. It is checked while the sandbox is frozen.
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
    /// The version's message. By default it names the file.
    pub message: Option<String>,
}

pub fn check_file_size(size: u64) -> Result<()> {
    if size > MAX_FILE_BYTES {
        return Err(WorkbenchError::FileTooLarge.into());
    }
    Ok(())
}

pub async fn write_file(
    app: &Arc<App>,
    path: RelPath,
    size: u64,
    mut content: impl Read + Send + 'static,
    options: WriteOptions,
) -> Result<SavedVersion> {
    check_file_size(size)?;
    let message = input::message(&options.message.unwrap_or_default())?.unwrap_or(format!("Edit {path}"));
    app.change(move |writer| {
        apply_edit(writer, &mut content, |workspace| {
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

pub async fn delete_file(app: &Arc<App>, path: RelPath, expected: Expected) -> Result<SavedVersion> {
    edit_without_content(app, move |workspace| {
        plain_file(workspace, &path, &expected)?.ok_or_else(|| WorkbenchError::NoSuchFile(path.clone()))?;
        let steps = vec![ApplyStep::Remove(path.clone())];
        Ok(Edit { message: Some(format!("Delete {path}")), steps, touched: vec![path] })
    })
    .await
}

pub async fn make_folder(app: &Arc<App>, path: RelPath) -> Result<SavedVersion> {
    edit_without_content(app, move |workspace| {
        require_vacant(workspace, &path)?;
        let steps = vec![ApplyStep::Put { path: path.clone(), content: Content::Folder, replaces: false }];
        Ok(Edit { message: Some(format!("Add {path}/")), steps, touched: vec![path] })
    })
    .await
}

pub async fn delete_folder(app: &Arc<App>, path: RelPath) -> Result<SavedVersion> {
    edit_without_content(app, move |workspace| {
        if node_at(workspace, &path)? != Some(&Node::Folder) {
            return Err(WorkbenchError::NoSuchFolder(Some(path)).into());
        }
        let touched = workspace.tree.with_descendants(&path);
        let remove = |inner: &RelPath| match workspace.tree.node(inner.as_bytes()) {
            Some(Node::File { .. } | Node::Link { .. }) => Ok(ApplyStep::Remove(inner.clone())),
            Some(Node::Folder) => Ok(ApplyStep::RemoveFolder(inner.clone())),
            _ => Err(WorkbenchError::HoldsUnversioned { folder: path.clone(), inner: inner.clone() }),
        };
        let steps = touched.iter().map(remove).collect::<Result<_, _>>()?;
        Ok(Edit { message: Some(format!("Delete {path}/")), steps, touched })
    })
    .await
}

/// Moves a file, a link or a whole folder.
pub async fn rename_path(app: &Arc<App>, from: RelPath, to: RelPath) -> Result<SavedVersion> {
    edit_without_content(app, move |workspace| {
        node_at(workspace, &from)?.ok_or_else(|| WorkbenchError::NoSuchPath(from.clone()))?;
        require_vacant(workspace, &to)?;
        if to.ancestors().any(|folder| folder == from.as_bytes()) {
            return Err(WorkbenchError::MovedIntoItself(from).into());
        }
        let mut touched = workspace.tree.with_descendants(&from);
        touched.push(to.clone());
        let message = Some(format!("Rename {from} to {to}"));
        Ok(Edit { message, steps: vec![ApplyStep::Rename { from, to }], touched })
    })
    .await
}

async fn edit_without_content(
    app: &Arc<App>,
    plan: impl FnOnce(&Workspace) -> Result<Edit> + Send + 'static,
) -> Result<SavedVersion> {
    app.change(|writer| apply_edit(writer, &mut io::empty(), plan)).await
}

struct Edit {
    /// The version's message. Without one, no version is made.
    message: Option<String>,
    steps: Vec<ApplyStep>,
    touched: Vec<RelPath>,
}

/// The sandbox stays frozen from `plan` until its steps are done. `content` is the file that the last step writes.
fn apply_edit(
    writer: &mut Writer,
    content: &mut dyn Read,
    plan: impl FnOnce(&Workspace) -> Result<Edit>,
) -> Result<SavedVersion> {
    let (app, _editing) = (writer.app, writer.app.generated.begin_edit());
    writer.save_terminal_changes(Overflow::Refuse)?;
    let workspace = writer.wake()?;
    workspace.capture_database()?;
    let _frozen = workspace.freeze()?;
    let Edit { message, steps, mut touched } = plan(workspace)?;
    touched.sort();

    // What is about to be overwritten is saved first, unless head holds it.
    let unsaved =
        workspace.tree.unsaved(Overflow::Refuse, &mut workspace.disk, &mut app.history.objects().writer())?;
    let at_risk = |path| touched.binary_search(path).is_ok();
    let (files, owns_data) = (workspace.disk.0.clone(), touched.iter().any(is_private));
    if owns_data || unsaved.changes.iter().any(|change| change.new.is_some() && at_risk(&change.path)) {
        writer.save(Draft::edit(BY_HAND), Overflow::Refuse, |_| None)?;
    }
    let mut apply = || {
        let mut stage = files.stage()?;
        steps.iter().try_for_each(|step| stage.add(step))?;
        io::copy(content, &mut stage)?;
        stage.check()?.swap()
    };
    apply().map_err(Error::files)?;
    match message {
        Some(message) => writer.save(Draft { owns_data, ..Draft::edit(message) }, Overflow::Refuse, |_| None),
        None => Ok(SavedVersion { sha: app.record().position.head, created: false, left_out: Vec::new() }),
    }
}

/// What is at a path. A path that cannot be edited is refused.
fn node_at<'w>(workspace: &'w Workspace, path: &RelPath) -> Result<Option<&'w Node>> {
    let is_not_folder = |folder| workspace.tree.node(folder).is_some_and(|node| *node != Node::Folder);
    if path.parts().any(is_opaque) || path.ancestors().any(is_not_folder) {
        return Err(WorkbenchError::NotEditable(path.clone()).into());
    }
    Ok(workspace.tree.node(path.as_bytes()))
}

fn require_vacant(workspace: &Workspace, path: &RelPath) -> Result<()> {
    node_at(workspace, path)?.map_or(Ok(()), |_| Err(WorkbenchError::PathTaken(path.clone()).into()))
}

/// The file or link at a path, if it is as expected.
fn plain_file<'w>(workspace: &'w Workspace, path: &RelPath, expected: &Expected) -> Result<Option<&'w Node>> {
    let found = node_at(workspace, path)?;
    if !matches!(found, None | Some(Node::File { .. } | Node::Link { .. })) {
        return Err(WorkbenchError::NotAFile(path.clone()).into());
    }
    match (expected, found) {
        (Expected::NoFile, Some(_)) => Err(WorkbenchError::CreatedSinceRead(path.clone()).into()),
        (Expected::AnyFile | Expected::Tagged(_), None) => {
            Err(WorkbenchError::DeletedSinceRead(path.clone()).into())
        }
        (Expected::Tagged(tags), _) => {
            match OpenFile::at(&workspace.disk.0, path)?.and_then(|file| file.tag()) {
                Some(tag) if tags.contains(&tag) => Ok(found),
                _ => Err(WorkbenchError::ChangedSinceRead(path.clone()).into()),
            }
        }
        _ => Ok(found),
    }
}
