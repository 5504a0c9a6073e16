//! Finds the user behind a request's credentials.

use std::sync::Arc;

use http::HeaderMap;
use takeback_accounts as accounts;
use takeback_accounts::{Caller, Credential};
use takeback_app::Engine;

use crate::{problem::Problem, request::ClientAddress, sessions::Sessions, throttle::Throttle};

/// What every request is checked with. The server has one.
pub struct Guard {
    pub(crate) engine: Arc<Engine>,

    pub sessions: Sessions,
    pub throttle: Throttle,
}

impl Guard {
    pub fn new(engine: Arc<Engine>, sessions: Sessions) -> Self {
        Self { throttle: Throttle(engine.clone()), engine, sessions }
    }

    /// `None` also if the cookies are two different users': a page has planted one, and there is no telling which.
    pub async fn identify(
        &self,
        from: ClientAddress,
        credentials: &[Credential],
    ) -> Result<Option<Caller>, Problem> {
        let (mut found, mut refusal) = (Vec::new(), None);
        for &credential in credentials {
            if let Err(too_many) = self.throttle.attempt(from, credential).await {
                refusal = Some(too_many);
            } else if let Some(caller) = self.holder_of(credential).await? {
                self.throttle.record_success(from, credential).await;
                found.push(caller);
            }
        }
        found.dedup_by(|one, other| one.id == other.id);
        match (found.pop(), refusal) {
            (None, Some(too_many)) => Err(too_many),
            (caller, _) => Ok(caller.filter(|_| found.is_empty())),
        }
    }

    /// The user whom the browser is signed in as, even if another site has caused the request.
    pub async fn browser_user(
        &self,
        from: ClientAddress,
        headers: &HeaderMap,
    ) -> Result<Option<Caller>, Problem> {
        self.identify(from, &self.sessions.cookie_credentials(headers)).await
    }

    /// Skips the throttle, so use it only for a credential that has been [identified](Self::identify) before.
    pub(crate) async fn holder_of(&self, credential: Credential) -> Result<Option<Caller>, Problem> {
        match self.sessions.is_owners(credential) {
            true => Ok(Some(Caller::owner())),
            false => Ok(accounts::authenticate(&self.engine, credential).await?),
        }
    }
}
