//! An agent's requests for leave, and the maker's answers.

use std::collections::HashMap;

use parking_lot::Mutex;
use takeback_proto::{ErrorCode, TurnId};
use tokio::sync::watch;

use crate::{App, Error, Result};

/// The requests of one turn that wait for the maker.
#[derive(Default)]
pub struct Questions(Mutex<HashMap<u32, Question>>);

struct Question {
    options: Vec<String>,
    answer: watch::Sender<Option<String>>,
}

impl App {
    pub fn answer_permission(&self, turn: &TurnId, id: u32, option: String) -> Result<()> {
        let gone = || Error::new(ErrorCode::NotFound, "The agent is no longer waiting for that answer.");
        let running = self.turn.borrow();
        let mut open =
            running.as_ref().filter(|running| running.id == *turn).ok_or_else(gone)?.questions.0.lock();
        let Question { options, answer } = open.get(&id).ok_or_else(gone)?;
        if !options.contains(&option) {
            let message = format!("That is not one of the options. Choose among {options:?}.");
            return Err(Error::new(ErrorCode::BadRequest, message));
        }
        answer.send_replace(Some(option));
        open.remove(&id);
        Ok(())
    }
}
