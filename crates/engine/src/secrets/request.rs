//! The agent asks for a secret by name, and learns only whether it came.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use takeback_proto::{
    ErrorCode, EventKind, TurnId,
    api::{
        SecretRequest,
        SecretRequestStatus::{self, Declined, Given, Unanswered, Waiting},
    },
};
use tokio::{sync::oneshot, time::sleep};

use super::names;
use crate::{App, Error, Result, input::shorten};

/// Those who wait, by the name that they asked for.
#[derive(Default)]
pub struct Requests(Mutex<HashMap<String, Vec<oneshot::Sender<SecretRequestStatus>>>>);

impl Requests {
    fn open(&self, name: &str) -> oneshot::Receiver<SecretRequestStatus> {
        let (mut waiting, (answer, answered)) = (self.0.lock(), oneshot::channel());
        waiting.retain(|_, askers| askers.iter().any(|asker| !asker.is_closed()));
        waiting.entry(name.into()).or_default().push(answer);
        answered
    }

    /// Returns whether anybody was waiting.
    pub fn answer(&self, name: &str, status: SecretRequestStatus) -> bool {
        let askers = self.0.lock().remove(name).unwrap_or_default();
        askers.into_iter().filter_map(|asker| asker.send(status).ok()).count() > 0
    }
}

impl App {
    pub(crate) async fn request_secret(
        self: &Arc<Self>,
        turn: TurnId,
        name: &str,
        why: &str,
    ) -> Result<String> {
        let name = names::check(name)?;
        let answered = self.vault.requests.open(&name);
        let usage = format!(
            "Server code reads it as process.env.{name}. provision_server adds such code. Never print it or send it to the page."
        );
        if self.vault.values.read().contains_key(&name) {
            return Ok(format!(
                "{name} is set already, and the maker can replace it in the Data tab. {usage}"
            ));
        }
        let event = |status| EventKind::SecretRequest {
            turn_id: turn.clone(),
            request: SecretRequest { name: name.clone(), reason: shorten(why.trim(), 600), status },
        };
        self.tell_async(event(Waiting)).await;
        let mut running = self.turn.subscribe();
        let status = tokio::select! {
            answer = answered => answer.unwrap_or(Unanswered),
            () = sleep(self.shared.config.turns.secret_patience) => Unanswered,
            _ = running.wait_for(|now| now.as_ref().is_none_or(|now| now.id != turn)) => Unanswered,
        };
        self.tell_async(event(status)).await;
        Ok(match status {
            Given => {
                self.dev_server_settled().await;
                format!("The maker has set {name}. {usage}")
            }
            Declined => {
                format!("The maker declined. Build what works without {name}, and say what is missing.")
            }
            Waiting | Unanswered => format!(
                "The maker has not answered, and the form stays in the chat. Do not ask again. Write the code so \
                 that it works once {name} is set, and says plainly what is missing until then. {usage}"
            ),
        })
    }

    pub fn decline_secret(&self, name: &str) -> Result<()> {
        let gone = || Error::new(ErrorCode::NotFound, "The agent is no longer waiting for that secret.");
        self.vault.requests.answer(name, Declined).then_some(()).ok_or_else(gone)
    }
}
