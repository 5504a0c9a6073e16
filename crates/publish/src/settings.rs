//! A site's name and password.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::{AppId, ErrorCode, Topic, api::SiteUpdate};
use takeback_record::{Survives, Tables};
use takeback_sandbox::blocking;

use crate::{
    name,
    password::Password,
    site::Sites,
    tables::{SiteRecord, SiteRows},
};

/// Changes that have been checked. What is `None` stays as it is.
#[derive(Clone, Default)]
pub struct Settings {
    name: Option<String>,
    password: Option<Option<Password>>,
}

impl Settings {
    /// Comes before a build, so that nobody waits for one only to be told that the name is taken.
    pub async fn check(app: &Arc<App>, update: SiteUpdate) -> Result<Self> {
        let app = app.clone();
        blocking(move || {
            let name = update.name.as_deref().map(name::check).transpose()?;
            if let Some(name) = &name {
                app.engine.record.read(|tables| require_free(tables, name, &app.id))?;
            }
            let password = update.password.map(|password| Password::new(password.reveal())).transpose()?;
            Ok(Self { name, password })
        })
        .await
    }
}

/// The old address, and every sign-in with the old password, stop working at once.
pub async fn update_site(app: &Arc<App>, update: SiteUpdate) -> Result<()> {
    change_site(app, Settings::check(app, update).await?, |_, _| Ok(())).await.map(drop)
}

/// Gives the site's name.
pub(crate) async fn change_site(
    app: &Arc<App>,
    settings: Settings,
    change: impl FnOnce(Tables, &mut SiteRecord) -> Result<()> + Send + 'static,
) -> Result<String> {
    let app = app.clone();
    blocking(move || {
        let name = app.transact(Survives::PowerCut, |_, tables| {
            let old = site_record(&app, tables)?;
            let (name, password) =
                (settings.name.unwrap_or(old.name), settings.password.unwrap_or(old.password));
            let mut site = SiteRecord { name, password, ..old };
            require_free(tables, &site.name, &app.id)?;
            change(tables, &mut site)?;
            tables.put_site(&site)?;
            app.log_change(tables, Topic::Site).map(|()| site.name)
        })?;
        app.engine.state::<Sites>().forget(&app.id);
        Ok(name)
    })
    .await
}

/// As it is stored, or as it would begin.
pub(crate) fn site_record(app: &App, tables: Tables) -> Result<SiteRecord> {
    if let Some(site) = tables.site(&app.id)? {
        return Ok(site);
    }
    let app_name = app.record().name.clone();
    let mut attempt = 1;
    while tables.site_named(&name::suggest(&app_name, attempt))?.is_some() {
        attempt += 1;
    }
    let name = name::suggest(&app_name, attempt);
    Ok(SiteRecord { app: app.id.clone(), name, live: None, password: None })
}

fn require_free(tables: Tables, name: &str, app: &AppId) -> Result<()> {
    match tables.site_named(name)? {
        Some(site) if site.app != *app => {
            let message =
                format!("Another app, perhaps one in the bin, has the address “{name}”. Choose another.");
            Err(Error::new(ErrorCode::Conflict, message))
        }
        _ => Ok(()),
    }
}
