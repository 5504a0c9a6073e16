//! Publishing, going back to a release, and going offline.

use std::sync::Arc;

use takeback_app::{App, Engine, LedgerPosition, LedgerRows};
use takeback_error::{Error, Result};
use takeback_proto::{
    Sha, Topic,
    api::{self, Activate, DataChoice, EffectKind, Publish, Published, SiteUpdate},
};
use takeback_record::{Survives, now};
use takeback_sandbox::{Layout, SourceTree, blocking};

use crate::{
    build::{Built, build_release, release_page_of},
    error::PublishError,
    online::reload_site,
    plan::Server,
    progress::{Publisher, set_stage},
    project::Project,
    settings::{Settings, change_site, site_record},
    switch::{Seed, switch_server},
    tables::{ReleaseRecord, SiteRows, find_release, published_copy_in_use},
};

/// Returns once the release is live. If anything fails, visitors keep what they had.
pub async fn publish(engine: &Arc<Engine>, app: Arc<App>, request: Publish) -> Result<Published> {
    let sha = app.version(request.sha.unwrap_or_else(|| app.record().position.head))?.sha;
    let (engine, its_app) = (engine.clone(), app.clone());
    run_exclusively(app, async move {
        let settings = Settings::check(&its_app, request.settings).await?;
        let seed = check_seed(&its_app, request.copy_data, request.copy_secrets).await?;
        let checked = its_app.clone();
        blocking(move || checked.check_release(sha)).await?;
        let built = build_release(&its_app, sha).await?;
        go_live_as_built(&engine, &its_app, built, settings, seed, request.data.unwrap_or_default()).await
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
    let (engine, its_app) = (engine.clone(), app.clone());
    run_exclusively(app, async move {
        let release = its_app.read(move |tables, id| find_release(tables, id, number)).await?;
        let Activate { data, name, password, copy_data, copy_secrets } = request;
        let settings = Settings::check(&its_app, SiteUpdate { name, password }).await?;
        let seed = check_seed(&its_app, copy_data, copy_secrets).await?;
        go_live(&engine, &its_app, release, settings, seed, data.unwrap_or_default()).await
    })
    .await
}

/// The address, the releases and the live data are kept.
pub async fn unpublish(engine: &Arc<Engine>, app: &Arc<App>) -> Result<()> {
    let its_app = app.clone();
    blocking(move || {
        its_app.lease.write(Survives::PowerCut, |tables| tables.take_offline(&its_app.id))?;
        reload_site(&its_app.engine, &its_app.id);
        its_app.announce(Topic::Site);
        Ok(())
    })
    .await?;
    match engine.published_copy_of(&app.id).await? {
        Some(published) => published.stop().await,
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
    let attempt = go_live(engine, app, record, settings.clone(), seed, data).await;
    let mut published = match attempt.as_ref().err().and_then(Error::downcast_ref) {
        Some(PublishError::DidNotStart { log, .. }) if is_optional => {
            notes.push(format!("Only the page was published, because its server did not start.\n{log}"));
            let page = release_page_of(app, &release).await?;
            go_live(engine, app, page, settings, seed, data).await?
        }
        _ => attempt?,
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
    let make_live = |runs_as| point_site_at(app, record.release.clone(), runs_as, settings);
    let (name, notes) = if has_server {
        switch_server(engine, app, &record, seed, data, make_live).await?
    } else {
        (make_live(None).await?, Vec::new())
    };
    Ok(Published { url: (app.engine.config.site_url)(&name), sha, release: number, notes })
}

/// Wakes neither the app nor its published copy.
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
        return Err(PublishError::AlreadySeeded.into());
    }
    Ok(seed)
}

/// Runs `work` as the app's only publish. It gets a task of its own,
/// so that a closed connection leaves no switch half done.
async fn run_exclusively(
    app: Arc<App>,
    work: impl Future<Output = Result<Published>> + Send + 'static,
) -> Result<Published> {
    tokio::spawn(async move {
        let _publishing = app.state::<Publisher>().one_at_a_time.lock().await;
        let outcome = work.await;
        set_stage(&app, None).await;
        outcome
    })
    .await?
}

/// The one transaction that makes a release live. Returns the site's name.
async fn point_site_at(
    app: &Arc<App>,
    release: api::Release,
    runs_as: Option<Sha>,
    settings: Settings,
) -> Result<String> {
    let its_app = app.clone();
    change_site(app, settings, move |tables, site| {
        if runs_as.is_some() {
            its_app.tell_services_of_release(tables, release.sha)?;
        }
        if release.live_at.is_none() {
            let when = LedgerPosition { head: release.sha, turn: None };
            tables.add_effects(&site.app, &when, EffectKind::Published, 1)?;
        }
        site.live = Some(release.number);
        tables.mark_live(&site.app, release.number, runs_as, now())
    })
    .await
}
