//! The tool that runs many steps in one call.

use std::collections::HashMap;

use rmcp::model::ContentBlock;
use takeback_proto::api::{Action, JourneyStep, SavedJourney, actions};

use super::{excerpt, new_in_console, text};
use crate::browser::{Page, Patience, People};
use crate::error::{Error, Result};
use crate::journeys::{files, play};

pub async fn run(
    page: &Page,
    people: &mut People,
    steps: &[JourneyStep],
    save_as: Option<&str>,
) -> Result<Vec<ContentBlock>> {
    let actions = actions(steps).map_err(Error::Unable)?;
    let expects = |step: &Action| matches!(step, Action::See(_) | Action::NotSee(_));
    if save_as.is_some()
        && !(matches!(actions[0], Action::Open(_) | Action::As(_)) && actions.iter().any(expects))
    {
        return Err(Error::unable(
            "A journey begins with `open` or `as`, and has a `see` that shows that it worked.",
        ));
    }
    let before = page.outline().await?;
    let failure = play(page, people, &actions, Patience::ALL).await?;
    let result = match (&failure, save_as) {
        (Some(failure), _) => failure.summary.clone(),
        (None, Some(name)) => {
            let file = files::save(name, steps)?;
            // The browser is that role by now, and signing up a second time would fail.
            if let Some(role) = SavedJourney::role_of_file(&file) {
                people.note_sign_in(role);
            }
            format!("All steps passed, and are saved as {file}.")
        }
        (None, None) => "All steps passed.".into(),
    };
    let now = page.outline().await?;
    let outline = changes(&before, &now).filter(|_| failure.is_none()).unwrap_or(now);
    let parts = [result].into_iter().chain(new_in_console(page).await).chain([excerpt(&outline, None)]);
    let answer = parts.collect::<Vec<_>>().join("\n");
    if failure.is_some() { Err(Error::Unable(answer)) } else { Ok(vec![text(&answer)]) }
}

/// The lines that went and came. `None` if the whole outline is no longer.
fn changes(before: &str, now: &str) -> Option<String> {
    let changed = [only_in(before, now, '-'), only_in(now, before, '+')].concat();
    match changed.len() {
        0 => Some("The page has not changed.".into()),
        size => (size < now.len()).then(|| format!("What changed on the page:\n{changed}")),
    }
}

/// Refs and the focus are no change: a reload gives every node a new ref.
fn only_in(one: &str, other: &str, sign: char) -> String {
    let gist = |line: &str| {
        line.rsplit_once(" [").map_or(line, |(gist, _)| gist).trim_end_matches(" focused").trim().to_owned()
    };
    let mut counts = HashMap::<_, i32>::new();
    other.lines().for_each(|line| *counts.entry(gist(line)).or_default() += 1);
    let mut is_extra =
        |line: &&str| *counts.entry(gist(line)).and_modify(|count| *count -= 1).or_insert(-1) < 0;
    one.lines().filter(&mut is_extra).map(|line| format!("{sign} {}\n", line.trim())).collect()
}
