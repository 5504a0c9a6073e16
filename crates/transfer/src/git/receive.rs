//! A `git push` to the app: its commits become versions, and the app moves to the last.

use std::{fs::File, sync::Arc};

use takeback_app::App;
use takeback_error::Result;
use takeback_history::{Incoming, Transit, TreeFilter, Trees};
use takeback_proto::Sha;
use takeback_sandbox::blocking;
use takeback_workspace::Scrubber;

use super::transit::open_transit;
use crate::{error::GitError, import::imported::name_first_few};

/// Moves head from `old` to `tip`, given a pack of what that needs. Returns lines for git to show.
pub async fn receive_push(app: &Arc<App>, old: Sha, tip: Sha, pack: File) -> Result<Vec<String>> {
    expect_head(app, old)?;
    let (transit, secrets) = (open_transit(app).await?, app.scrubber());
    let (transit, line) = blocking(move || {
        transit.take_pack(pack)?;
        check_commits(&transit, old, tip, &secrets).map(|line| (transit, line))
    })
    .await?;
    let moves = app.change(move |writer| {
        expect_head(writer.app, old)?;
        transit.adopt(Some(old), tip, writer.app.history.objects())?;
        writer.advance_along(&line)
    });
    let moves = moves.await?;

    let number = |sha| app.timeline().get(sha).map_or(0, |version| version.number);
    let mut lines = vec![format!("The app is now at version {}.", number(tip))];
    for moved in moves {
        let saved = moved.saved.map(number);
        lines.extend(
            saved.map(|n| format!("Its unsaved changes were put aside, as the branch versions/{n}.")),
        );
        lines.extend(moved.left_out.iter().map(|file| format!("{}: {}.", file.path, file.reason)));
    }
    Ok(lines)
}

fn expect_head(app: &App, sha: Sha) -> Result<()> {
    match app.record().position.head == sha {
        true => Ok(()),
        false => Err(GitError::HeadMoved.into()),
    }
}

/// Returns the commits that lead from `head` to `tip`. It refuses a push that holds a secret or a forbidden file.
fn check_commits(transit: &Transit, head: Sha, tip: Sha, secrets: &Scrubber) -> Result<Vec<Incoming>> {
    let commits = transit.commits_between(head, tip)?;
    let line = Incoming::line(head, &commits).ok_or(GitError::NotFastForward)?;
    let objects = transit.repository().objects();
    let (mut tree_filter, mut pack) = (TreeFilter::new(objects), objects.writer());
    for commit in &commits {
        let (_, excluded) = tree_filter.clean(commit.tree, &mut pack)?;
        if excluded.is_empty() && holds_a_secret(transit, commit, secrets)? {
            return Err(GitError::SecretInCommit { commit: commit.sha }.into());
        }
        if !excluded.is_empty() {
            return Err(
                GitError::ForbiddenInCommit { commit: commit.sha, files: name_first_few(&excluded) }.into()
            );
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
