//! A turn's account with the gateway: what it has used, and whether it may go on.

use std::{fmt, sync::Arc, time::Duration};

use takeback_app::{App, MakerRows, SpendingRows};
use takeback_error::{Error, Result};
use takeback_proto::{
    ApiError, ErrorCode, EventKind, TurnId, UserId,
    api::{Budget, Quota, Usage},
    model::{Meter, Pending},
};
use takeback_record::{Survives, Tables, today};
use tokio::{sync::watch, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::runner::TurnRunner;

/// How long the requests that a turn's end has cut off may take to be counted.
const SETTLING: Duration = Duration::from_secs(5);

/// What a dollar of budget stands for where the price is not known: the input of a dear model. Cached tokens
/// don't count.
const TOKENS_PER_DOLLAR: f64 = 200_000.0;

pub struct TurnMeter {
    runner: Arc<TurnRunner>,
    app: Arc<App>,
    turn: TurnId,
    is_unpriced: bool,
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
    is_provider_down: bool,
}

impl TurnMeter {
    pub fn new(runner: Arc<TurnRunner>, app: Arc<App>, turn: TurnId, is_unpriced: bool) -> Self {
        Self {
            runner,
            app,
            turn,
            is_unpriced,
            account: watch::Sender::default(),
            gate: CancellationToken::new(),
        }
    }

    /// Resolves once a request has been refused. An agent might retry for ever, so the turn ends on this.
    pub async fn refusal(&self) -> ApiError {
        self.until(|account| account.refusal.clone()).await
    }

    pub async fn until_provider_is_down(&self, is_down: bool) {
        self.until(|account| (account.is_provider_down == is_down).then_some(())).await;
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
            let runner = self.runner.clone();
            let day =
                self.app.read(move |tables, app| Day::read(&runner, tables, &tables.maker_of(app)?)).await?;
            let mut verdict = Ok(());
            self.account.send_modify(|account| {
                verdict = check_turn(&day.budget, account).and_then(|()| day.check());
                if self.is_unpriced && verdict.is_ok() {
                    verdict = check_unpriced(&day, &account.used);
                }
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
                tables.add_spending(&app_record.id, today(), &used)?;
                tables.set_turn_usage(&app_record.id, &turn_id, &usage)?;
                app.log(tables, EventKind::Usage { turn_id, usage })
            });
            if let Err(error) = stored {
                tracing::warn!("a model request of {} is missing from the day's total: {error}", app.id);
            }
            account.send_modify(|account| account.stored += 1);
        });
    }

    fn note_outage(&self, is_down: bool) {
        self.account.send_modify(|account| account.is_provider_down = is_down);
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
pub fn check_today(runner: &TurnRunner, maker: &UserId) -> Result<()> {
    runner.engine.record.read(|tables| Day::read(runner, tables, maker))?.check().map_err(Error::from)
}

/// Today's limits, and what has been used of them: the server's, and one maker's.
struct Day {
    budget: Budget,
    by_all: Usage,
    quota: Quota,
    by_maker: Usage,
}

impl Day {
    fn read(runner: &TurnRunner, tables: Tables, maker: &UserId) -> Result<Self> {
        Ok(Self {
            budget: runner.budget(tables)?,
            by_all: tables.spent_on(today())?,
            quota: runner.engine.quotas.quota_of(tables, maker)?,
            by_maker: tables.spent_by_user_on(maker, today())?,
        })
    }

    fn check(&self) -> Result<(), ApiError> {
        check_day(&self.budget, &self.by_all).and(check_quota(&self.quota, &self.by_maker))
    }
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

/// A budget in dollars would never stop a model that seems to cost nothing.
fn check_unpriced(Day { budget, quota, .. }: &Day, used: &Usage) -> Result<(), ApiError> {
    let dollars = [budget.turn_cost, budget.day_cost, quota.day_cost].into_iter().flatten().reduce(f64::min);
    let limit = dollars.filter(|_| budget.turn_tokens.is_none() && used.cost.is_none());
    match limit.map(|dollars| (dollars * TOKENS_PER_DOLLAR) as u64) {
        Some(limit) if used.tokens().saturating_sub(used.cached_tokens) >= limit => {
            let message = format!(
                "This turn reached {limit} tokens, the limit for a model whose price is not known, and was ended. \
                 Set its price with --price, or a limit of your own in Settings or with --turn-tokens."
            );
            Err(ApiError::new(ErrorCode::OverBudget, message))
        }
        _ => Ok(()),
    }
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

fn check_quota(quota: &Quota, today: &Usage) -> Result<(), ApiError> {
    let reached = reached_cost(quota.day_cost, today).or(reached_tokens(quota.day_tokens, today));
    let Some(limit) = reached else { return Ok(()) };
    let message = format!(
        "The maker's quota of {limit} a day is used up. Wait until midnight UTC, or ask the server's owner for more."
    );
    Err(ApiError::new(ErrorCode::OverBudget, message))
}

fn reached_cost(limit: Option<f64>, used: &Usage) -> Option<String> {
    limit.filter(|&limit| used.cost.unwrap_or(0.0) >= limit).map(|limit| format!("${limit:.2}"))
}

fn reached_tokens(limit: Option<u64>, used: &Usage) -> Option<String> {
    limit.filter(|&limit| used.tokens() >= limit).map(|limit| format!("{limit} tokens"))
}
