use std::{
    env,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
};

use serde_json::json;
use takeback_proto::api::{App, Apps};

use crate::{
    args::{Fork, NoArgs, Open},
    connection::Connection,
    failure::Outcome,
    names::Versions,
    output::{DIM, Output, PLAIN, ago, api_name},
};

pub async fn list(server: &Connection, out: &Output, _: NoArgs) -> Outcome {
    let list: Apps = server.get("/apps").await?;
    if out.json(&list)? {
        return Ok(());
    }
    if list.apps.is_empty() {
        out.note("There are no apps yet. Make one with `takeback new \"a habit tracker\"`.");
        return Ok(());
    }
    let row = |id: &str, state: &str, changed: &str, name: &str| {
        format!("{id:12}  {state:7}  {changed:12}  {name}")
    };
    out.line(DIM, &row("ID", "STATE", "CHANGED", "NAME"))?;
    for app in list.apps.iter().map(|listed| &listed.app) {
        let state = if app.running_turn.is_some() { "working".into() } else { api_name(app.state) };
        out.line(PLAIN, &row(app.id.as_str(), &state, &ago(app.updated_at), &app.name))?;
    }
    Ok(())
}

pub async fn fork(server: &Connection, out: &Output, fork: Fork) -> Outcome {
    let app = fork.which.find(server).await?;
    let sha = match &fork.version {
        Some(name) => Some(Versions::of(&app, server).await?.find(name)?.sha),
        None => None,
    };
    out.busy("Forking");
    let made: App =
        server.post(&format!("/apps/{}/fork", app.id), json!({ "sha": sha, "name": fork.name })).await?;
    out.json(&made)?;
    print_created(server, out, &made)
}

pub fn print_created(server: &Connection, out: &Output, app: &App) -> Outcome {
    Ok(out.line(PLAIN, &format!("Made “{}” ({}): {}", app.name, app.id, server.page(app)))?)
}

pub async fn open(server: &Connection, out: &Output, open: Open) -> Outcome {
    let app = open.which.find(server).await?;
    let url = match open {
        Open { preview: true, .. } => app.preview_url,
        Open { sign_in: true, .. } => server.sign_in_link(&app).into(),
        _ => server.page(&app).into(),
    };
    out.line(PLAIN, &url)?;
    // Other users can read a browser's command line, so the token never goes there.
    if out.json(&json!({ "url": url }))? || open.sign_in {
        return Ok(());
    }
    if !launch_browser(&url) {
        out.note("No browser could be started. Open that link, or set BROWSER.");
    }
    Ok(())
}

fn launch_browser(url: &str) -> bool {
    let chosen = env::var("BROWSER").ok().filter(|browser| !browser.is_empty());
    let mut browser = Command::new(chosen.as_deref().unwrap_or("xdg-open"));
    browser.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    (url.starts_with("http://") || url.starts_with("https://")) && browser.spawn().is_ok()
}
