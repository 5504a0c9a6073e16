//! Holds each request to its route's [`Rule`] before any handler sees it.

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Body,
    extract::{MatchedPath, Request, State},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use http::{
    HeaderMap, Method,
    header::{CONTENT_TYPE, IF_MATCH},
};
use http_body_util::BodyExt;
use takeback_engine::{App, Caller, Credential};
use takeback_proto::{
    AppId, ErrorCode,
    api::{self, Access, Role},
    inspect::SCREEN_CONTENT_TYPE,
};
use tokio::sync::watch;

use super::{
    PREFIX, Problem, Reply,
    rules::Rule,
    viewers::{HoldsLogs, restrict_app},
};
use crate::server::{Address, Server};

/// Replies that never end by themselves.
const ENDLESS: [&str; 2] = ["text/event-stream", SCREEN_CONTENT_TYPE];

/// The proof that a request has met its rule. Handlers get the caller and the app from it alone.
#[derive(Clone)]
pub struct Pass {
    pub caller: Caller,
    /// With the caller's access to it.
    app: Option<(AppId, Access)>,
    server: Arc<Server>,
    credentials: Vec<Credential>,
    rule: Rule,
    changes: watch::Receiver<()>,
}

pub async fn guard(
    State(server): State<Arc<Server>>,
    Extension(from): Extension<Address>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let route =
        request.extensions().get().and_then(|route: &MatchedPath| route.as_str().strip_prefix(PREFIX));
    let mut rule = route.map_or(Rule::SIGNED_IN, |route| Rule::of(request.method(), route));
    // The editor's Save names the file that it replaces. An upload does not.
    rule.adds_data &= !(request.method() == Method::PUT && request.headers().contains_key(IF_MATCH));
    // Read from the path itself, since the rest of it may name a file that is not UTF-8.
    let id = request.uri().path().split('/').nth(2).unwrap_or_default();
    let pass = Pass::issue(server, from, request.headers(), rule, id).await?;
    Ok(pass.admit(request, next).await)
}

impl Pass {
    /// Who has no access to an app learns nothing of it, not even what the route would have asked.
    pub async fn issue(
        server: Arc<Server>,
        from: Address,
        headers: &HeaderMap,
        rule: Rule,
        app: &str,
    ) -> Result<Self, Problem> {
        // Before the checks, so that no change falls between them and the watching.
        let changes = server.engine.watch_people();
        let credentials = server.access.credentials(headers)?;
        let caller = server.identify(from, &credentials).await?.ok_or_else(signed_out)?;
        let mut pass = Self { caller, app: None, server, credentials, rule, changes };
        if let Some(needed) = rule.access {
            let id: AppId =
                app.parse().map_err(|_| Problem::new(ErrorCode::NotFound, "There is no such app."))?;
            pass.app = Some((id.clone(), pass.server.engine.access(id, pass.caller.id.clone()).await?));
            pass.require_access(needed)?;
        }
        pass.require_role(rule.role)?;
        if let Some((id, _)) = pass.app.as_ref().filter(|_| rule.adds_data) {
            pass.server.engine.check_disk_quota(&pass.server.engine.app(id).await?).await?;
        }
        Ok(pass)
    }

    pub async fn admit(self, mut request: Request, next: Next) -> Response {
        let place = match self.rule.is_transfer && self.caller.role != Role::Owner {
            true => Some(self.server.fair_use.begin_transfer(&self.caller.id).await),
            false => None,
        };
        request.extensions_mut().insert(self.clone());
        let response = (Extension(self.caller.clone()), next.run(request).await).into_response();
        let kind = response.headers().get(CONTENT_TYPE);
        if let Some(place) = place {
            let hold_place = move |frame| {
                let _ = &place;
                frame
            };
            response.map(|body| Body::new(body.map_frame(hold_place)))
        } else if kind.is_some_and(|kind| ENDLESS.iter().any(|endless| kind == endless)) {
            response.map(|body| Body::from_stream(body.into_data_stream().take_until(self.revoked())))
        } else {
            response
        }
    }

    pub fn app_id(&self) -> Result<&AppId, Problem> {
        self.app.as_ref().map(|(id, _)| id).ok_or_else(unguarded)
    }

    pub fn require_role(&self, needed: Role) -> Result<(), Problem> {
        let message = match needed {
            _ if self.caller.role >= needed => return Ok(()),
            Role::Owner => "Only this server's owner can do that.",
            _ => "Guests cannot do that. Sign in, and your apps come with you.",
        };
        Err(Problem::new(ErrorCode::Forbidden, message))
    }

    pub fn require_access(&self, needed: Access) -> Result<(), Problem> {
        let message = match needed {
            _ if self.app.as_ref().is_some_and(|(_, access)| *access >= needed) => return Ok(()),
            Access::Own => "Only the app's maker can do that.",
            _ => "This app is shared with you to view. Ask its maker to let you edit it.",
        };
        Err(Problem::new(ErrorCode::Forbidden, message))
    }

    /// The app's record, as the caller may see it.
    pub async fn describe(&self, app: &App) -> Reply<api::App> {
        let mut record = app.describe()?;
        if self.is_viewer() {
            restrict_app(&self.server.engine, &self.caller.id, &mut record).await?;
        }
        Ok(Json(record))
    }

    /// The reply, as the caller may see it.
    pub fn show<T: HoldsLogs>(&self, mut reply: T) -> Json<T> {
        if self.is_viewer() {
            reply.remove_logs();
        }
        Json(reply)
    }

    /// For a stream, whose reader may have become a viewer since it was opened.
    pub async fn may_read_logs_now(&self) -> bool {
        match &self.app {
            Some((_, Access::Own)) => true,
            Some((app, _)) => {
                self.server.engine.access(app.clone(), self.caller.id.clone()).await.ok() > Some(Access::View)
            }
            None => false,
        }
    }

    fn is_viewer(&self) -> bool {
        matches!(self.app, Some((_, Access::View)))
    }

    /// Waits until the same request would be refused.
    pub async fn revoked(mut self) {
        while self.changes.changed().await.is_ok() && self.still_holds().await {}
    }

    async fn still_holds(&self) -> bool {
        let mut is_signed_in = false;
        for &credential in &self.credentials {
            let holder = self.server.holder_of(credential).await;
            is_signed_in |=
                holder.is_ok_and(|holder| holder.is_some_and(|holder| holder.id == self.caller.id));
        }
        let Some((app, _)) = self.app.clone().filter(|_| is_signed_in) else { return is_signed_in };
        self.server.engine.access(app, self.caller.id.clone()).await.ok() >= self.rule.access
    }
}

pub fn unguarded() -> Problem {
    Problem::new(ErrorCode::Internal, "A bug: nothing guards this route.")
}

fn signed_out() -> Problem {
    let message = "Sign in with your link, such as the one that `takeback serve` printed, or send its token as \
                   `Authorization: Bearer TOKEN`.";
    Problem::new(ErrorCode::Unauthorized, message)
}
