//! What the owner sets in the page, beside the model: the budget, and the agent of new apps.

use std::sync::Arc;

use takeback_app::SpendingRows;
use takeback_error::Result;
use takeback_proto::{
    Topic, UserId,
    api::{self, Budget, BudgetLimit, Spending},
};
use takeback_record::{Survives, Tables, today};
use takeback_sandbox::blocking;

use crate::{agents::catalog::BUILT_IN_AGENT, error::TurnError, runner::TurnRunner};

const BUDGET_SETTING: &str = "budget";
const AGENT_SETTING: &str = "default_agent";

impl TurnRunner {
    /// The budget in force.
    pub(crate) fn budget(&self, tables: Tables) -> Result<Budget> {
        let saved = tables.setting(BUDGET_SETTING)?.unwrap_or(Budget::USUAL);
        Ok(overlay(saved, &self.config.budget, &self.config.fixed_limits))
    }

    /// Today's usage, with the budget. The owner sees everybody's usage, and other users their own.
    pub async fn spending(self: &Arc<Self>, user: UserId) -> Result<Spending> {
        let runner = self.clone();
        let fixed = runner.config.fixed_limits.clone();
        blocking(move || {
            runner.engine.record.read(|tables| {
                let today = match user == UserId::owner() {
                    true => tables.spent_on(today())?,
                    false => tables.spent_by_user_on(&user, today())?,
                };
                Ok(Spending { today, budget: runner.budget(tables)?, fixed })
            })
        })
        .await
    }

    /// A limit that the configuration fixes is left as it is.
    pub async fn set_budget(self: &Arc<Self>, budget: Budget) -> Result<()> {
        let counts = [budget.turn_steps, budget.turn_tokens, budget.day_tokens];
        let mut costs = budget.turn_cost.into_iter().chain(budget.day_cost);
        if counts.contains(&Some(0)) || costs.any(|cost| cost <= 0.0) {
            return Err(TurnError::LimitNotPositive.into());
        }
        let runner = self.clone();
        blocking(move || {
            runner.engine.record.write(Survives::PowerCut, |tables| {
                let saved = tables.setting(BUDGET_SETTING)?.unwrap_or(Budget::USUAL);
                tables.set_setting(BUDGET_SETTING, &overlay(budget, &saved, &runner.config.fixed_limits))
            })
        })
        .await?;
        self.engine.changes.announce(Topic::Status);
        Ok(())
    }

    pub async fn agents(self: &Arc<Self>) -> Result<api::Agents> {
        let agents = self.config.agents.list(self.model().as_ref());
        Ok(api::Agents { agents, default: self.default_agent().await? })
    }

    pub async fn set_default_agent(self: &Arc<Self>, name: &str) -> Result<()> {
        let (runner, name) = (self.clone(), self.config.agents.get(name)?.name.clone());
        blocking(move || {
            runner.engine.record.write(Survives::PowerCut, |tables| tables.set_setting(AGENT_SETTING, &name))
        })
        .await?;
        self.engine.changes.announce(Topic::Status);
        Ok(())
    }

    /// Falls back to the built-in agent, because the chosen one may have left the config file.
    pub async fn default_agent(self: &Arc<Self>) -> Result<String> {
        let runner = self.clone();
        let chosen: Option<String> =
            blocking(move || runner.engine.record.read(|tables| tables.setting(AGENT_SETTING))).await?;
        Ok(chosen.filter(|name| self.config.agents.get(name).is_ok()).unwrap_or(BUILT_IN_AGENT.into()))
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
