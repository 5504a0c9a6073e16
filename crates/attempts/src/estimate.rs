//! What attempts are likely to cost, and the most that they can.

use std::sync::Arc;

use takeback_app::{App, MakerRows, SpendingRows};
use takeback_error::Result;
use takeback_proto::{
    AppId, UserId,
    api::{AttemptsEstimate, Spending, Usage},
};
use takeback_record::{Json, Tables, Text, today};
use takeback_turn::{TurnRunner, check_attempt_count};

const RECENT_TURNS: u32 = 10;

pub async fn estimate(runner: &Arc<TurnRunner>, app: &Arc<App>, attempts: usize) -> Result<AttemptsEstimate> {
    check_attempt_count(attempts)?;
    let (Spending { today: by_all, budget, .. }, quotas) =
        (runner.spending(UserId::owner()).await?, app.engine.quotas);
    app.load_env_files().await?;
    let has_secrets = app.has_secrets();
    app.read(move |tables, app| {
        let maker = tables.maker_of(app)?;
        let (quota, by_maker) = (quotas.quota_of(tables, &maker)?, tables.spent_by_user_on(&maker, today())?);
        let recent = recent_usage(tables, app, &maker)?;
        let dollars_left =
            |limit: Option<f64>, used: Usage| limit.map(|it| (it - used.cost.unwrap_or(0.0)).max(0.0));
        let tokens_left = |limit: Option<u64>, used: Usage| limit.map(|it| it.saturating_sub(used.tokens()));
        let costs =
            [budget.turn_cost, dollars_left(budget.day_cost, by_all), dollars_left(quota.day_cost, by_maker)];
        let tokens = [
            budget.turn_tokens,
            tokens_left(budget.day_tokens, by_all),
            tokens_left(quota.day_tokens, by_maker),
        ];
        Ok(AttemptsEstimate {
            each: mean_times(&recent, 1),
            total: mean_times(&recent, attempts as u64),
            turns: recent.len(),
            max_cost: costs.into_iter().flatten().reduce(f64::min),
            max_tokens: tokens.into_iter().flatten().min(),
            at_once: quota.sandboxes.map_or(attempts, |limit| limit.min(attempts as u64) as usize),
            has_secrets,
        })
    })
    .await
}

/// Of the app's latest turns that made a version or, if it has none, of those in the maker's other apps.
fn recent_usage(tables: Tables, app: &AppId, maker: &UserId) -> Result<Vec<Usage>> {
    let sql = "SELECT usage FROM members JOIN turns USING (app)
               WHERE user = ? AND access = 'own' AND app = coalesce(?, app) AND status = 'accepted' AND NOT recording
               ORDER BY number DESC LIMIT ?";
    let read = |app: Option<&AppId>| {
        tables.all(sql, (Text(maker), Text(app), RECENT_TURNS), |row| row.get(0).map(|Json(usage)| usage))
    };
    read(Some(app)).and_then(|own| if own.is_empty() { read(None) } else { Ok(own) })
}

fn mean_times(turns: &[Usage], times: u64) -> Option<Usage> {
    let mut sum = Usage::default();
    turns.iter().for_each(|used| sum += *used);
    let scale = |total: u64| total * times / turns.len() as u64;
    let priced = turns.iter().filter(|used| used.cost.is_some()).count();
    (!turns.is_empty()).then(|| Usage {
        requests: scale(sum.requests),
        input_tokens: scale(sum.input_tokens),
        cached_tokens: scale(sum.cached_tokens),
        output_tokens: scale(sum.output_tokens),
        cost: sum.cost.map(|cost| cost * times as f64 / priced as f64),
    })
}
