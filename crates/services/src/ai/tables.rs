//! The SQL for each app's limits on AI, and for what it has used today.

use easy_ext::ext;
use serde::{Deserialize, Serialize};
use takeback_app::SpendingRows;
use takeback_error::Result;
use takeback_proto::{AppId, api::Usage};
use takeback_record::{Columns, CopyFor, Migration, SchemaPart, TableSpec, Tables, Text, today};
use utoipa::ToSchema;

use super::error::AiError;

pub const AI_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[Migration { number: 9, sql: include_str!("9_ai.sql") }],
    tables: &[
        TableSpec::new("ai_limits", &[CopyFor::Fork, CopyFor::Backup]),
        TableSpec::new("ai_usage", &[]),
    ],
};

/// The budget is in tokens, since not every model has a known price.
#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AiLimits {
    /// For the preview and the published app together.
    day_tokens: u32,
    /// In a day, for each `user` that requests name.
    visitor_requests: u32,
}

const DEFAULT_LIMITS: AiLimits = AiLimits { day_tokens: 500_000, visitor_requests: 50 };

#[derive(Serialize, ToSchema)]
pub struct AiUsage {
    limits: AiLimits,
    requests_today: u64,
    tokens_today: u64,
}

/// Each `app` here is an original, and never a published copy.
#[ext(AiRows)]
pub impl Tables<'_> {
    fn ai_usage(self, app: &AppId) -> Result<AiUsage> {
        let limits = self.one("SELECT * FROM ai_limits WHERE app = ?", [Text(app)], |row| {
            Ok(AiLimits {
                day_tokens: row.get("day_tokens")?,
                visitor_requests: row.get("visitor_requests")?,
            })
        })?;
        let sql = "SELECT requests, tokens FROM ai_usage WHERE app = ? AND day = ?";
        let rows = self
            .all(sql, (Text(app), Text(today())), |row| Ok((row.count("requests")?, row.count("tokens")?)))?;
        Ok(AiUsage {
            limits: limits.unwrap_or(DEFAULT_LIMITS),
            requests_today: rows.iter().map(|row| row.0).sum(),
            tokens_today: rows.iter().map(|row| row.1).sum(),
        })
    }

    fn set_ai_limits(self, app: &AppId, limits: AiLimits) -> Result<()> {
        let values = (Text(app), limits.day_tokens, limits.visitor_requests);
        self.run(
            "INSERT INTO ai_limits VALUES (?1, ?2, ?3)
                 ON CONFLICT (app) DO UPDATE SET day_tokens = ?2, visitor_requests = ?3",
            values,
        )
    }

    /// Counts a request before it is made, so that many at once can't pass a visitor's limit.
    fn admit_ai_request(self, app: &AppId, visitor: &str) -> Result<()> {
        let (AiUsage { limits, tokens_today, .. }, day) = (self.ai_usage(app)?, Text(today()));
        if tokens_today >= limits.day_tokens.into() {
            return Err(AiError::AppBudget.into());
        }
        self.run("DELETE FROM ai_usage WHERE app = ? AND day != ?", (Text(app), &day))?;
        let sql = "INSERT INTO ai_usage VALUES (?, ?, ?, 1, 0)
                   ON CONFLICT (app, day, visitor) DO UPDATE SET requests = ai_usage.requests + 1 RETURNING requests";
        let requests = self.count(sql, (Text(app), &day, visitor))?;
        match visitor.is_empty() || requests <= limits.visitor_requests.into() {
            true => Ok(()),
            false => Err(AiError::VisitorLimit.into()),
        }
    }

    /// It counts in the maker's quota and the server's budget too.
    fn add_ai_spending(self, app: &AppId, visitor: &str, used: &Usage) -> Result<()> {
        let sql = "INSERT INTO ai_usage VALUES (?1, ?2, ?3, 0, ?4)
                   ON CONFLICT (app, day, visitor) DO UPDATE SET tokens = ai_usage.tokens + ?4";
        self.run(sql, (Text(app), Text(today()), visitor, used.tokens().cast_signed()))?;
        self.add_spending(app, today(), used)
    }
}
