//! Where an app is pushed to, and when.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, EventKind, Sha, Topic,
    api::{NewRemote, Push, Remote},
};
use takeback_record::{Survives, now};
use takeback_sandbox::blocking;

use super::{
    address::{Address, check_branch, check_token},
    push::push_version,
    tables::{RemoteRecord, RemoteRows},
};

const TOKEN_LABEL: &str = "remote token";

/// Held for a push to the app's remote.
#[derive(Default)]
struct Pushing(tokio::sync::Mutex<()>);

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
    let typed = new.token.as_ref().map(|token| check_token(token.reveal())).transpose()?;
    let token = typed.or(token.map(Some));
    let sealed = token.map(|token| token.map(|token| app.engine.seal.encrypt(TOKEN_LABEL, &token)));
    change_remote(app, move |old| {
        let same_host =
            old.filter(|old| Address::parse(&old.url).is_ok_and(|old| old.url.origin() == url.origin()));
        let same = same_host.clone().filter(|old| old.url == url.as_str() && old.branch == branch);
        Some(RemoteRecord {
            url: url.into(),
            branch,
            sealed: sealed.unwrap_or(same_host.and_then(|old| old.sealed)),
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
        let _alone = app.state::<Pushing>().0.lock().await;
        let none = || Error::new(ErrorCode::NotFound, "This app has no remote to push to. Set one first.");
        let remote = app.read(|tables, app| tables.remote(app)).await?.ok_or_else(none)?;
        push_and_record(&app, remote).await
    })
    .await?
}

/// Head has moved. Moves that come during a push are caught up with in one more.
pub(crate) fn push_if_due(app: &Arc<App>) {
    let app = app.clone();
    tokio::spawn(async move {
        let _alone = app.state::<Pushing>().0.lock().await;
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
