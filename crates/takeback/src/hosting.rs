//! Gives the engine the gateway's client for Neon.

use std::sync::Arc;

use futures::future::BoxFuture;
use takeback_app::Hosting;
use takeback_gateway::{Gateway, Neon, ProjectNames};
use takeback_proto::{ApiError, api::NeonAccount};
use takeback_sandbox::wire::Stream;
use takeback_workspace::{HOSTED_DATABASES, HOSTED_NAME};
use url::Url;

pub struct NeonHosting(Neon);

impl NeonHosting {
    pub fn new(gateway: Arc<Gateway>, api_url: Url) -> Self {
        Self(Neon::new(gateway, api_url, ProjectNames { role: HOSTED_NAME, databases: &HOSTED_DATABASES }))
    }
}

impl Hosting for NeonHosting {
    fn check<'a>(&'a self, account: &'a NeonAccount) -> BoxFuture<'a, Result<String, ApiError>> {
        Box::pin(self.0.check(account))
    }

    fn provide<'a>(
        &'a self,
        account: &'a NeonAccount,
        name: &'a str,
        major: u32,
    ) -> BoxFuture<'a, Result<String, ApiError>> {
        Box::pin(self.0.ensure_project(account, name, major))
    }

    fn relay<'a>(
        &'a self,
        account: Option<NeonAccount>,
        project: &'a str,
        client: Stream,
    ) -> BoxFuture<'a, ()> {
        Box::pin(self.0.relay(account, project, client))
    }
}
