//! A site's own domains, on which it answers beside its address here.

use std::sync::Arc;

use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, limits::MAX_DOMAINS};

use crate::{
    settings::{Settings, change_site},
    tables::SiteRows,
};

/// `name` is a host name in lower case, and none that the server itself answers on.
pub async fn add_domain(app: &Arc<App>, name: String) -> Result<()> {
    let added = change_site(app, Settings::default(), move |tables, site| {
        if tables.site_named(&name)?.is_some_and(|holder| holder.app != site.app) {
            let message =
                format!("{name} belongs to another app, perhaps one in the bin. Remove it there first.");
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        if tables.domains(&site.app)?.iter().filter(|known| **known != name).count() >= MAX_DOMAINS {
            return Err(Error::new(ErrorCode::TooLarge, format!("An app can have {MAX_DOMAINS} domains.")));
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
