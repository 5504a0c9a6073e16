//! What the owner sets in the page, beside the model: the budget, and the agent of new apps.

use takeback_proto::{
    ErrorCode,
    api::{self, Budget, BudgetLimit},
};

use crate::{
    Engine, Error, Result, blocking,
    engine::Shared,
    store::{Survives, Tables},
    turn::BUILT_IN_AGENT,
};

const BUDGET_SETTING: &str = "budget";
const AGENT_SETTING: &str = "default_agent";

impl Engine {
    /// A limit that the configuration fixes is left as it is.
    pub async fn set_budget(&self, budget: Budget) -> Result<()> {
        let counts = [budget.turn_steps, budget.turn_tokens, budget.day_tokens];
        let mut costs = budget.turn_cost.into_iter().chain(budget.day_cost);
        if counts.contains(&Some(0)) || costs.any(|cost| cost <= 0.0) {
            return Err(Error::new(
                ErrorCode::BadRequest,
                "A limit must be above 0. For no limit, send null.",
            ));
        }
        let shared = self.shared.clone();
        blocking(move || {
            shared.store.write(Survives::PowerCut, |tables| {
                let saved = tables.setting(BUDGET_SETTING)?.unwrap_or(Budget::USUAL);
                tables
                    .set_setting(BUDGET_SETTING, &overlay(budget, &saved, &shared.config.turns.fixed_limits))
            })
        })
        .await
    }

    pub async fn agents(&self) -> Result<api::Agents> {
        let agents = self.shared.config.agents.list(self.shared.model.read().as_ref());
        Ok(api::Agents { agents, default: self.default_agent().await? })
    }

    pub async fn set_default_agent(&self, name: &str) -> Result<()> {
        let (shared, name) = (self.shared.clone(), self.shared.config.agents.get(name)?.name.clone());
        blocking(move || {
            shared.store.write(Survives::PowerCut, |tables| tables.set_setting(AGENT_SETTING, &name))
        })
        .await
    }

    /// The one that was chosen may have left the config file since.
    pub(crate) async fn default_agent(&self) -> Result<String> {
        let shared = self.shared.clone();
        let chosen: Option<String> =
            blocking(move || shared.store.read(|tables| tables.setting(AGENT_SETTING))).await?;
        Ok(chosen.filter(|name| self.shared.config.agents.get(name).is_ok()).unwrap_or(BUILT_IN_AGENT.into()))
    }
}

impl Shared {
    /// The budget in force.
    pub fn budget(&self, tables: Tables) -> Result<Budget> {
        let saved = tables.setting(BUDGET_SETTING)?.unwrap_or(Budget::USUAL);
        Ok(overlay(saved, &self.config.turns.budget, &self.config.turns.fixed_limits))
    }
}

/// `budget`, with these of its limits taken from `other`.
fn overlay(mut budget: Budget, other: &Budget, limits: &[BudgetLimit]) -> Budget {
    for limit in limits {
        match limit {
            BudgetLimit::TurnSteps => budget.turn_steps = other.turn_steps,
            BudgetLimit::TurnCost => budget.turn_cost = other.turn_cost,
            BudgetLimit::TurnTokens => budget.turn_tokens = other.turn_tokens,
            BudgetLimit::DayCost => budget.day_cost = other.day_cost,
            BudgetLimit::DayTokens => budget.day_tokens = other.day_tokens,
        }
    }
    budget
}
