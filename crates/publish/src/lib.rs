//! Publishing: building releases, and the sites that serve them. docs/guide/publishing.md describes it.
//!
//! [`build`] turns a version into a release, whose [`files`] stay in the app's folder for good. One
//! transaction makes it the site's live release, and visitors are served from a [`Site`] in memory. A
//! release with a server also runs on the app's published copy, after a [`trial`] on a copy of its data.
//! Only copying the preview's data takes the app's own writer, so publishing never waits for a turn.

mod bin;
mod build;
mod domains;
mod error;
mod files;
mod gate;
mod insights;
mod manifest;
mod name;
mod online;
mod output;
mod password;
mod plan;
mod progress;
mod project;
mod redaction;
mod releases;
mod rollback;
mod scratch;
mod settings;
mod site;
mod switch;
mod tables;
mod traffic;
mod trial;
mod visit;

use takeback_cluster::Handler;

pub use self::{
    bin::{SiteListener, binned_apps},
    domains::{add_domain, list_domains, remove_domain},
    files::{check_releases, zip_release},
    insights::{
        INSIGHTS_SCHEMA, PageView, PublishedErrorsService, SiteErrors, SiteVisits, count_page_view,
        dismiss_site_error, report_browser_error, site_errors, site_visits, start_saving_insights,
    },
    name::is_site_name,
    online::{sign_in, site_named, site_served_by},
    password::Password,
    progress::hold_publishing,
    redaction::{ErasedReleases, erase_in_releases, purge_releases},
    releases::{activate, describe_site, publish, unpublish},
    settings::update_site,
    site::{Asset, Content, Site},
    tables::PUBLISH_SCHEMA,
    visit::{Visit, begin_visit},
};

pub const MESSAGES: &[Handler] = &[
    Handler::of::<insights::BrowserError>(),
    Handler::of::<insights::CountView>(),
    Handler::of::<insights::Flush>(),
    Handler::of::<online::Guess>(),
    Handler::of::<online::SiteChanged>(),
];
