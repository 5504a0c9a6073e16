//! Where an app is pushed to, and when.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{
    EventKind, Sha, Topic,
    api::{NewRemote, Push, Remote},
};
use takeback_record::{Survives, now};
use takeback_sandbox::blocking;

use super::{
    address::{Address, check_branch, check_token},
    push::push_version,
    tables::{RemoteRecord, RemoteRows},
};
use crate::error::GitError;

const TOKEN_LABEL: &str = "remote token";

/// Held for a push to the app's remote.
#[derive(Default)]
struct Pushing(tokio::sync::Mutex<()>);

/// What setting a remote does to its stored token.
enum TokenChange {
    /// The old token stays, if the host is the same.
    Keep,
    Remove,
    Set {
        sealed: String,
    },
}

pub async fn describe_remote(app: &Arc<App>) -> Result<Option<Remote>> {
    let describe = |RemoteRecord { url, branch, sealed, each_turn, squash, last_push, .. }| Remote {
        url,
        branch,
        has_token: Option::is_some(&sealed),
        each_turn,
        squash,
        last_push,
    };
    Ok(app.read(|tables, app| tables.remote(app)).await?.map(describe))
}

pub async fn set_remote(app: &Arc<App>, new: NewRemote) -> Result<()> {
    let Address { url, token, branch } = Address::parse(&new.url)?;
    let named = new.branch.as_deref().map(str::trim).filter(|name| !name.is_empty());
    let branch = check_branch(named.or(branch.as_deref()).unwrap_or("main"))?;
    let set = |token| TokenChange::Set { sealed: app.engine.seal.encrypt(TOKEN_LABEL, &token) };
    // A token that is given by itself overrides one in the URL.
    let token = match &new.token {
        Some(given) => check_token(given.reveal())?.map_or(TokenChange::Remove, set),
        None => token.map_or(TokenChange::Keep, set),
    };
    change_remote(app, move |old| {
        let same_host =
            old.filter(|old| Address::parse(&old.url).is_ok_and(|old| old.url.origin() == url.origin()));
        let same = same_host.clone().filter(|old| old.url == url.as_str() && old.branch == branch);
        Some(RemoteRecord {
            url: url.into(),
            branch,
            sealed: match token {
                TokenChange::Keep => same_host.and_then(|old| old.sealed),
                TokenChange::Remove => None,
                TokenChange::Set { sealed } => Some(sealed),
            },
            each_turn: new.each_turn,
            squash: new.squash,
            pushed: same.as_ref().and_then(|old| old.pushed),
            last_push: same.and_then(|old| old.last_push),
        })
    })
    .await
}

pub async fn remove_remote(app: &Arc<App>) -> Result<()> {
    change_remote(app, |_| None).await
}

/// Pushes head. It neither wakes the app nor waits for a turn, and goes on if the caller leaves.
pub async fn push_to_remote(app: &Arc<App>) -> Result<Push> {
    let app = app.clone();
    tokio::spawn(async move {
        let _pushing = app.state::<Pushing>().0.lock().await;
        let remote = app.read(|tables, app| tables.remote(app)).await?.ok_or(GitError::NoRemote)?;
        push_and_record(&app, remote).await
    })
    .await?
}

/// Call this when head has moved. If it moves again during the push, one more push follows.
pub(crate) fn push_if_due(app: &Arc<App>) {
    let app = app.clone();
    tokio::spawn(async move {
        let _pushing = app.state::<Pushing>().0.lock().await;
        let remote = app.read(|tables, app| tables.remote(app)).await.ok()?.filter(|it| it.each_turn)?;
        let (head, last) = (app.record().position.head, remote.last_push.clone());
        if last.as_ref().is_some_and(|last| last.version == head) {
            return None;
        }
        let error = push_and_record(&app, remote).await.err()?;
        if last.is_none_or(|last| last.error.is_none()) {
            let message = format!("The app could not be pushed to its remote. {}", error.for_user());
            app.tell_async(EventKind::Notice { message }).await;
        }
        Some(())
    });
}

async fn push_and_record(app: &Arc<App>, remote: RemoteRecord) -> Result<Push> {
    let version = app.record().position.head;
    let token = remote.sealed.as_ref().and_then(|sealed| app.engine.seal.decrypt(TOKEN_LABEL, sealed));
    let address = Address { token, ..Address::parse(&remote.url)? };
    let sent: Result<Sha> = push_version(app, version, &remote, address).await;
    let (commit, error) =
        (sent.as_ref().ok().copied(), sent.as_ref().err().map(|error| error.for_user().message));
    let push = Push { version, commit, error, at: now() };
    let last_push = Some(push.clone());
    change_remote(app, move |current| {
        current.map(|current| match (&current.url, &current.branch) == (&remote.url, &remote.branch) {
            true => RemoteRecord { pushed: commit.or(current.pushed), last_push, ..current },
            false => current,
        })
    })
    .await?;
    sent.map(|_| push)
}

async fn change_remote(
    app: &Arc<App>,
    change: impl FnOnce(Option<RemoteRecord>) -> Option<RemoteRecord> + Send + 'static,
) -> Result<()> {
    let app = app.clone();
    blocking(move || {
        app.transact(Survives::PowerCut, |_, tables| {
            match change(tables.remote(&app.id)?) {
                Some(remote) => tables.put_remote(&app.id, &remote)?,
                None => tables.remove_remote(&app.id)?,
            }
            app.log_change(tables, Topic::Remote)
        })
    })
    .await
}
