//! The sites that this server has in memory. Of several servers, each serves every site's files.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};
use takeback_app::{App, Engine, PublishedCopyRows};
use takeback_cluster::{Message, ask_keeper, tell_peers};
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_sandbox::{blocking, wait};
use tokio::task::spawn_blocking;

use crate::{
    error::SiteError,
    site::Site,
    tables::{SiteRecord, SiteRows},
};

/// On a shared store, this many of the latest sites are loaded before anybody visits, to last through an outage.
const PRELOADED: u32 = 500;

/// By name or domain.
#[derive(Default)]
struct Sites {
    online: RwLock<HashMap<String, Arc<Site>>>,
    /// How many sites have changed. It is held while one goes in or out of `online`, so that none is put there stale.
    changes: Mutex<u64>,
}

/// `None` unless a site of this name, or with this domain, is online.
pub async fn site_named(engine: &Arc<Engine>, name: &str) -> Result<Option<Arc<Site>>> {
    if let Some(site) = engine.state::<Sites>().online.read().get(name) {
        return Ok(Some(site.clone()));
    }
    let (engine, name) = (engine.clone(), name.to_owned());
    blocking(move || load(&engine, &name)).await
}

/// The site whose server this published copy is, with its name. `None` unless that is online, and has a server.
pub async fn site_served_by(copy: &Arc<App>) -> Result<Option<(String, Arc<Site>)>> {
    let record = copy.read(|tables, copy| match tables.published_copy(copy)? {
        Some((original, _)) => tables.site(&original),
        None => Ok(None),
    });
    let Some(SiteRecord { name, .. }) = record.await? else { return Ok(None) };
    Ok(site_named(&copy.engine, &name).await?.filter(|site| site.has_server).map(|site| (name, site)))
}

/// Checks a visitor's password, and returns the ticket for this host.
pub async fn sign_in(engine: &Arc<Engine>, site: &Site, password: String, host: String) -> Result<String> {
    ask_keeper(engine, &site.app, Guess { site: site.name.clone(), password, host }).await
}

/// Call this after each transaction that changes the app's site. It blocks.
pub(crate) fn reload_site(engine: &Arc<Engine>, app: &AppId) {
    forget(engine, app);
    wait(tell_peers(engine, &SiteChanged(app.clone())));
}

fn forget(engine: &Arc<Engine>, app: &AppId) {
    let sites = engine.state::<Sites>();
    let mut changes = sites.changes.lock();
    *changes += 1;
    sites.online.write().extract_if(|_, site| site.app == *app).for_each(|(_, site)| site.replaced.cancel());
    if engine.leases.is_some() {
        preload(engine.clone(), Some(app.clone()));
    }
}

/// Reads the site from the record. The one in memory stays if it is the same, or if this fails.
fn load(engine: &Engine, name: &str) -> Result<Option<Arc<Site>>> {
    let sites = engine.state::<Sites>();
    let mut earlier = None::<Site>;
    loop {
        let changes_before = *sites.changes.lock();
        let site = engine.record.read(|tables| Site::load(engine, tables, name))?;
        let is_fetched = |site: &&Site| earlier.as_ref().is_some_and(|it| it.is_same_as(site));
        if let (Some(site), Some(leases)) = (site.as_ref().filter(|it| !is_fetched(it)), &engine.leases) {
            let (files, folder) =
                (HashSet::<_>::from_iter(site.files().cloned()), engine.data_dir.app(&site.app));
            leases.member.store.fetch(&site.app, &folder.0, |file| files.contains(file))?;
        }
        let changes = sites.changes.lock();
        if *changes == changes_before {
            return Ok(sites.replace(name, site));
        }
        earlier = site;
    }
}

impl Sites {
    fn replace(&self, name: &str, site: Option<Site>) -> Option<Arc<Site>> {
        let mut online = self.online.write();
        if let Some(old) =
            online.get(name).filter(|old| site.as_ref().is_some_and(|site| site.is_same_as(old)))
        {
            return Some(old.clone());
        }
        online.remove(name).inspect(|old| old.replaced.cancel());
        site.map(Arc::new).inspect(|site| drop(online.insert(name.into(), site.clone())))
    }
}

/// Loads one app's site, or the latest sites, in the background. If that fails, the first visitor tries again.
fn preload(engine: Arc<Engine>, app: Option<AppId>) {
    spawn_blocking(move || {
        let names = engine.record.read(|tables| match app {
            Some(app) => {
                Ok([Vec::from_iter(tables.site(&app)?.map(|it| it.name)), tables.domains(&app)?].concat())
            }
            None => tables.latest_site_names(PRELOADED),
        })?;
        let is_new = |name: &&String| !engine.state::<Sites>().online.read().contains_key(*name);
        names.iter().filter(is_new).try_for_each(|name| load(&engine, name).map(drop))
    });
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SiteChanged(AppId);

impl Message for SiteChanged {
    const NAME: &str = "site-changed";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        forget(engine, &self.0);
        Ok(())
    }

    async fn catch_up(engine: &Arc<Engine>) -> Result<()> {
        let engine = engine.clone();
        blocking(move || {
            let names: Vec<_> = engine.state::<Sites>().online.read().keys().cloned().collect();
            let failures: Vec<_> = names.iter().filter_map(|name| load(&engine, name).err()).collect();
            failures.into_iter().next().map_or(Ok(()), Err).map(|()| preload(engine, None))
        })
        .await
    }
}

/// One server checks all of a site's guesses, so that the limit on them holds.
#[derive(Serialize, Deserialize)]
pub(crate) struct Guess {
    site: String,
    password: String,
    host: String,
}

impl Message for Guess {
    const NAME: &str = "guess";
    const TIMEOUT: Duration = Duration::from_secs(10);
    type Reply = String;

    async fn handle(self, engine: &Arc<Engine>) -> Result<String> {
        let site = site_named(engine, &self.site).await?.ok_or(SiteError::NoPassword)?;
        site.check_guess(self.password, self.host).await
    }
}
