//! Storing, listing and removing attached files.

use std::sync::Arc;

use takeback_app::{App, input};
use takeback_error::Result;
use takeback_extract::Extracted;
use takeback_proto::{
    AppId, AttachmentId,
    api::{AttachedFile, AttachedFiles},
    limits::{MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS},
};
use takeback_record::{Survives, Tables};
use takeback_sandbox::blocking;

use crate::{attachments::extract, error::AttachmentError, tables::attached_files::AttachedFileRows};

pub fn check_attachment_size(bytes: u64) -> Result<()> {
    if bytes > MAX_ATTACHMENT_BYTES as u64 {
        return Err(AttachmentError::FileTooLarge.into());
    }
    Ok(())
}

/// Stores a file with its text. The same name and bytes give the same attachment, so a retry adds nothing.
pub async fn attach_file(app: &Arc<App>, name: &str, content: Vec<u8>) -> Result<AttachedFile> {
    check_attachment_size(content.len() as u64)?;
    let (name, content) = (file_name(name)?, Arc::new(content));
    let its_content = content.clone();
    let same = app.read(move |tables, app| tables.attached_files_holding(app, &its_content)).await?;
    if let Some(known) = same.into_iter().find(|stored| stored.file.name == name) {
        return Ok(known.file);
    }
    let is_image = input::image_type(&content).is_some();
    let mut extracted = match is_image {
        true => Extracted::default(),
        // In a task of its own, so that its sandbox is removed even if the client hangs up.
        false => tokio::spawn(extract::text(app.engine.clone(), name.clone(), content.clone())).await??,
    };
    extracted.text.iter_mut().for_each(|text| app.scrubber().text(text));
    let app = app.clone();
    blocking(move || {
        app.transact(Survives::PowerCut, |_, tables| {
            let id = tables.add_attached_file(&app.id, &name, &content, is_image, &extracted)?;
            find_file(&app.id, tables, &id)
        })
    })
    .await
}

pub async fn attached_files(app: &Arc<App>) -> Result<AttachedFiles> {
    let stored = app.read(|tables, app| tables.attached_files(app)).await?;
    Ok(AttachedFiles { attachments: stored.into_iter().map(|stored| stored.file).collect() })
}

/// An attached file, with the bytes that were uploaded.
pub async fn attached_file(app: &Arc<App>, id: AttachmentId) -> Result<(AttachedFile, Vec<u8>)> {
    app.read(move |tables, app_id| {
        let (file, content) = (find_file(app_id, tables, &id)?, tables.attached_content(app_id, &id)?);
        Ok((file, content.ok_or(AttachmentError::OriginalRedacted)?))
    })
    .await
}

pub async fn attached_text(app: &Arc<App>, id: AttachmentId) -> Result<String> {
    let scrubber = app.scrubber();
    app.read(move |tables, app_id| {
        let warning = find_file(app_id, tables, &id)?.warning;
        let mut text = tables.attached_text(app_id, &id)?.ok_or(AttachmentError::NoText { warning })?;
        scrubber.text(&mut text);
        Ok(text)
    })
    .await
}

/// The sandbox's copy is removed when the next turn begins.
pub async fn remove_attached_file(app: &Arc<App>, id: AttachmentId) -> Result<AttachedFile> {
    let app = app.clone();
    blocking(move || {
        app.transact(Survives::PowerCut, |_, tables| {
            let file = find_file(&app.id, tables, &id)?;
            tables.remove_attached_file(&app.id, &id).map(|()| file)
        })
    })
    .await
}

/// The files that a prompt names, each once.
pub(crate) async fn files_for_prompt(app: &Arc<App>, ids: Vec<AttachmentId>) -> Result<Vec<AttachedFile>> {
    if ids.len() > MAX_ATTACHMENTS {
        return Err(AttachmentError::TooManyFiles.into());
    }

    app.read(move |tables, app_id| {
        let distinct = ids.iter().enumerate().filter(|&(at, id)| !ids[..at].contains(id));
        distinct.map(|(_, id)| find_file(app_id, tables, id)).collect()
    })
    .await
}

fn find_file(app: &AppId, tables: Tables, id: &AttachmentId) -> Result<AttachedFile> {
    let missing = || AttachmentError::NoSuchFile { id: id.clone() };
    Ok(tables.attached_file(app, id)?.ok_or_else(missing)?.file)
}

/// The last part of what may be a whole path, on one line. A long name loses its middle, to keep its extension.
fn file_name(given: &str) -> Result<String> {
    const KEPT_AT_EACH_END: usize = 49;
    let mut letters: Vec<_> = given.rsplit(['/', '\\']).next().unwrap_or_default().chars().collect();
    if letters.len() > 2 * KEPT_AT_EACH_END + 1 {
        letters.splice(KEPT_AT_EACH_END..letters.len() - KEPT_AT_EACH_END, ['…']);
    }
    Ok(input::name(&String::from_iter(letters))?.ok_or(AttachmentError::NoName)?)
}
