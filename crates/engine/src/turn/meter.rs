//! A turn's account with the gateway: what it has used, and whether it may go on.

use std::{fmt, sync::Arc, time::Duration};

use takeback_proto::{
    ApiError, ErrorCode, EventKind, TurnId,
    api::{Budget, Usage},
    model::{Meter, Pending},
};
use tokio::{sync::watch, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    App, Error, Result,
    app::now,
    engine::Shared,
    store::{Survives, Tables},
};

/// How long the requests that a turn's end has cut off may take to be counted.
const SETTLING: Duration = Duration::from_secs(5);

pub struct TurnMeter {
    app: Arc<App>,
    turn: TurnId,
    account: watch::Sender<Account>,
    /// Cancelled once the agent may have its answers.
    pub gate: CancellationToken,
}

#[derive(Default)]
struct Account {
    admitted: u64,
    used: Usage,
    /// How many of the requests in `used` are in the store.
    stored: u64,
    refusal: Option<ApiError>,
}

impl TurnMeter {
    pub fn new(app: Arc<App>, turn: TurnId) -> Self {
        Self { app, turn, account: watch::Sender::default(), gate: CancellationToken::new() }
    }

    /// Resolves once a request has been refused. An agent might retry for ever, so the turn ends on this.
    pub async fn refusal(&self) -> ApiError {
        self.until(|account| account.refusal.clone()).await
    }

    /// For when the grant has been withdrawn.
    pub async fn total(&self) -> Usage {
        timeout(SETTLING, self.until(|account| (account.stored == account.admitted).then_some(())))
            .await
            .ok();
        self.account.borrow().used
    }

    async fn until<T>(&self, pick: impl Fn(&Account) -> Option<T>) -> T {
        let mut account = self.account.subscribe();
        loop {
            if let Some(found) = pick(&account.borrow_and_update()) {
                return found;
            }
            account.changed().await.expect("the sender is in self");
        }
    }
}

impl Meter for TurnMeter {
    fn admit(&self) -> Pending<'_, Result<(), ApiError>> {
        Box::pin(async {
            self.until(|account| (account.stored == account.used.requests).then_some(())).await;
            let shared = self.app.shared.clone();
            let (budget, today) = self.app.read(move |tables, _| budget_and_today(&shared, tables)).await?;
            let mut verdict = Ok(());
            self.account.send_modify(|account| {
                verdict = check_turn(&budget, account).and_then(|()| check_day(&budget, &today));
                match &verdict {
                    Ok(()) => account.admitted += 1,
                    Err(refusal) => account.refusal = Some(refusal.clone()),
                }
            });
            verdict
        })
    }

    fn record(&self, used: Usage) {
        self.account.send_modify(|account| account.used += used);
        let (app, turn_id, account) = (self.app.clone(), self.turn.clone(), self.account.clone());
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        runtime.spawn_blocking(move || {
            let stored = app.transact(Survives::Crash, |app_record, tables| {
                let usage = account.borrow().used;
                tables.add_spending(&app_record.id, now(), &used)?;
                tables.set_turn_usage(&app_record.id, &turn_id, &usage)?;
                app.log(tables, EventKind::Usage { turn_id, usage })
            });
            if let Err(error) = stored {
                tracing::warn!("a model request of {} is missing from the day's total: {error}", app.id);
            }
            account.send_modify(|account| account.stored += 1);
        });
    }

    fn ready(&self) -> Pending<'_, ()> {
        Box::pin(self.gate.cancelled())
    }
}

impl fmt::Debug for TurnMeter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the meter of turn {}", self.turn)
    }
}

/// Refuses a prompt whose first request would be refused.
pub fn check_today(shared: &Shared) -> Result<()> {
    let (budget, today) = shared.store.read(|tables| budget_and_today(shared, tables))?;
    check_day(&budget, &today).map_err(Error::from)
}

fn budget_and_today(shared: &Shared, tables: Tables) -> Result<(Budget, Usage)> {
    Ok((shared.budget(tables)?, tables.spent_on_day_of(now())?))
}

fn check_turn(budget: &Budget, account: &Account) -> Result<(), ApiError> {
    let steps = budget.turn_steps.filter(|&limit| account.admitted >= limit);
    let reached = (steps.map(|limit| (format!("{limit} model requests"), "step-limit")))
        .or(reached_cost(budget.turn_cost, &account.used).map(|limit| (limit, "turn-budget")))
        .or(reached_tokens(budget.turn_tokens, &account.used).map(|limit| (limit, "turn-tokens")));
    let Some((limit, flag)) = reached else { return Ok(()) };
    let message = format!(
        "This turn reached its limit of {limit}, and was ended. Ask for a smaller change, or raise the limit in Settings or with --{flag}."
    );
    Err(ApiError::new(ErrorCode::OverBudget, message))
}

fn check_day(budget: &Budget, today: &Usage) -> Result<(), ApiError> {
    let reached = (reached_cost(budget.day_cost, today).map(|limit| (limit, "day-budget")))
        .or(reached_tokens(budget.day_tokens, today).map(|limit| (limit, "day-tokens")));
    let Some((limit, flag)) = reached else { return Ok(()) };
    let message = format!(
        "Today's budget of {limit} is used up. Wait until midnight UTC, or raise it in Settings or with --{flag}."
    );
    Err(ApiError::new(ErrorCode::OverBudget, message))
}

fn reached_cost(limit: Option<f64>, used: &Usage) -> Option<String> {
    limit.filter(|&limit| used.cost.is_some_and(|cost| cost >= limit)).map(|limit| format!("${limit:.2}"))
}

fn reached_tokens(limit: Option<u64>, used: &Usage) -> Option<String> {
    limit.filter(|&limit| used.tokens() >= limit).map(|limit| format!("{limit} tokens"))
}
