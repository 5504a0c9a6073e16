use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Model requests, tokens and cost, as the gateway counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub requests: u64,
    /// All input tokens, including cached ones.
    pub input_tokens: u64,
    /// The part of `input_tokens` that came from the cache.
    pub cached_tokens: u64,
    /// All output tokens, including reasoning.
    pub output_tokens: u64,
    /// In US dollars, for the requests whose price is known. Null if there are none.
    pub cost: Option<f64>,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.requests += more.requests;
        self.input_tokens += more.input_tokens;
        self.cached_tokens += more.cached_tokens;
        self.output_tokens += more.output_tokens;
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|sum, more| sum + more);
    }
}

/// The owner's limits on model use. Null means no limit. Costs are in US dollars, and days are UTC days.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Budget {
    /// Model requests in one turn.
    pub turn_steps: Option<u64>,
    pub turn_cost: Option<f64>,
    pub turn_tokens: Option<u64>,
    pub day_cost: Option<f64>,
    pub day_tokens: Option<u64>,
}

impl Budget {
    /// The budget until the owner sets another.
    pub const USUAL: Self = Self {
        turn_steps: Some(200),
        turn_cost: Some(10.0),
        turn_tokens: None,
        day_cost: None,
        day_tokens: None,
    };
}

/// Names a field of a `Budget`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BudgetLimit {
    TurnSteps,
    TurnCost,
    TurnTokens,
    DayCost,
    DayTokens,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Spending {
    /// Today's usage by the caller's apps, including deleted ones. The owner gets everybody's.
    pub today: Usage,
    pub budget: Budget,
    /// The limits that a flag, a variable or the config file sets. `PUT /budget` does not change them.
    pub fixed: Vec<BudgetLimit>,
}
