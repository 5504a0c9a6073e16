//! History in the pieces that a long one is browsed in: its shape, a few versions in detail, and search.

use std::{collections::HashMap, sync::Arc};

use takeback_error::{Error, Result};
use takeback_history::name_changes;
use takeback_proto::{
    ErrorCode, Sha,
    api::{ChangedFiles, ChatPage, Outline, TurnSummary, Version, VersionCard},
    limits::{MAX_CARDS, MAX_CHAT_TURNS, MAX_SEARCH_CHARS},
    search::fold,
};
use takeback_sandbox::blocking;

use super::draft::LISTED_MESSAGE_CHARS;
use crate::{
    app::App,
    tables::{chat::ChatRows, reports::ReportRows, turns::TurnRows},
};

const NAMED_FILES: usize = 10;
const DEFAULT_CHAT_TURNS: u32 = 20;
/// Fewer digits would match by chance, as words such as "added" and "face" do.
const MIN_SHA_DIGITS: usize = 7;

impl App {
    /// The versions made since `after`. All of them, if this app has no such version.
    pub fn outline(&self, after: Option<Sha>) -> Outline {
        let timeline = self.timeline();
        let number = |sha| timeline.get(sha).map(|version| version.number);
        let from = after.and_then(number).map_or(0, |known| known + 1);
        let (shas, parents) = (from..)
            .map_while(|number| timeline.numbered(number))
            .map(|version| (version.sha, version.parent.and_then(number)))
            .unzip();
        let head = timeline.head().number;
        let tip = timeline.stack().next_back().map_or(head, |tip| tip.number);
        Outline { from, shas, parents, head, tip }
    }

    pub async fn version_cards(self: &Arc<Self>, numbers: &[usize]) -> Result<Vec<VersionCard>> {
        if numbers.len() > MAX_CARDS {
            return Err(Error::new(
                ErrorCode::TooLarge,
                format!("Ask for at most {MAX_CARDS} versions at once."),
            ));
        }
        let find = |&number: &usize| {
            let missing = || Error::new(ErrorCode::NotFound, format!("This app has no version {number}."));
            self.timeline().numbered(number).cloned().ok_or_else(missing)
        };
        let (app, versions) = (self.clone(), numbers.iter().map(find).collect::<Result<Vec<_>>>()?);
        blocking(move || versions.into_iter().map(|version| app.card(version)).collect()).await
    }

    /// The numbers of the versions that hold every word of `text`, newest first. With `labelled`, only of
    /// those that have a name or a bookmark.
    pub async fn search_versions(self: &Arc<Self>, text: &str, labelled: bool) -> Result<Vec<usize>> {
        if text.chars().count() > MAX_SEARCH_CHARS {
            let message = format!("A search can have at most {MAX_SEARCH_CHARS} characters. Shorten it.");
            return Err(Error::new(ErrorCode::TooLarge, message));
        }
        let (app, text) = (self.clone(), fold(text));
        blocking(move || {
            let prompts: HashMap<_, _> =
                app.engine.record.read(|tables| tables.prompts_longer_than(&app.id, LISTED_MESSAGE_CHARS))?;
            // Copied, so that a move does not wait for the search.
            let is_wanted = |version: &&Version| !labelled || version.bookmarked || version.name.is_some();
            let versions: Vec<_> = app.timeline().versions().rev().filter(is_wanted).cloned().collect();
            let found = versions.iter().filter(|version| {
                holds_every_word(version, prompts.get(&version.sha).unwrap_or(&version.message), &text)
            });
            Ok(found.map(|version| version.number).collect())
        })
        .await
    }

    pub async fn chat_page(self: &Arc<Self>, before: Option<u64>, turns: Option<u32>) -> Result<ChatPage> {
        let turns = turns.unwrap_or(DEFAULT_CHAT_TURNS).clamp(1, MAX_CHAT_TURNS);
        self.read(move |tables, id| tables.chat_page(id, before, turns)).await
    }

    fn card(&self, version: Version) -> Result<VersionCard> {
        let (record, has_thumbnail) = self.engine.record.read(|tables| {
            let record = version.turn_id.as_ref().map(|turn| tables.turn(&self.id, turn)).transpose()?;
            Ok((record.flatten(), tables.has_thumbnail(&self.id, version.sha)?))
        })?;
        let turn = (record.map(|record| record.turn)).map(|turn| TurnSummary {
            status: turn.status,
            checks: turn.checks,
            usage: turn.usage,
        });
        // One damaged version must not hide the others, which are the way out of it.
        let changes = version.parent.and_then(|parent| self.changed_files(parent, version.sha).ok());
        Ok(VersionCard { version, turn, has_thumbnail, changes })
    }

    fn changed_files(&self, from: Sha, to: Sha) -> Result<ChangedFiles> {
        let changes = self.history.trees().diff(self.history.tree_of(from)?, self.history.tree_of(to)?)?;
        let mut first = name_changes(&changes);
        let count = first.len();
        first.truncate(NAMED_FILES);
        Ok(ChangedFiles { count, first })
    }
}

/// `words` are folded already. The version's number and the start of its sha count as words of its own.
fn holds_every_word(version: &Version, message: &str, words: &str) -> bool {
    let text = fold(&format!("{}\n{message}", version.name.as_deref().unwrap_or_default()));
    let is_number = |word: &str| word.parse() == Ok(version.number);
    let is_sha =
        |word: &str| word.len() >= MIN_SHA_DIGITS && version.sha.to_hex().starts_with(word.as_bytes());
    words.trim().strip_prefix("version ").is_some_and(is_number)
        || words.split_whitespace().all(|word| text.contains(word) || is_number(word) || is_sha(word))
}
