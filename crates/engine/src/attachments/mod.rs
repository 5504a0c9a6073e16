//! Files that the maker attaches to prompts. They live in the store and in the sandbox's home folder, never in
//! the app's folder, so no version, build or push can hold them.

mod briefing;
mod copies;
mod extract;
mod folder;
mod paths;

use std::sync::Arc;

use takeback_extract::Extracted;
use takeback_proto::{
    AttachmentId, ErrorCode,
    api::{AttachedFile, AttachedFiles},
    limits::{MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS},
};

pub(crate) use self::{copies::report_copies, folder::provide};
use crate::{
    App, Error, Result, blocking, input,
    store::{Survives, Tables},
};

pub fn check_attachment_size(bytes: u64) -> Result<()> {
    if bytes > MAX_ATTACHMENT_BYTES as u64 {
        let limit = MAX_ATTACHMENT_BYTES >> 20;
        let message = format!("An attachment can be at most {limit} MiB. Attach a part of it.");
        return Err(Error::new(ErrorCode::TooLarge, message));
    }
    Ok(())
}

impl App {
    /// Stores a file with its text. The same name and bytes give the same attachment, so a retry adds nothing.
    pub async fn attach_file(self: &Arc<Self>, name: &str, content: Vec<u8>) -> Result<AttachedFile> {
        check_attachment_size(content.len() as u64)?;
        let (name, content) = (file_name(name)?, Arc::new(content));
        let its_content = content.clone();
        let same = self.read(move |tables, app| tables.attached_files_holding(app, &its_content)).await?;
        if let Some(known) = same.into_iter().find(|stored| stored.file.name == name) {
            return Ok(known.file);
        }
        let is_image = input::image_type(&content).is_some();
        let mut extracted = match is_image {
            true => Extracted::default(),
            // In a task of its own, so that its sandbox is removed even if the client hangs up.
            false => {
                tokio::spawn(extract::text(self.shared.clone(), name.clone(), content.clone())).await??
            }
        };
        extracted.text.iter_mut().for_each(|text| self.scrubber().text(text));
        let app = self.clone();
        blocking(move || {
            app.transact(Survives::PowerCut, |_, tables| {
                let id = tables.add_attached_file(&app.id, &name, &content, is_image, &extracted)?;
                app.find_file(tables, &id)
            })
        })
        .await
    }

    pub async fn attached_files(self: &Arc<Self>) -> Result<AttachedFiles> {
        let stored = self.read(|tables, app| tables.attached_files(app)).await?;
        Ok(AttachedFiles { attachments: stored.into_iter().map(|stored| stored.file).collect() })
    }

    /// With the bytes that were uploaded.
    pub async fn attached_file(self: &Arc<Self>, id: AttachmentId) -> Result<(AttachedFile, Vec<u8>)> {
        let app = self.clone();
        self.read(move |tables, _| {
            let (file, content) = (app.find_file(tables, &id)?, tables.attached_content(&app.id, &id)?);
            let message = "That file held a text that was redacted, so only its redacted text is kept.";
            Ok((file, content.ok_or_else(|| Error::new(ErrorCode::NotFound, message))?))
        })
        .await
    }

    pub async fn attached_text(self: &Arc<Self>, id: AttachmentId) -> Result<String> {
        let app = self.clone();
        self.read(move |tables, _| {
            let why = app.find_file(tables, &id)?.warning.unwrap_or("That attachment has no text.".into());
            let mut text =
                tables.attached_text(&app.id, &id)?.ok_or_else(|| Error::new(ErrorCode::NotFound, why))?;
            app.scrubber().text(&mut text);
            Ok(text)
        })
        .await
    }

    /// The sandbox's copy goes when the next turn begins.
    pub async fn remove_attached_file(self: &Arc<Self>, id: AttachmentId) -> Result<AttachedFile> {
        let app = self.clone();
        blocking(move || {
            app.transact(Survives::PowerCut, |_, tables| {
                let file = app.find_file(tables, &id)?;
                tables.remove_attached_file(&app.id, &id).map(|()| file)
            })
        })
        .await
    }

    /// The files that a prompt names, each once.
    pub(crate) async fn files_for_prompt(
        self: &Arc<Self>,
        ids: Vec<AttachmentId>,
    ) -> Result<Vec<AttachedFile>> {
        if ids.len() > MAX_ATTACHMENTS {
            let message = format!("A prompt can have at most {MAX_ATTACHMENTS} attachments.");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        let app = self.clone();
        self.read(move |tables, _| {
            let distinct = ids.iter().enumerate().filter(|&(at, id)| !ids[..at].contains(id));
            distinct.map(|(_, id)| app.find_file(tables, id)).collect()
        })
        .await
    }

    fn find_file(&self, tables: Tables, id: &AttachmentId) -> Result<AttachedFile> {
        let missing = || {
            Error::new(
                ErrorCode::NotFound,
                format!("This app has no attachment {id}. Attach the file again."),
            )
        };
        Ok(tables.attached_file(&self.id, id)?.ok_or_else(missing)?.file)
    }
}

/// The last part of what may be a whole path, on one line. A long name loses its middle, to keep its extension.
fn file_name(given: &str) -> Result<String> {
    const KEPT_AT_EACH_END: usize = 49;
    let mut letters: Vec<_> = given.rsplit(['/', '\\']).next().unwrap_or_default().chars().collect();
    if letters.len() > 2 * KEPT_AT_EACH_END + 1 {
        letters.splice(KEPT_AT_EACH_END..letters.len() - KEPT_AT_EACH_END, ['…']);
    }
    input::name(&String::from_iter(letters))?.ok_or_else(|| {
        Error::new(ErrorCode::BadRequest, "The attachment needs a name, such as ?name=menu.pdf.")
    })
}
