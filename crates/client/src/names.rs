//! Apps and versions, as people name them.

use takeback_proto::{
    ErrorCode,
    api::{App, Apps, History, Version},
};

use crate::{
    args::WhichApp,
    connection::Connection,
    failure::{Failure, Outcome},
    output::title,
};

const SHORTEST_SHA: usize = 4;
const CHOICES_SHOWN: usize = 10;

impl WhichApp {
    pub async fn find(&self, server: &Connection) -> Outcome<App> {
        let Apps { apps } = server.get("/apps").await?;
        let apps: Vec<_> = apps.into_iter().map(|listed| listed.app).collect();
        let describe = |app: &App| format!("{}  {}", app.id, app.name);
        let Some(name) = &self.app else {
            let none = "There are no apps yet. Make one with `takeback new \"a habit tracker\"`.";
            return find_one(&apps, &[&|_| true], none, "Say which app, by its name or its id", describe);
        };
        let wanted = name.trim().to_lowercase();
        find_one(
            &apps,
            &[&|app| app.id.as_str() == wanted, &|app| app.name.to_lowercase() == wanted, &|app| {
                !wanted.is_empty() && app.id.as_str().starts_with(&wanted)
            }],
            &format!("No app is called “{name}”. `takeback ls` lists them."),
            &format!("“{name}” could mean several apps. Use an id"),
            describe,
        )
    }
}

/// All the versions of one app.
pub struct Versions(Vec<Version>);

impl Versions {
    pub async fn of(app: &App, server: &Connection) -> Outcome<Self> {
        let (mut versions, mut before) = (Vec::new(), String::new());
        loop {
            let page: History =
                server.get(&format!("/apps/{}/history?stack=false&limit=10000{before}", app.id)).await?;
            versions.extend(page.versions);
            match page.next {
                Some(next) => before = format!("&before={next}"),
                None => return Ok(Self(versions)),
            }
        }
    }

    pub fn find(&self, name: &str) -> Outcome<Version> {
        let wanted = name.trim().to_lowercase();
        // A sha may be all digits, and begin with zeros. A number is never written so.
        let digits = wanted.strip_prefix('v').unwrap_or(&wanted);
        let number = digits.parse::<usize>().ok().filter(|number| number.to_string() == digits);
        find_one(
            &self.0,
            &[
                &|version| Some(version.number) == number,
                &|version| version.name.as_ref().is_some_and(|name| name.to_lowercase() == wanted),
                &|version| {
                    wanted.len() >= SHORTEST_SHA && version.sha.to_hex().starts_with(wanted.as_bytes())
                },
            ],
            &format!("The app has no version “{name}”. `takeback log` lists them."),
            &format!("“{name}” could mean several versions. Use a number"),
            |version| format!("{}  {:.7}  {}", version.number, version.sha, title(version)),
        )
    }
}

/// Tries each rule in turn. The first one that matches anything must match exactly one item.
fn find_one<T: Clone>(
    all: &[T],
    rules: &[&dyn Fn(&T) -> bool],
    if_none: &str,
    if_several: &str,
    describe: impl Fn(&T) -> String,
) -> Outcome<T> {
    let mut fitting = rules.iter().map(|rule| all.iter().filter(|item| rule(item)).collect::<Vec<_>>());
    match &fitting.find(|found| !found.is_empty()).unwrap_or_default()[..] {
        [] => Err(Failure::new(ErrorCode::NotFound, if_none)),
        [one] => Ok((*one).clone()),
        several => {
            let mut choices: Vec<_> = several.iter().take(CHOICES_SHOWN).map(|item| describe(item)).collect();
            choices.extend((several.len() > CHOICES_SHOWN).then(|| "…".to_owned()));
            Err(Failure::new(ErrorCode::BadRequest, format!("{if_several}:\n  {}", choices.join("\n  "))))
        }
    }
}
