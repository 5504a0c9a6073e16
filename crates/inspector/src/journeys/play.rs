//! Carrying out steps on a page.

use std::path::Path;

use takeback_proto::api::{Action, Control, SavedJourney, StepFailure, VISITOR, actions};
use takeback_proto::guest::layout::APP;

use super::files;
use crate::browser::{Entry, Found, Identity, Page, Patience, People, Roles, app_url};
use crate::error::{Error, Result};
use crate::text::{clip, first_line};

/// Stops at the first step that fails. `patience` is how long a control that is not there yet is waited for. An error
/// says nothing about the app, as when the browser has closed.
pub async fn play(
    page: &Page,
    people: &mut People,
    steps: &[Action<'_>],
    patience: Patience,
) -> Result<Option<StepFailure>> {
    for (number, &step) in (1..).zip(steps) {
        let done = async {
            if !page.url().starts_with("http") && !matches!(step, Action::Open(_) | Action::As(_)) {
                act(page, Action::Open("/"), None, patience).await?;
            }
            match step {
                Action::As(role) => change_role(page, people, role).await,
                step => act(page, step, steps.get(number), patience).await,
            }
        };
        match done.await {
            Ok(()) => {}
            Err(why @ (Error::Unable(_) | Error::Hung | Error::Crashed)) => {
                let summary = clip(&format!("Step {number}, {}: {why}", clip(&step.to_string(), 120)), 280);
                return Ok(Some(StepFailure { step: number, summary, detail: String::new() }));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

async fn act(page: &Page, step: Action<'_>, next: Option<&Action<'_>>, patience: Patience) -> Result<()> {
    let press = |roles, control| with_control(page, roles, control, patience, |found| page.click(found.node));
    match step {
        Action::Open(path) => page.open(&format!("{}{}", app_url(), &path[1..])).await?,
        Action::Reload => page.open(&page.url()).await?,
        Action::Press(control) => press(Roles::PRESSED, control).await?,
        Action::Fill(control, text) => {
            with_control(page, Roles::FILLED, control, patience, |found| page.fill(found.node, text)).await?;
            if matches!(next, Some(Action::Fill(..))) {
                return Ok(());
            }
        }
        Action::Choose(list, option) => {
            let open = |Found { node, is_select }| async move {
                if is_select { page.fill(node, option).await } else { page.click(node).await }
                    .map(|()| is_select)
            };
            if !with_control(page, Roles::LISTS, list, patience, open).await? {
                page.until_quiet(Patience::REACTION).await?;
                press(Roles::OPTIONS, Control { name: option, within: None }).await?;
            }
        }
        Action::Upload(control, file) => {
            let path = Path::new(APP).join(file);
            if !path.is_file() {
                return Err(Error::unable("The app has no such file."));
            }
            page.upload(&path, press(Roles::PRESSED, control)).await?
        }
        Action::Key(key) => page.press(key).await?,
        Action::See(text) => return expect_text(page, text, true).await,
        Action::NotSee(text) => return expect_text(page, text, false).await,
        Action::NoErrors => return expect_no_errors(page).await,
        Action::As(_) => return Err(Error::unable("A journey that signs in can't change its role.")),
    }
    page.until_quiet(Patience::REACTION).await
}

/// Tries until the control is there and can be used.
async fn with_control<T, F: Future<Output = Result<T>>>(
    page: &Page,
    roles: Roles,
    control: Control<'_>,
    patience: Patience,
    work: impl Fn(Found) -> F,
) -> Result<T> {
    eventually(page, patience, || async {
        match page.find(roles, control).await? {
            Some(found) => work(found).await,
            None => Err(Error::unable(format!("The page has no {control}."))),
        }
    })
    .await
}

async fn expect_text(page: &Page, text: &str, is_wanted: bool) -> Result<()> {
    let why = if is_wanted { "The page does not show that." } else { "The page shows that." };
    eventually(page, Patience::ALL, || async {
        (page.shows_text(text).await? == is_wanted).then_some(()).ok_or(Error::unable(why))
    })
    .await
}

async fn expect_no_errors(page: &Page) -> Result<()> {
    let is_fault = |entry: &&Entry| entry.is_crash() || entry.is_of_route();
    let mut waiting = page.waiting(Patience::ALL);
    loop {
        if let Some(entry) = page.log().entries.iter().find(is_fault) {
            return Err(Error::unable(first_line(&entry.text).replace(&app_url(), "/")));
        }
        if !waiting.may_change().await? {
            return Ok(());
        }
    }
}

/// Gives up once the page has nothing more to come, so that a failure rarely waits for long.
async fn eventually<T, F: Future<Output = Result<T>>>(
    page: &Page,
    patience: Patience,
    attempt: impl Fn() -> F,
) -> Result<T> {
    let mut waiting = page.waiting(patience);
    loop {
        let why = match attempt().await {
            Err(Error::Element { why, .. }) => format!("It {why}."),
            Err(error @ (Error::Unable(_) | Error::Refused(_))) => error.to_string(),
            outcome => return outcome,
        };
        if !waiting.may_change().await? {
            return Err(Error::Unable(why));
        }
    }
}

/// A role signs in only the first time, since its journey may well sign up.
async fn change_role(page: &Page, people: &mut People, role: &str) -> Result<()> {
    let mut known = None;
    if !people.is_untouched(page) {
        let leaving = people.current.take().unwrap_or_else(|| VISITOR.into());
        people.others.insert(leaving, page.identity().await?);
        known = people.others.remove(role);
        page.set_identity(known.as_ref().unwrap_or(&Identity::nobody())).await?;
    }
    let open_home = || act(page, Action::Open("/"), None, Patience::ALL);
    if known.is_some() || role == VISITOR {
        // The page's first request brings the copy of the data up to date.
        open_home().await?;
        if !people.has_lost_sign_in(role) {
            people.current = Some(role.into());
            return Ok(());
        }
        page.set_identity(&Identity::nobody()).await?;
    }
    sign_in(page, role).await?;
    people.note_sign_in(role);
    open_home().await
}

async fn sign_in(page: &Page, role: &str) -> Result<()> {
    let file = SavedJourney::file_of_role(role);
    let failure = |why: String| Error::unable(format!("{file} does not sign in. {why}"));
    let SavedJourney { steps, problem, .. } =
        files::read(file.clone()).map_err(|_| failure("The app has no such file.".into()))?;
    let mut steps = problem.map_or_else(|| actions(&steps), Err).map_err(failure)?;
    if matches!(steps[0], Action::As(VISITOR)) {
        steps.remove(0);
    }
    let opening = (!matches!(steps.first(), Some(Action::Open(_)))).then_some(Action::Open("/"));
    let steps: Vec<_> = opening.into_iter().chain(steps).collect();
    for (next, &step) in (1..).zip(&steps) {
        act(page, step, steps.get(next), Patience::ALL).await.map_err(|error| match error {
            Error::Unable(why) if matches!(step, Action::NoErrors) => failure(why),
            Error::Unable(why) => failure(format!("It can't {step}. {why}")),
            error => error,
        })?;
    }
    Ok(())
}
