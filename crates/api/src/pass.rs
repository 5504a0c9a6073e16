//! Checks a request against its route's permission, before any handler sees it.

use std::sync::Arc;

use axum::{
    Extension, Json,
    body::Body,
    extract::Request,
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use http::HeaderMap;
use takeback_accounts as accounts;
use takeback_accounts::{Caller, Credential};
use takeback_app::App;
use takeback_cluster::ask_keeper;
use takeback_proto::{
    AppId, ErrorCode,
    api::{self, Access, Role},
};
use tokio::sync::watch;

use crate::{
    allow::Allow,
    fair_use::{CountRedaction, FairUse},
    guard::Guard,
    problem::{Problem, Reply},
    request::ClientAddress,
    response::{hold_until_sent, is_endless},
    viewers::{HoldsLogs, restrict_app},
};

/// The proof that a request is allowed. It is a handler's only source for the caller and the app.
#[derive(Clone)]
pub struct Pass {
    pub caller: Caller,
    /// The app that the path names, and the caller's access to it.
    app: Option<(AppId, Access)>,
    pub(crate) guard: Arc<Guard>,
    pub(crate) allow: Allow,
    credentials: Vec<Credential>,
    /// Signals whenever anybody's access changes.
    changes: watch::Receiver<()>,
}

impl Pass {
    /// A caller with no access to the app gets 404 before any other refusal, and so cannot tell that it exists.
    pub async fn issue(
        guard: Arc<Guard>,
        from: ClientAddress,
        headers: &HeaderMap,
        allow: Allow,
        app: &str,
    ) -> Result<Self, Problem> {
        // Subscribed first, so that a change of access during the checks is not missed.
        let changes = accounts::watch_access(&guard.engine);
        let credentials = guard.sessions.credentials(headers)?;
        let caller = guard.identify(from, &credentials).await?.ok_or_else(signed_out)?;
        let mut pass = Self { caller, app: None, guard, allow, credentials, changes };
        if let Some(needed) = allow.access {
            let id: AppId =
                app.parse().map_err(|_| Problem::new(ErrorCode::NotFound, "There is no such app."))?;
            pass.app = Some((
                id.clone(),
                accounts::access_to(&pass.guard.engine, id, pass.caller.id.clone()).await?,
            ));
            pass.require_access(needed)?;
        }
        pass.require_role(allow.role)?;
        if let Some((id, _)) = pass.app.as_ref().filter(|_| allow.adds_data) {
            accounts::check_disk_quota(&pass.guard.engine, &pass.guard.engine.app(id).await?).await?;
        }
        Ok(pass)
    }

    /// Runs the handler. An endless reply is ended once the caller loses access.
    pub async fn run(self, mut request: Request, next: Next) -> Response {
        let transfer = match self.allow.is_transfer && self.caller.role != Role::Owner {
            true => Some(self.guard.engine.state::<FairUse>().begin_transfer(&self.caller.id).await),
            false => None,
        };
        request.extensions_mut().insert(self.clone());
        let response = (Extension(self.caller.clone()), next.run(request).await).into_response();

        if let Some(transfer) = transfer {
            hold_until_sent(response, transfer)
        } else if is_endless(&response) {
            response.map(|body| Body::from_stream(body.into_data_stream().take_until(self.revoked())))
        } else {
            response
        }
    }

    /// Refuses a user who has redacted too often lately.
    pub async fn count_redaction(&self) -> Result<(), Problem> {
        if self.caller.role == Role::Owner {
            Ok(())
        } else {
            Ok(ask_keeper(&self.guard.engine, &self.caller.id, CountRedaction(self.caller.id.clone()))
                .await?)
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

    /// The app's description, without what a viewer may not see.
    pub async fn describe(&self, app: &App) -> Reply<api::App> {
        let mut described = app.describe()?;
        if self.is_viewer() {
            restrict_app(&self.guard.engine, &self.caller.id, &mut described).await?;
        }
        Ok(Json(described))
    }

    /// The reply, without the logs in it if the caller is a viewer.
    pub fn show<T: HoldsLogs>(&self, mut reply: T) -> Json<T> {
        if self.is_viewer() {
            reply.remove_logs();
        }
        Json(reply)
    }

    /// Reads the caller's access again, since a stream's reader may have become a viewer after opening it.
    pub async fn may_read_logs_now(&self) -> bool {
        match &self.app {
            Some((_, Access::Own)) => true,
            Some((app, _)) => {
                accounts::access_to(&self.guard.engine, app.clone(), self.caller.id.clone()).await.ok()
                    > Some(Access::View)
            }
            None => false,
        }
    }

    fn is_viewer(&self) -> bool {
        matches!(self.app, Some((_, Access::View)))
    }

    /// Waits until the same request would be refused.
    pub async fn revoked(mut self) {
        while self.changes.changed().await.is_ok() && self.is_still_valid().await {}
    }

    async fn is_still_valid(&self) -> bool {
        let mut is_signed_in = false;
        for &credential in &self.credentials {
            let holder = self.guard.holder_of(credential).await;
            is_signed_in |=
                holder.is_ok_and(|holder| holder.is_some_and(|holder| holder.id == self.caller.id));
        }
        let Some((app, _)) = self.app.clone().filter(|_| is_signed_in) else { return is_signed_in };
        accounts::access_to(&self.guard.engine, app, self.caller.id.clone()).await.ok() >= self.allow.access
    }
}

/// The error for a handler that is reached without a pass.
pub fn unguarded() -> Problem {
    Problem::new(ErrorCode::Internal, "A bug: nothing guards this route.")
}

fn signed_out() -> Problem {
    let message = "Sign in with your link, such as the one that `takeback serve` printed, or send its token as \
                   `Authorization: Bearer TOKEN`.";
    Problem::new(ErrorCode::Unauthorized, message)
}
