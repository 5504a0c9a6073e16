//! A conversation on disk: one JSON entry a line, only ever appended to.
//!
//! A line counts once its newline is written, so the file is whole wherever the process dies.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rig_core::message::{AssistantContent, AssistantMessage};
use serde::{Deserialize, Serialize};
use takeback_proto::ApiError;
use takeback_proto::ErrorCode::AgentFailed;
use takeback_proto::Step;

use crate::content::Content;
use crate::images;
use crate::report::{Reporter, Update};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Prompt(Vec<Content>),
    /// `tokens` is the size of the conversation with this reply, as the provider counted it.
    Reply {
        message: AssistantMessage,
        tokens: Option<u64>,
    },
    /// Answers the first unanswered call of the reply before it.
    Result {
        content: Vec<Content>,
        step: Step,
    },
    /// Something that the agent itself tells the model.
    Note(String),
    /// The digest of a file's content as the model last saw it.
    Seen {
        path: String,
        digest: String,
    },
    /// Stands in for the entries before `keep_from`, in requests only.
    Summary {
        text: String,
        keep_from: usize,
    },
    /// A model's context window, learnt when it refused a longer request. It applies only while the
    /// configured window is still `in_place_of`, so that changing the setting takes effect.
    Window {
        model: String,
        tokens: u64,
        #[serde(default)]
        in_place_of: u64,
    },
    /// The provider refused the reasoning of the replies before this, so requests go without it.
    ReasoningRefused,
}

impl Entry {
    fn with_fitting_images(mut self) -> Self {
        if let Self::Prompt(content) | Self::Result { content, .. } = &mut self {
            content.iter_mut().for_each(images::fit);
        }
        self
    }
}

#[derive(Debug, thiserror::Error)]
pub enum TranscriptError {
    #[error("There is no conversation {0}. Start a new one.")]
    Missing(String),
    #[error("The agent's memory is damaged at line {line} ({source}). Start a new conversation.")]
    Damaged { line: usize, source: serde_json::Error },
    #[error(
        "The agent could not keep its memory on disk: {0}. Check that the disk has room, then try again."
    )]
    Io(#[from] io::Error),
}

impl From<TranscriptError> for ApiError {
    fn from(error: TranscriptError) -> Self {
        Self::new(AgentFailed, error.to_string())
    }
}

pub struct Transcript {
    id: String,
    file: File,
    /// The length of the file's complete lines.
    len: u64,
    entries: Vec<Entry>,
}

impl Transcript {
    pub fn create(folder: &Path) -> Result<Self, TranscriptError> {
        let id = crate::report::new_id();
        fs::create_dir_all(folder)?;
        let file = OpenOptions::new().append(true).create_new(true).open(path(folder, &id))?;
        Ok(Self { id, file, len: 0, entries: Vec::new() })
    }

    pub fn open(folder: &Path, id: &str) -> Result<Self, TranscriptError> {
        let path = path(folder, id);
        if !id.bytes().all(|byte| byte.is_ascii_alphanumeric()) || !path.is_file() {
            return Err(TranscriptError::Missing(id.to_owned()));
        }
        let mut file = OpenOptions::new().read(true).append(true).open(path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let len = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let entries = bytes[..len].split_inclusive(|&byte| byte == b'\n').zip(1..).map(|(text, line)| {
            // Earlier releases stored images at any size.
            let entry = serde_json::from_slice(text).map(Entry::with_fitting_images);
            entry.map_err(|source| TranscriptError::Damaged { line, source })
        });
        Ok(Self { id: id.to_owned(), file, len: len as u64, entries: entries.collect::<Result<_, _>>()? })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn append(&mut self, entry: Entry) -> Result<(), TranscriptError> {
        let entry = entry.with_fitting_images();
        let mut line = serde_json::to_vec(&entry).map_err(io::Error::other)?;
        line.push(b'\n');
        // A kill or a full disk may have left part of a line.
        if self.file.metadata()?.len() > self.len {
            self.file.set_len(self.len)?;
        }
        self.file.write_all(&line)?;
        self.len += line.len() as u64;
        self.entries.push(entry);
        Ok(())
    }

    /// Shows the whole conversation again, summarised parts too.
    pub fn replay(&self, reporter: &Reporter) {
        for entry in &self.entries {
            match entry {
                Entry::Prompt(content) => {
                    content.iter().for_each(|part| reporter.send(Update::Prompt(part.clone())))
                }
                Entry::Reply { message, .. } => {
                    let updates = message.content.iter().filter_map(|part| match part {
                        AssistantContent::Text(text) => Some(Update::Text(text.text.clone())),
                        AssistantContent::Reasoning(thought) => Some(Update::Thought(thought.text.clone())),
                        _ => None,
                    });
                    updates.for_each(|update| reporter.send(update));
                }
                Entry::Result { step, .. } => reporter.step(step),
                _ => {}
            }
        }
    }
}

fn path(folder: &Path, id: &str) -> PathBuf {
    folder.join(format!("{id}.jsonl"))
}
