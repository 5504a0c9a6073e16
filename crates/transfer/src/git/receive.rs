//! A `git push` to the app: its commits become versions, and the app moves to the last.

use std::{fs::File, sync::Arc};

use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_history::{Incoming, Transit, TreeFilter, Trees};
use takeback_proto::{ErrorCode, Sha};
use takeback_sandbox::blocking;
use takeback_workspace::Scrubber;

use super::transit::open_transit;
use crate::import::imported::name_first_few;

/// Moves head from `old` to `tip`, given a pack of what that needs. Returns lines for git to show.
pub async fn receive_push(app: &Arc<App>, old: Sha, tip: Sha, pack: File) -> Result<Vec<String>> {
    expect_head(app, old)?;
    let (transit, secrets) = (open_transit(app).await?, app.scrubber());
    let (transit, line) = blocking(move || {
        transit.take_pack(pack)?;
        vet(&transit, old, tip, &secrets).map(|line| (transit, line))
    })
    .await?;
    let moves = app.change(move |writer| {
        expect_head(writer.app, old)?;
        transit.adopt(Some(old), tip, writer.app.history.objects())?;
        writer.advance_along(&line)
    });
    let moves = moves.await?;

    let number = |sha| app.timeline().get(sha).map_or(0, |version| version.number);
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

fn expect_head(app: &App, sha: Sha) -> Result<()> {
    match app.record().position.head == sha {
        true => Ok(()),
        false => {
            Err(Error::new(ErrorCode::Conflict, "The app has moved on meanwhile. Pull, then push again."))
        }
    }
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
    let (mut screen, mut pack) = (TreeFilter::new(objects), objects.writer());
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
            let (sha, unfit) = (commit.sha, name_first_few(&unfit));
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
