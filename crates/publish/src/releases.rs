//! Publishing, going back to a release, and going offline.

use std::sync::Arc;

use takeback_app::{App, AppRecord, BinRows, Engine, LedgerPosition, LedgerRows, Listener};
use takeback_error::{Error, Result};
use takeback_proto::{
    AppId, ErrorCode, Sha, Topic, UserId,
    api::{self, Activate, BinnedApp, DataChoice, EffectKind, Publish, Published, SiteUpdate},
};
use takeback_record::{Survives, Tables, now};
use takeback_sandbox::{Layout, SourceTree, blocking};

use crate::{
    build::{Built, build_release, release_page_of},
    plan::Server,
    progress::{Publisher, set_stage},
    project::Project,
    settings::{Settings, change_site, site_record},
    site::Sites,
    switch::{Seed, switch_server},
    tables::{ReleaseRecord, SiteRows, find_release, published_copy_in_use},
};

/// Returns once the release is live. If anything fails, visitors keep what they had.
pub async fn publish(engine: &Arc<Engine>, app: Arc<App>, request: Publish) -> Result<Published> {
    let sha = app.version(request.sha.unwrap_or_else(|| app.record().position.head))?.sha;
    let (engine, owner) = (engine.clone(), app.clone());
    as_publisher(app, async move {
        let settings = Settings::check(&owner, request.settings).await?;
        let seed = check_seed(&owner, request.copy_data, request.copy_secrets).await?;
        let built = build_release(&owner, sha).await?;
        go_live_as_built(&engine, &owner, built, settings, seed, request.data.unwrap_or_default()).await
    })
    .await
}

/// Makes an earlier release live, with no build.
pub async fn activate(
    engine: &Arc<Engine>,
    app: Arc<App>,
    number: u32,
    request: Activate,
) -> Result<Published> {
    let (engine, owner) = (engine.clone(), app.clone());
    as_publisher(app, async move {
        let release = owner.read(move |tables, id| find_release(tables, id, number)).await?;
        let Activate { data, name, password, copy_data, copy_secrets } = request;
        let settings = Settings::check(&owner, SiteUpdate { name, password }).await?;
        let seed = check_seed(&owner, copy_data, copy_secrets).await?;
        go_live(&engine, &owner, release, settings, seed, data.unwrap_or_default()).await
    })
    .await
}

/// The address, the releases and the live data are kept.
pub async fn unpublish(engine: &Arc<Engine>, app: &Arc<App>) -> Result<()> {
    let owner = app.clone();
    blocking(move || {
        owner.engine.record.write(Survives::PowerCut, |tables| tables.take_offline(&owner.id))?;
        owner.engine.state::<Sites>().forget(&owner.id);
        owner.announce(Topic::Site);
        Ok(())
    })
    .await?;
    match engine.published_copy_of(&app.id).await? {
        Some(live) => live.stop().await,
        None => Ok(()),
    }
}

/// A back end may need a service that is not there. If it has never run, the page goes live without it.
async fn go_live_as_built(
    engine: &Arc<Engine>,
    app: &Arc<App>,
    Built { record, server, mut notes }: Built,
    settings: Settings,
    seed: Seed,
    data: DataChoice,
) -> Result<Published> {
    let is_optional = server == Server::BackEnd && app.read(published_copy_in_use).await?.is_none();
    let release = record.release.clone();
    let mut published = match go_live(engine, app, record, settings.clone(), seed, data).await {
        Err(error) if is_optional && error.code() == ErrorCode::PublishFailed => {
            let log = error.to_string().split_once('\n').map(|(_, log)| log.to_owned()).unwrap_or_default();
            notes.push(format!("Only the page was published, because its server did not start.\n{log}"));
            let page = release_page_of(app, &release).await?;
            go_live(engine, app, page, settings, seed, data).await?
        }
        published => published?,
    };
    published.notes.append(&mut notes);
    Ok(published)
}

