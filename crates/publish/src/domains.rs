//! A site's custom domains, on which it answers as well as on its own name.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::Result;
use takeback_proto::limits::MAX_DOMAINS;

use crate::{
    error::SiteError,
    settings::{Settings, change_site},
    tables::SiteRows,
};

/// `name` is a host name in lower case, and none that the server itself answers on.
pub async fn add_domain(app: &Arc<App>, name: String) -> Result<()> {
    let added = change_site(app, Settings::default(), move |tables, site| {
        if tables.site_named(&name)?.is_some_and(|holder| holder.app != site.app) {
            return Err(SiteError::DomainTaken { domain: name }.into());
        }
        if tables.domains(&site.app)?.iter().filter(|known| **known != name).count() >= MAX_DOMAINS {
            return Err(SiteError::TooManyDomains.into());
        }
        tables.add_domain(&site.app, &name)
    });
    added.await.map(drop)
}

pub async fn remove_domain(app: &Arc<App>, name: String) -> Result<()> {
    let remove =
        change_site(app, Settings::default(), move |tables, site| tables.remove_domain(&site.app, &name));
    remove.await.map(drop)
}

pub async fn list_domains(app: &Arc<App>) -> Result<Vec<String>> {
    app.read(|tables, app| tables.domains(app)).await
}
