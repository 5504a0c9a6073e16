//! Which app a request is about. Of several servers, the one that holds that app must answer.

use std::sync::Arc;

use http::request::Parts;
use moka::sync::Cache;
use takeback_accounts as accounts;
use takeback_api::{IDEMPOTENCY_KEY, PREFIX};
use takeback_app::Engine;
use takeback_cluster::Subject;
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_workbench::app_of_version_run;

use super::hosts::Destination;
use crate::published;

const CACHED_KEYS: u64 = 100_000;

pub struct Subjects {
    /// A key never passes to another app. Whether it is still valid is for the holder to say.
    by_preview_key: Cache<String, AppId>,
}

impl Default for Subjects {
    fn default() -> Self {
        Self { by_preview_key: Cache::new(CACHED_KEYS) }
    }
}

impl Subjects {
    /// `None` if any server can answer.
    pub(super) async fn of(
        &self,
        engine: &Arc<Engine>,
        to: &Destination,
        request: &Parts,
    ) -> Result<Option<Subject>> {
        Ok(match to {
            Destination::Builder => of_api(request),
            Destination::Preview(key) => self.app_with_key(engine, key).await?.map(Subject::App),
            Destination::Published(name) => {
                published::app_to_ask(engine, name, request).await?.map(Subject::App)
            }
            Destination::Other(_) => None,
        })
    }

    async fn app_with_key(&self, engine: &Arc<Engine>, key: &str) -> Result<Option<AppId>> {
        if let Some(app) = self.by_preview_key.get(key) {
            return Ok(Some(app));
        }
        let app = match accounts::id_with_preview_key(engine, key).await? {
            None => app_of_version_run(engine, key).await,
            app => app,
        };
        Ok(app.inspect(|app| self.by_preview_key.insert(key.into(), app.clone())))
    }
}

fn of_api(request: &Parts) -> Option<Subject> {
    let path = request.uri.path();
    let names: Vec<_> = path.strip_prefix(PREFIX).unwrap_or(path).split('/').skip(1).collect();
    let idempotency_key = request.headers.get(IDEMPOTENCY_KEY).map(|key| key.as_bytes().into());
    match names[..] {
        ["apps" | "bin" | "overview" | "git", id, ..] => {
            id.trim_end_matches(".git").parse().ok().map(Subject::App)
        }
        _ if request.method.is_safe() => None,
        ["apps" | "restore"] | ["imports", _] => Some(Subject::NewApp { idempotency_key }),
        _ => idempotency_key.map(|idempotency_key| Subject::Other { idempotency_key }),
    }
}
