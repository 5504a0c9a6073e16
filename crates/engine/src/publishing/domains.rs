//! A site's own domains, on which it answers beside its address here.

use std::sync::Arc;

use takeback_proto::{ErrorCode, limits::MAX_DOMAINS};

use super::settings::Settings;
use crate::{App, Error, Result};

impl App {
    /// `name` is a host name in lower case, and none that the server itself answers on.
    pub async fn add_domain(self: &Arc<Self>, name: String) -> Result<()> {
        let added = self.change_site(Settings::default(), move |tables, site| {
            if tables.site_named(&name)?.is_some_and(|holder| holder.app != site.app) {
                let message =
                    format!("{name} belongs to another app, perhaps one in the bin. Remove it there first.");
                return Err(Error::new(ErrorCode::Conflict, message));
            }
            if tables.domains(&site.app)?.iter().filter(|known| **known != name).count() >= MAX_DOMAINS {
                return Err(Error::new(
                    ErrorCode::TooLarge,
                    format!("An app can have {MAX_DOMAINS} domains."),
                ));
            }
            tables.add_domain(&site.app, &name)
        });
        added.await.map(drop)
    }

    pub async fn remove_domain(self: &Arc<Self>, name: String) -> Result<()> {
        let remove =
            self.change_site(Settings::default(), move |tables, site| tables.remove_domain(&site.app, &name));
        remove.await.map(drop)
    }

    pub async fn domains(self: &Arc<Self>) -> Result<Vec<String>> {
        self.read(|tables, app| tables.domains(app)).await
    }
}
