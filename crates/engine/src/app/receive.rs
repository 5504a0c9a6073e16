//! A `git push` to the app: its commits become versions, and the app moves to the last.

use std::{fs::File, sync::Arc};

use takeback_history::{Incoming, Position, Screen, Transit, Trees};
use takeback_proto::{
    ErrorCode, Sha,
    api::{DataChoice, Moved, OperationKind, Version, VersionKind},
};

use super::{App, Move, Rescue, Route, Writer};
use crate::{
    Error, Result, blocking,
    import::list,
    secrets::Scrubber,
    store::{AppRecord, Survives, Tables},
};

impl App {
    /// Moves head from `old` to `tip`, given a pack of what that needs. Returns lines for git to show.
    pub async fn receive_push(self: &Arc<Self>, old: Sha, tip: Sha, pack: File) -> Result<Vec<String>> {
        self.expect_head(old)?;
        let (transit, secrets) = (self.transit().await?, self.scrubber());
        let (transit, line) = blocking(move || {
            transit.take_pack(pack)?;
            vet(&transit, old, tip, &secrets).map(|line| (transit, line))
        })
        .await?;
        let moves = self.change(move |writer| {
            writer.app.expect_head(old)?;
            transit.adopt(Some(old), tip, writer.app.history.objects())?;
            writer.follow(&line)
        });
        let moves = moves.await?;

        let number = |sha| self.timeline().get(sha).map_or(0, |version| version.number);
        let mut news = vec![format!("The app is now at version {}.", number(tip))];
        for moved in moves {
            let saved = moved.saved.map(number);
            news.extend(
                saved.map(|n| format!("Its unsaved changes were put aside, as the branch versions/{n}.")),
            );
            news.extend(moved.left_out.iter().map(|file| format!("{}: {}.", file.path, file.reason)));
        }
        Ok(news)
    }

    fn expect_head(&self, sha: Sha) -> Result<()> {
        match self.record().position.head == sha {
            true => Ok(()),
            false => {
                Err(Error::new(ErrorCode::Conflict, "The app has moved on meanwhile. Pull, then push again."))
            }
        }
    }

    /// Adds versions without going to them.
    fn add_versions(&self, mut versions: Vec<Version>) -> Result<()> {
        let first = self.timeline().versions().len();
        versions.iter_mut().zip(first..).for_each(|(version, number)| version.number = number);
        let store = |record: &mut AppRecord, tables: Tables| {
            versions.iter().try_for_each(|version| tables.add_version(&self.id, version, true))?;
            tables.give_data(&self.id, &versions, record.data.stored)
        };
        self.transact_then(Survives::PowerCut, store, |(), timeline| {
            versions.iter().for_each(|version| timeline.add(version.clone(), true));
        })?;
        self.rebuild_refs();
        Ok(())
    }
}

impl Writer<'_> {
    /// `line` leads on from head. After an undo it begins with versions that the app has, and those are
    /// redone first, so that their data comes back with them.
    fn follow(&mut self, line: &[Incoming]) -> Result<Vec<Moved>> {
        let (app, mut moves) = (self.app, Vec::new());
        let rescue = || Rescue::Edits("Unsaved changes, put aside");
        let known = line.iter().rposition(|commit| app.timeline().get(commit.sha).is_some());
        self.wake()?;
        if let Some(known) = known {
            let route = self.route(Move::Revert(line[known].sha), DataChoice::Auto)?;
            moves.push(self.travel(route, rescue())?);
        }
        let head = app.record().position.head;
        let mut versions = as_versions(Some(head), &line[known.map_or(0, |known| known + 1)..]);
        if let Some(last) = versions.pop() {
            app.add_versions(versions)?;
            let position = Position::at(last.sha);
            let route =
                Route { kind: OperationKind::Push, position, made: Some(last), data: DataChoice::Keep };
            moves.push(self.travel(route, rescue())?);
        }
        Ok(moves)
    }
}

/// A line of commits that goes on from `parent`, numbered from 0.
pub(crate) fn as_versions(mut parent: Option<Sha>, line: &[Incoming]) -> Vec<Version> {
    let version = |(number, commit): (usize, &Incoming)| Version {
        sha: commit.sha,
        parent: parent.replace(commit.sha),
        kind: VersionKind::Import,
        message: commit.subject.clone(),
        created_at: commit.time,
        number,
        turn_id: None,
        name: None,
        bookmarked: false,
    };
    line.iter().enumerate().map(version).collect()
}

/// The line from `head` to `tip`, if there is one and all that comes with it is fit to keep.
fn vet(transit: &Transit, head: Sha, tip: Sha, secrets: &Scrubber) -> Result<Vec<Incoming>> {
    let commits = transit.commits_between(head, tip)?;
    let Some(line) = Incoming::line(head, &commits) else {
        let message =
            "An app's history is never overwritten. Pull, or add a commit that reverts, and push again.";
        return Err(Error::new(ErrorCode::Conflict, message));
    };
    let objects = transit.repository().objects();
    let (mut screen, mut pack) = (Screen::new(objects), objects.writer());
    for commit in &commits {
        let (_, unfit) = screen.clean(commit.tree, &mut pack)?;
        if unfit.is_empty() && holds_a_secret(transit, commit, secrets)? {
            let message = format!(
                "Commit {:.7} holds the value of one of the app's secrets. Take it out of that commit.",
                commit.sha
            );
            return Err(Error::new(ErrorCode::BadRequest, message));
        }
        if !unfit.is_empty() {
            let (sha, unfit) = (commit.sha, list(&unfit));
            let message =
                format!("Commit {sha:.7} holds what no version may: {unfit}. Take it out of that commit.");
            return Err(Error::new(ErrorCode::BadRequest, message));
        }
    }
    Ok(line)
}

fn holds_a_secret(transit: &Transit, commit: &Incoming, secrets: &Scrubber) -> Result<bool> {
    let repository = transit.repository();
    let before = commit.parents.first().map_or(Ok(Trees::EMPTY), |&parent| repository.tree_of(parent))?;
    for change in repository.trees().diff(before, commit.tree)? {
        if let Some(file) = change.new.filter(|entry| !entry.is_folder())
            && secrets.finds(&repository.objects().read_blob(file.sha)?)
        {
            return Ok(true);
        }
    }
    Ok(secrets.finds(&transit.text_of(commit.sha)?))
}
