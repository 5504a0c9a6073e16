//! The limits on signing in, for each client address.
//!
//! Only distinct wrong credentials count. So a script that repeats a revoked token locks nobody out, and a user
//! who is signed in stays in while somebody at the same address guesses.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use moka::sync::Cache;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use takeback_accounts::Credential;
use takeback_app::Engine;
use takeback_cluster::{Message, ask_keeper};
use takeback_proto::{ApiError, ErrorCode};

use crate::{problem::Problem, request::ClientAddress};

const WINDOW: Duration = Duration::from_secs(10 * 60);
const MAX_WRONG: usize = 20;
const MAX_ANONYMOUS_USERS: usize = 3;
const REMEMBER_SUCCESS_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// Of several servers, one keeps count for each address.
pub struct Throttle(pub(crate) Arc<Engine>);

impl Throttle {
    /// Call this before checking a credential. A refusal does not reveal whether the credential is right.
    pub async fn attempt(&self, from: ClientAddress, credential: Credential) -> Result<(), Problem> {
        match self.0.state::<Counts>().has_succeeded(from, credential) {
            true => Ok(()),
            false => Ok(ask_keeper(&self.0, from, SignIn::Attempt(from, credential)).await?),
        }
    }

    pub async fn record_success(&self, from: ClientAddress, credential: Credential) {
        let counts = self.0.state::<Counts>();
        if !counts.has_succeeded(from, credential) {
            ask_keeper(&self.0, from, SignIn::Success(from, credential)).await.ok();
            counts.record_success(from, credential);
        }
    }

    pub async fn count_anonymous_user(&self, from: ClientAddress) -> Result<(), Problem> {
        Ok(ask_keeper(&self.0, from, SignIn::AnonymousUser(from)).await?)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum SignIn {
    Attempt(ClientAddress, Credential),
    Success(ClientAddress, Credential),
    AnonymousUser(ClientAddress),
}

impl Message for SignIn {
    const NAME: &str = "sign-in";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> takeback_error::Result<()> {
        let counts = engine.state::<Counts>();
        match self {
            Self::Attempt(from, credential) => counts.attempt(from, credential)?,
            Self::Success(from, credential) => counts.record_success(from, credential),
            Self::AnonymousUser(from) => counts.count_anonymous_user(from)?,
        }
        Ok(())
    }
}

struct Counts {
    windows: Cache<ClientAddress, Arc<Mutex<Window>>>,
    /// The credentials that each address has used successfully.
    succeeded: Cache<ClientAddress, Arc<Mutex<HashSet<Credential>>>>,
}

/// What one address has tried within [`WINDOW`].
struct Window {
    ends: Instant,
    /// A credential counts as wrong until it has succeeded, so that sending many at once gains nothing.
    wrong: HashSet<Credential>,
    anonymous_users: usize,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            windows: Cache::builder().time_to_live(WINDOW).build(),
            succeeded: Cache::builder().time_to_idle(REMEMBER_SUCCESS_FOR).build(),
        }
    }
}

impl Counts {
    fn has_succeeded(&self, from: ClientAddress, credential: Credential) -> bool {
        self.succeeded.get(&from).is_some_and(|known| known.lock().contains(&credential))
    }

    fn attempt(&self, from: ClientAddress, credential: Credential) -> Result<(), ApiError> {
        if self.has_succeeded(from, credential) {
            return Ok(());
        }
        let window = self.window(from);
        let mut window = window.lock();
        if window.wrong.len() >= MAX_WRONG && !window.wrong.contains(&credential) {
            return Err(window.too_many("wrong tokens"));
        }
        window.wrong.insert(credential);
        Ok(())
    }

    fn record_success(&self, from: ClientAddress, credential: Credential) {
        self.succeeded.get_with(from, Arc::default).lock().insert(credential);
        if let Some(window) = self.windows.get(&from) {
            window.lock().wrong.remove(&credential);
        }
    }

    fn count_anonymous_user(&self, from: ClientAddress) -> Result<(), ApiError> {
        let window = self.window(from);
        let mut window = window.lock();
        window.anonymous_users += 1;
        if window.anonymous_users > MAX_ANONYMOUS_USERS { Err(window.too_many("new guests")) } else { Ok(()) }
    }

    fn window(&self, from: ClientAddress) -> Arc<Mutex<Window>> {
        let new = || Window { ends: Instant::now() + WINDOW, wrong: HashSet::new(), anonymous_users: 0 };
        self.windows.get_with(from, || Arc::new(Mutex::new(new())))
    }
}

impl Window {
    fn too_many(&self, what: &str) -> ApiError {
        let minutes = self.ends.saturating_duration_since(Instant::now()).as_secs().div_ceil(60).max(1);
        let message = format!("Too many {what} have come from your address. Try again in {minutes} min.");
        ApiError::new(ErrorCode::TooManyRequests, message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guessing_shuts_out_new_credentials_from_one_address_for_a_while() {
        let throttle = Counts::default();
        let [here, there] = [1, 2].map(|last| ClientAddress([192, 0, 2, last].into()));
        let may_try = |from, token: &str| throttle.attempt(from, Credential::of_token(token)).is_ok();
        assert!(may_try(here, "right"));
        throttle.record_success(here, Credential::of_token("right"));
        assert!((0..100).all(|_| may_try(here, "revoked")));
        assert!((1..MAX_WRONG).all(|guess| may_try(here, &guess.to_string())));

        assert!(!may_try(here, "one more"));
        assert!(may_try(here, "right") && may_try(there, "one more"));
        // The cache's clock cannot be moved, so the test expires the window itself.
        assert_eq!(throttle.windows.policy().time_to_live(), Some(WINDOW));
        throttle.windows.invalidate(&here);
        assert!(may_try(here, "one more"));
    }
}
