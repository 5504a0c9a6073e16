//! From the credentials that a request shows to the user whose they are.

use std::time::Instant;

use http::HeaderMap;
use takeback_engine::{Caller, Credential};

use super::{Address, Server};
use crate::api::Problem;

impl Server {
    /// Nobody if they are two users' cookies: a page has then planted one, and there is no telling which.
    pub async fn identify(
        &self,
        from: Address,
        credentials: &[Credential],
    ) -> Result<Option<Caller>, Problem> {
        let (mut found, mut refusal) = (Vec::new(), None);
        for &credential in credentials {
            if let Err(too_many) = self.throttle.attempt(from, credential, Instant::now()) {
                refusal = Some(too_many);
            } else if let Some(caller) = self.holder_of(credential).await? {
                self.throttle.prove(from, credential, Instant::now());
                found.push(caller);
            }
        }
        found.dedup_by(|one, other| one.id == other.id);
        match (found.pop(), refusal) {
            (None, Some(too_many)) => Err(too_many),
            (caller, _) => Ok(caller.filter(|_| found.is_empty())),
        }
    }

    /// Whom the browser is signed in as, whichever page has caused the request.
    pub async fn browser_user(&self, from: Address, headers: &HeaderMap) -> Result<Option<Caller>, Problem> {
        self.identify(from, &self.access.cookie_credentials(headers)).await
    }

    /// With no limit on tries, so only for a credential that has been [identified](Self::identify).
    pub async fn holder_of(&self, credential: Credential) -> Result<Option<Caller>, Problem> {
        match self.access.is_owners(credential) {
            true => Ok(Some(Caller::owner())),
            false => Ok(self.engine.authenticate(credential).await?),
        }
    }
}
