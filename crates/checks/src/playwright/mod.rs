//! Head's journeys as Playwright tests, in a zip that is unpacked into a clone of the app.

use std::{
    io::{self, Cursor, Write},
    sync::Arc,
};

use serde_json::json;
use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::api::{Action, Control, SavedJourney, VISITOR, actions};
use takeback_sandbox::blocking;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{error::ChecksError, journeys::journeys_at};

pub async fn playwright_zip(app: &Arc<App>) -> Result<Vec<u8>> {
    let (app, head) = (app.clone(), app.record().position.head);
    let journeys = blocking(move || journeys_at(&app, head)).await?;
    if journeys.is_empty() {
        return Err(ChecksError::NoJourneys.into());
    }
    let files = [
        ("playwright.config.js", include_str!("playwright.config.js")),
        ("e2e/person.js", include_str!("person.js")),
        ("e2e/journeys.spec.js", &spec(&journeys)?),
    ];
    let write = || {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in files {
            zip.start_file(name, SimpleFileOptions::default())?;
            zip.write_all(text.as_bytes())?;
        }
        io::Result::Ok(zip.finish()?.into_inner())
    };
    write().map_err(Error::io("the zip"))
}

/// A journey that signs in becomes a function, since it may sign up, and so can't run twice on the same data.
fn spec(journeys: &[SavedJourney]) -> Result<String> {
    let (mut roles, mut tests, mut names) = (String::new(), String::new(), Vec::new());
    for SavedJourney { file, name, steps, problem } in journeys {
        let invalid = |problem| ChecksError::InvalidJourney { file: file.clone(), problem };
        let mut steps = problem.clone().map_or_else(|| actions(steps), Err).map_err(invalid)?;
        if !matches!(steps[0], Action::Open(_) | Action::As(_)) {
            steps.insert(0, Action::Open("/"));
        }
        let body = |indent: &str| {
            steps.iter().map(|&step| format!("{indent}await person.{};\n", call(step))).collect::<String>()
        };
        match SavedJourney::role_of_file(file) {
            Some(role) => {
                roles += &format!("  {}: async (person) => {{\n{}  }},\n", json!(role), body("    "))
            }
            None => {
                // Playwright refuses two tests of one name.
                let title = if names.contains(&name) { format!("{name} ({file})") } else { name.clone() };
                tests +=
                    &format!("\ntest({}, async ({{ person }}) => {{\n{}}});\n", json!(title), body("  "));
                names.push(name);
            }
        }
    }
    let roles = if roles.is_empty() { roles } else { format!("\nconst signIn = {{\n{roles}}};\n") };
    Ok(format!("import {{ test }} from \"./person.js\";\n{roles}{tests}"))
}

fn call(step: Action) -> String {
    let on = |method, Control { name, within }, value: Option<&str>| {
        let texts = [name].into_iter().chain(value).map(|text| json!(text).to_string());
        let arguments: Vec<_> =
            texts.chain(within.map(|text| format!("{{ beside: {} }}", json!(text)))).collect();
        format!("{method}({})", arguments.join(", "))
    };
    match step {
        Action::Open(path) => format!("open({})", json!(path)),
        Action::Press(control) => on("press", control, None),
        Action::Fill(control, text) => on("fill", control, Some(text)),
        Action::Choose(control, option) => on("choose", control, Some(option)),
        Action::Upload(control, file) => on("upload", control, Some(file)),
        Action::Key(key) => format!("key({})", json!(key)),
        Action::Reload => "reload()".into(),
        Action::See(text) => format!("see({})", json!(text)),
        Action::NotSee(text) => format!("notSee({})", json!(text)),
        Action::NoErrors => "meetNoErrors()".into(),
        Action::As(VISITOR) => format!("become({})", json!(VISITOR)),
        Action::As(role) => format!("become({role}, signIn[{role}])", role = json!(role)),
    }
}
