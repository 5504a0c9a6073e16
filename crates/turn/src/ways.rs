//! The attempts that a prompt asks for, each with its agent, model and direction.

use takeback_app::input;
use takeback_error::Result;
use takeback_proto::{
    TurnId,
    api::{Attempt, NewTurn, TurnMode, TurnStatus, Usage, Way},
    limits::{MAX_ATTEMPTS, MAX_DIRECTION_BYTES},
    model::{ModelSettings, ModelSource},
};

use crate::{error::AttemptError, runner::TurnRunner};

pub fn check_attempt_count(count: usize) -> Result<()> {
    if (2..=MAX_ATTEMPTS).contains(&count) { Ok(()) } else { Err(AttemptError::BadCount.into()) }
}

/// The attempts that a prompt asks for. None, for an ordinary turn.
pub(crate) fn attempts_of(
    runner: &TurnRunner,
    new: &NewTurn,
    agent: &str,
    model: &ModelSource,
) -> Result<Vec<Attempt>> {
    let ways = new.ways.len();
    let Some(attempts) = new.attempts.or((ways > 0).then_some(ways)) else { return Ok(Vec::new()) };
    check_attempt_count(attempts)?;
    if ways > attempts {
        return Err(AttemptError::TooManyWays { ways, attempts }.into());
    } else if new.mode.unwrap_or_default() != TurnMode::Build {
        return Err(AttemptError::NotBuilding.into());
    }
    let attempt = |index| {
        let way: Way = new.ways.get(index).cloned().unwrap_or_default();
        let direction = way.direction.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        if direction.as_ref().is_some_and(|it| it.len() > MAX_DIRECTION_BYTES) {
            return Err(AttemptError::DirectionTooLong.into());
        }
        let name = input::name(&way.model.unwrap_or_default())?;
        let agent = runner.config.agents.get(way.agent.as_deref().unwrap_or(agent))?;
        agent.check_model(&renamed(model, name.as_deref()))?;
        Ok(waiting(Way {
            agent: Some(agent.name.clone()),
            model: name,
            direction,
            use_secrets: way.use_secrets,
        }))
    };
    (0..attempts).map(attempt).collect()
}

/// An attempt that was cut short begins again, with a new id. Any other stays as it is.
pub(crate) fn carried_on(attempt: &Attempt) -> Attempt {
    let Attempt { agent, model, direction, use_secrets, base, status, .. } = attempt.clone();
    match status {
        TurnStatus::Failed | TurnStatus::Cancelled | TurnStatus::Interrupted => Attempt {
            base,
            ..waiting(Way { agent: Some(agent), model, direction, use_secrets: Some(use_secrets) })
        },
        _ => attempt.clone(),
    }
}

fn waiting(Way { agent, model, direction, use_secrets }: Way) -> Attempt {
    Attempt {
        id: TurnId::random(),
        status: TurnStatus::Queued,
        sha: None,
        base: None,
        agent: agent.unwrap_or_default(),
        model,
        direction,
        use_secrets: use_secrets.unwrap_or_default(),
        checks: Vec::new(),
        repairs: 0,
        usage: Usage::default(),
        error: None,
        activity: None,
        permission: None,
        answer: String::new(),
        best: false,
    }
}

/// The same provider's model of this name. The limits that were set for the server's own model are not its.
pub(crate) fn renamed(model: &ModelSource, name: Option<&str>) -> ModelSource {
    match (model, name) {
        (ModelSource::Live(own), Some(name)) if name != own.name => {
            let name = name.into();
            ModelSource::Live(ModelSettings {
                name,
                window: None,
                max_output: None,
                effort: None,
                ..own.clone()
            })
        }
        _ => model.clone(),
    }
}
