//! What the schedules service declares.

use async_trait::async_trait;
use futures::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::Deserialize;
use takeback_api::Routes;
use takeback_app::{AppHandle, Offer, Scaffold, Service, Stored, Variable};
use takeback_error::Result;
use takeback_proto::{
    AppId, TurnId,
    tools::{ToolCall, ToolSpec},
};
use takeback_record::{SchemaPart, Tables, now};
use takeback_sandbox::SourceTree;

use super::{
    routes::{GUARD_FILE, api_routes, listed},
    runner::{KEY, SERVICE, keep_time},
    tables::{SCHEDULES_SCHEMA, ScheduleRows},
    timetable,
    types::Schedule,
};
use crate::{
    server::scaffold::ACCESS_FILES,
    web::{Context, WebService, template_files},
};

const SCHEDULE_FILES: Scaffold = Scaffold {
    packages: &[],
    files: template_files!("schedules": "schedules.json", "server/services/schedules/routes.ts"),
};

pub struct SchedulesService;

/// The model reads these doc comments.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "tool", rename_all = "snake_case")]
enum Tool {
    /// Check schedules.json, and say when each schedule is next due.
    #[schemars(title = "Check the schedules", extend("readOnly" = true))]
    ListSchedules {},
}

#[async_trait]
impl Service for SchedulesService {
    fn offer(&self) -> Option<&'static Offer> {
        Some(&Offer {
            name: SERVICE,
            title: "Add schedules",
            description: "The published app does things at set times, such as sending reminders.",
            tool: "provision_schedules",
            tool_description: "Let the app do work at set times, such as reminders. A published app sleeps, so a timer in its server does not work.",
            needs: &["server"],
            files: &[ACCESS_FILES, SCHEDULE_FILES],
            sign: GUARD_FILE,
            recipe: include_str!("instructions.md"),
        })
    }

    fn schema(&self) -> SchemaPart {
        SCHEDULES_SCHEMA
    }

    fn environment(&self, stored: &Stored) -> Result<Vec<Variable>> {
        Ok(Vec::from_iter(self.is_set_up(stored)?.then(|| stored.key(KEY))))
    }

    fn end_interrupted_work(&self, tables: Tables, app: Option<&AppId>) -> Result<()> {
        tables.end_interrupted_runs(app)
    }

    fn check_release(&self, files: &SourceTree) -> Result<()> {
        schedules_in(files).map(drop)
    }

    fn went_live(&self, tables: Tables, copy: &AppId, files: &SourceTree) -> Result<()> {
        tables.replace_schedules(copy, &schedules_in(files)?, now())
    }

    fn tools(&self) -> Vec<ToolSpec> {
        ToolSpec::list::<Tool>()
    }

    async fn call_tool(&self, app: &AppHandle, _: TurnId, call: ToolCall) -> Result<String> {
        let Tool::ListSchedules {} = call.parse()?;
        Ok(serde_json::to_string(&listed(app).await?).expect("they are plain data"))
    }
}

impl WebService for SchedulesService {
    fn routes(&self) -> Routes<Context> {
        api_routes()
    }

    fn background_work(&self, context: Context) -> Option<BoxFuture<'static, ()>> {
        Some(keep_time(context).boxed())
    }
}

fn schedules_in(files: &SourceTree) -> Result<Vec<Schedule>> {
    match files.has(GUARD_FILE) {
        true => Ok(timetable::parse(&files.text(timetable::FILE).unwrap_or_default(), now())?),
        false => Ok(Vec::new()),
    }
}
