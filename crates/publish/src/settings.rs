//! A site's name and password.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::{AppId, Topic, api::SiteUpdate};
use takeback_record::{Survives, Tables};
use takeback_sandbox::blocking;

use crate::{
    error::SiteError,
    name,
    online::reload_site,
    password::Password,
    tables::{SiteRecord, SiteRows},
};

/// Changes that have been checked. The default changes nothing.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    name: Option<String>,
    password: PasswordChange,
}

#[derive(Clone, Default)]
enum PasswordChange {
    #[default]
    Keep,
    Remove,
    Set(Password),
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
            let password = match update.password {
                None => PasswordChange::Keep,
                Some(text) => {
                    Password::new(text.reveal())?.map_or(PasswordChange::Remove, PasswordChange::Set)
                }
            };
            Ok(Self { name, password })
        })
        .await
    }
}

/// The old address, and every sign-in with the old password, stop working at once.
pub async fn update_site(app: &Arc<App>, update: SiteUpdate) -> Result<()> {
    change_site(app, Settings::check(app, update).await?, |_, _| Ok(())).await.map(drop)
}

/// Applies `settings` and `change` in one transaction, and returns the site's name.
pub(crate) async fn change_site(
    app: &Arc<App>,
    settings: Settings,
    change: impl FnOnce(Tables, &mut SiteRecord) -> Result<()> + Send + 'static,
) -> Result<String> {
    let app = app.clone();
    blocking(move || {
        let name = app.transact(Survives::PowerCut, |_, tables| {
            tables.lock("site names")?;
            let old = site_record(&app, tables)?;
            let password = match settings.password {
                PasswordChange::Keep => old.password,
                PasswordChange::Remove => None,
                PasswordChange::Set(password) => Some(password),
            };
            let mut site = SiteRecord { name: settings.name.unwrap_or(old.name), password, ..old };
            require_free(tables, &site.name, &app.id)?;
            change(tables, &mut site)?;
            tables.put_site(&site)?;
            app.log_change(tables, Topic::Site).map(|()| site.name)
        })?;
        reload_site(&app.engine, &app.id);
        Ok(name)
    })
    .await
}

/// The app's site as it is stored, or a new one with a free name.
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
        Some(site) if site.app != *app => Err(SiteError::NameTaken { name: name.into() }.into()),
        _ => Ok(()),
    }
}
