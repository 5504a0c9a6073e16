//! The results, as report.json for programs and report.md for people.

use std::{fs, io, path::Path, time::Duration};

use serde::Serialize;
use takeback_proto::{
    api::{Turn, TurnStatus, Usage},
    text::count,
};

use super::prompts::{Case, Prompt};
use crate::output::api_name;

#[derive(Default, Serialize)]
pub struct Report {
    /// From 0 to 1, over all test cases. One that passed partly counts half.
    pass_rate: Option<f64>,
    findings: usize,
    building: Usage,
    testing: Usage,
    build_seconds: u64,
    apps: Vec<AppResult>,
}

#[derive(Serialize)]
pub struct AppResult {
    id: String,
    instruction: String,
    status: TurnStatus,
    error: Option<String>,
    repairs: u32,
    /// What the checks still found after the repairs.
    findings: Vec<String>,
    building: Usage,
    pub testing: Usage,
    build_seconds: u64,
    pub picture: Option<String>,
    pub cases: Vec<CaseResult>,
}

#[derive(Serialize)]
pub struct CaseResult {
    #[serde(flatten)]
    pub case: Case,
    pub grade: Grade,
    pub said: String,
    pub picture: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Yes,
    Partly,
    No,
    /// The tester gave no result. It counts as a failure.
    Unknown,
}

impl Grade {
    pub fn in_answer(answer: &str) -> Self {
        let answer = answer.to_lowercase();
        let Some((_, result)) = answer.rsplit_once("result") else { return Self::Unknown };
        match result.split(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty()) {
            Some("yes") => Self::Yes,
            Some("partly" | "partial" | "partially") => Self::Partly,
            Some("no") => Self::No,
            _ => Self::Unknown,
        }
    }
}

impl AppResult {
    pub fn of(prompt: &Prompt, turn: &Turn, time: Duration) -> Self {
        let findings = turn.checks.iter().flat_map(|check| &check.findings);
        Self {
            id: prompt.id.clone(),
            instruction: prompt.instruction.clone(),
            status: turn.status,
            error: turn.error.as_ref().map(|error| error.message.clone()),
            repairs: turn.repairs,
            findings: findings.map(|finding| finding.summary.clone()).collect(),
            building: turn.usage,
            testing: Usage::default(),
            build_seconds: time.as_secs(),
            picture: None,
            cases: Vec::new(),
        }
    }

    fn score(&self) -> f64 {
        let graded = |grade| self.cases.iter().filter(|case| case.grade == grade).count() as f64;
        graded(Grade::Yes) + graded(Grade::Partly) / 2.0
    }

    pub fn summary(&self) -> String {
        let (status, findings) = (api_name(self.status), count(self.findings.len() as u64, "finding"));
        let (score, cases, used) = (self.score(), self.cases.len(), spent(self.building));
        format!(
            "{}: {status}, {score} of {cases} passed, {findings}, {used}, {} s",
            self.id, self.build_seconds
        )
    }

    fn markdown(&self) -> String {
        let picture =
            |file: &Option<String>| file.iter().map(|file| format!("![]({file})")).collect::<String>();
        let mut text = format!(
            "\n## {}\n\n> {}\n\n{}\n\n",
            plain(&self.summary()),
            plain(&self.instruction),
            picture(&self.picture)
        );
        text.extend(self.error.iter().chain(&self.findings).map(|line| format!("- {}\n", plain(line))));
        text += "\n| task | expected | result | the tester said | |\n|---|---|---|---|---|\n";
        for CaseResult { case, grade, said, picture: file } in &self.cases {
            let cells = [&case.task, &case.expected_result, &api_name(grade), said].map(|cell| plain(cell));
            text += &format!("| {} | {} |\n", cells.join(" | "), picture(file));
        }
        text
    }
}

impl Report {
    pub fn add(&mut self, app: AppResult) {
        self.findings += app.findings.len();
        self.building += app.building;
        self.testing += app.testing;
        self.build_seconds += app.build_seconds;
        self.apps.push(app);
        let cases: usize = self.apps.iter().map(|app| app.cases.len()).sum();
        self.pass_rate =
            (cases > 0).then(|| self.apps.iter().map(AppResult::score).sum::<f64>() / cases as f64);
    }

    pub fn summary(&self) -> String {
        let rate =
            self.pass_rate.map_or("No test cases".into(), |rate| format!("Pass rate {:.1}%", rate * 100.0));
        let (apps, findings) = (count(self.apps.len() as u64, "app"), count(self.findings as u64, "finding"));
        let (building, testing) = (spent(self.building), spent(self.testing));
        format!(
            "{rate} over {apps}, with {findings}. Building took {building} and {} s; testing {testing}.",
            self.build_seconds
        )
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join("report.json"), serde_json::to_vec_pretty(self)?)?;
        let apps: String = self.apps.iter().map(AppResult::markdown).collect();
        fs::write(folder.join("report.md"), format!("# Evaluation\n\n{}\n{apps}", plain(&self.summary())))
    }
}

fn spent(usage: Usage) -> String {
    let cost = usage.cost.map_or("cost unknown".into(), |cost| format!("${cost:.2}"));
    format!("{} ({cost})", count(usage.tokens(), "token"))
}

/// One line that Markdown shows as it is.
fn plain(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '#' | '&' | '$' | '~' => format!("\\{letter}"),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(escape).collect()
}