async fn go_live(
    engine: &Arc<Engine>,
    app: &Arc<App>,
    record: ReleaseRecord,
    settings: Settings,
    seed: Seed,
    data: DataChoice,
) -> Result<Published> {
    let api::Release { number, sha, has_server, .. } = record.release;
    let commit = |runs_as| point_site_at(app, record.release.clone(), runs_as, settings);
    let (name, notes) = if has_server {
        switch_server(engine, app, &record, seed, data, commit).await?
    } else {
        (commit(None).await?, Vec::new())
    };
    Ok(Published { url: (app.engine.config.site_url)(&name), sha, release: number, notes })
}

/// Reading it wakes nothing.
pub async fn describe_site(app: &Arc<App>) -> Result<api::Site> {
    let (app, head) = (app.clone(), app.record().position.head);
    blocking(move || {
        let files = SourceTree::at(&app.history, head)?;
        let head_has_server = Project::of(&files, &Layout::of(&files)).probably_has_server();
        app.engine.record.read(|tables| {
            let site = site_record(&app, tables)?;
            Ok(api::Site {
                url: (app.engine.config.site_url)(&site.name),
                name: site.name,
                live: site.live,
                has_password: site.password.is_some(),
                stage: *app.state::<Publisher>().stage.lock(),
                head_has_server,
                live_side: published_copy_in_use(tables, &app.id)?,
                releases: tables.releases(&app.id)?.into_iter().map(|record| record.release).collect(),
            })
        })
    })
    .await
}

async fn check_seed(app: &Arc<App>, data: Option<bool>, secrets: Option<bool>) -> Result<Seed> {
    let seed = Seed { data: data == Some(true), secrets: secrets == Some(true) };
    if (seed.data || seed.secrets) && app.read(published_copy_in_use).await?.is_some() {
        let message = "The published app already has its own data and secrets, and a publish never \
                       overwrites them. Leave out copy_data and copy_secrets.";
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    Ok(seed)
}

/// In a task of its own, so that a closed connection leaves no switch half done.
async fn as_publisher(
    app: Arc<App>,
    work: impl Future<Output = Result<Published>> + Send + 'static,
) -> Result<Published> {
    tokio::spawn(async move {
        let _alone = app.state::<Publisher>().one_at_a_time.lock().await;
        let outcome = work.await;
        set_stage(&app, None).await;
        outcome
    })
    .await?
}

/// The one transaction that makes a release live. Gives the site's name.
async fn point_site_at(
    app: &Arc<App>,
    release: api::Release,
    runs_as: Option<Sha>,
    settings: Settings,
) -> Result<String> {
    change_site(app, settings, move |tables, site| {
        if release.live_at.is_none() {
            let when = LedgerPosition { head: release.sha, turn: None };
            tables.add_effects(&site.app, &when, EffectKind::Published, 1)?;
        }
        site.live = Some(release.number);
        tables.mark_live(&site.app, release.number, runs_as, now())
    })
    .await
}

pub async fn binned_apps(engine: &Arc<Engine>, maker: UserId) -> Result<Vec<BinnedApp>> {
    let list = move |tables: Tables| {
        let describe = |(app, deleted_at): (AppRecord, _)| {
            let was_published = tables.releases(&app.id)?.iter().any(|it| it.release.live_at.is_some());
            Ok(BinnedApp { id: app.id, name: app.name, deleted_at, was_published })
        };
        tables.binned_apps(Some(&maker))?.into_iter().map(describe).collect()
    };
    engine.read(list).await
}

/// Takes an app's site offline when the app is deleted.
pub struct SiteListener;

impl Listener for SiteListener {
    fn binning(&self, tables: Tables, app: &AppId) -> Result<()> {
        tables.take_offline(app)
    }

    fn deleted(&self, app: &App) {
        app.engine.state::<Sites>().forget(&app.id);
    }
}
