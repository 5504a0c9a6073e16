use std::collections::HashMap;

use serde_json::{Value, json};
use takeback_proto::{
    Sha,
    api::{App, DataStore, Diff, FileDiff, FileStatus, History, Moved, Version},
};

use crate::{
    args::{Compare, Log, MoveArgs, Revert},
    connection::Connection,
    failure::Outcome,
    names::Versions,
    output::{BOLD, CYAN, DIM, GREEN, Output, PLAIN, RED, ago, api_name, title},
};

pub async fn log(server: &Connection, out: &Output, log: Log) -> Outcome {
    let app = log.which.find(server).await?;
    let history: History = server.get(&format!("/apps/{}/history?limit={}", app.id, log.limit)).await?;
    if out.json(&history)? {
        return Ok(());
    }
    let positions: HashMap<_, _> = history.stack.iter().zip(0..).collect();
    let width = history.versions.last().map_or(0, |newest| newest.number.to_string().len());
    for version in history.versions.iter().rev() {
        let (style, mark, place) = match positions.get(&version.sha) {
            Some(&at) if at == history.active_index => (BOLD, '*', ""),
            Some(&at) if at < history.active_index => (PLAIN, ' ', ""),
            Some(_) => (DIM, ' ', "  (undone)"),
            None => (DIM, ' ', "  (put aside)"),
        };
        let Version { number, sha, .. } = version;
        let (when, kind, title) = (ago(version.created_at), api_name(version.kind), title(version));
        out.line(style, &format!("{mark} {number:width$}  {sha:.7}  {when:12}  {kind:9}  {title}{place}"))?;
    }
    if history.next.is_some() {
        out.note("There are older versions. --limit shows more.");
    }
    Ok(())
}

pub async fn undo(server: &Connection, out: &Output, step: MoveArgs) -> Outcome {
    send_move(server, out, &step.which.find(server).await?, "undo", json!({ "data": step.data })).await
}

pub async fn redo(server: &Connection, out: &Output, step: MoveArgs) -> Outcome {
    send_move(server, out, &step.which.find(server).await?, "redo", json!({ "data": step.data })).await
}

pub async fn revert(server: &Connection, out: &Output, Revert { step, version }: Revert) -> Outcome {
    let app = step.which.find(server).await?;
    let sha = Versions::of(&app, server).await?.find(&version)?.sha;
    send_move(server, out, &app, "revert", json!({ "sha": sha, "data": step.data })).await
}

async fn send_move(server: &Connection, out: &Output, app: &App, route: &str, body: Value) -> Outcome {
    out.busy("Moving");
    let moved: Moved = server.post(&format!("/apps/{}/{route}", app.id), body).await?;
    if out.json(&moved)? {
        return Ok(());
    }
    let head = version(server, app, moved.head).await?;
    out.line(PLAIN, &format!("Now at version {} ({:.7}): {}", head.number, head.sha, title(&head)))?;
    if let Some(saved) = moved.saved {
        let number = version(server, app, saved).await?.number;
        let back = format!("`takeback revert {} {number}` brings them back", app.id);
        out.line(PLAIN, &format!("Unsaved changes were put aside as version {number}. {back}."))?;
    }
    for data in &moved.data {
        let store = match data.store {
            DataStore::Env => "The .env files",
            DataStore::Database => "The database",
            DataStore::Files => "The files in /data",
            DataStore::Browser => "Browser storage",
        };
        let fate = match (data.merged, data.restored) {
            (true, _) => "merged",
            (false, true) => "restored",
            (false, false) => "kept",
        };
        out.line(PLAIN, &format!("{store}: {fate}. {}", data.reason))?;
        if let Some(warning) = &data.warning {
            out.line(BOLD, warning)?;
        }
    }
    for effect in &moved.effects {
        out.line(BOLD, &format!("{}.", effect.summary))?;
    }
    for file in &moved.left_out {
        out.line(PLAIN, &format!("In no version: {} ({}).", file.path, file.reason))?;
    }
    Ok(())
}

pub async fn version(server: &Connection, app: &App, sha: Sha) -> Outcome<Version> {
    server.get(&format!("/apps/{}/versions/{sha}", app.id)).await
}

pub async fn diff(server: &Connection, out: &Output, compare: Compare) -> Outcome {
    let app = compare.which.find(server).await?;
    let mut query = Vec::new();
    if !compare.versions.is_empty() {
        let versions = Versions::of(&app, server).await?;
        for (end, name) in ["to", "from"].into_iter().zip(compare.versions.iter().rev()) {
            query.push(format!("{end}={}", versions.find(name)?.sha));
        }
    }
    let diff: Diff = server.get(&format!("/apps/{}/diff?{}", app.id, query.join("&"))).await?;
    if out.json(&diff)? {
        return Ok(());
    }
    diff.files
        .iter()
        .try_for_each(|file| if compare.stat { print_stat(out, file) } else { print_patch(out, file) })
}

fn print_stat(out: &Output, file: &FileDiff) -> Outcome {
    let lines =
        if file.binary { "binary".into() } else { format!("+{} -{}", file.additions, file.deletions) };
    let from = file.old_path.as_ref().map(|old| format!("{old} → ")).unwrap_or_default();
    Ok(out.line(
        PLAIN,
        &format!("{:8}  {lines:11}  {from}{}", api_name(file.status), file.path).replace('\n', "␊"),
    )?)
}

fn print_patch(out: &Output, file: &FileDiff) -> Outcome {
    let side = |is_absent, prefix, path: &str| match is_absent {
        true => "/dev/null".into(),
        false => format!("{prefix}/{}", path.replace('\n', "␊")),
    };
    let old = side(file.status == FileStatus::Added, "a", file.old_path.as_ref().unwrap_or(&file.path));
    out.line(BOLD, &format!("--- {old}"))?;
    out.line(BOLD, &format!("+++ {}", side(file.status == FileStatus::Deleted, "b", &file.path)))?;
    if let (Some(old), Some(new)) = (&file.old_mode, &file.new_mode)
        && old != new
    {
        out.line(DIM, &format!("Its mode went from {old} to {new}."))?;
    }
    let Some(patch) = &file.patch else {
        return Ok(out.line(DIM, if file.binary { "It is not text." } else { "No lines can be shown." })?);
    };
    for line in patch.lines() {
        let style = match line.as_bytes().first() {
            Some(b'+') => GREEN,
            Some(b'-') => RED,
            Some(b'@') => CYAN,
            _ => PLAIN,
        };
        out.line(style, line)?;
    }
    Ok(())
}
