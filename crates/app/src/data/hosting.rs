//! What the engine needs of a service that hosts databases.

use std::sync::Arc;

use futures::future::BoxFuture;
use takeback_error::Result;
use takeback_proto::{ApiError, api::NeonAccount};
use takeback_sandbox::wire::Stream;

/// Neon's API and servers, which are reached through the gateway.
pub trait Hosting: Send + Sync {
    /// Tries the key, and gives the id of the organization that it will be used with.
    fn check<'a>(&'a self, account: &'a NeonAccount) -> BoxFuture<'a, Result<String, ApiError>>;
    /// Gives the id of the project of this name, which is made if need be, with this version of PostgreSQL.
    fn provide<'a>(
        &'a self,
        account: &'a NeonAccount,
        name: &'a str,
        major: u32,
    ) -> BoxFuture<'a, Result<String, ApiError>>;
    /// Forwards one client to the project's PostgreSQL, or tells the client why it cannot.
    fn relay<'a>(
        &'a self,
        account: Option<NeonAccount>,
        project: &'a str,
        client: Stream,
    ) -> BoxFuture<'a, ()>;
}

pub struct NeonConfig {
    pub hosting: Arc<dyn Hosting>,
    /// The account from the command line, which overrides one that was saved from the page.
    pub account: Option<NeonAccount>,
}
