//! A site's visits and errors. docs/guide/visits-and-errors.md describes what is kept.
//!
//! Both are gathered in memory, and [`flush`] writes them to the record in batches. Everything here but the
//! counts was written by strangers, or may quote what they sent.

mod error_log;
mod flush;
mod occurrence;
mod output;
mod privacy;
mod read;
mod server_watch;
mod tables;
mod tool;
mod types;
mod visits;

pub(crate) use self::{
    error_log::BrowserError,
    flush::{Flush, flush_everywhere},
    server_watch::{Failure, ServerWatch, report_server_down},
    visits::CountView,
};
pub use self::{
    error_log::report_browser_error,
    flush::start_saving_insights,
    read::{dismiss_site_error, site_errors, site_visits},
    tables::INSIGHTS_SCHEMA,
    tool::PublishedErrorsService,
    types::{SiteErrors, SiteVisits},
    visits::{PageView, count_page_view},
};
