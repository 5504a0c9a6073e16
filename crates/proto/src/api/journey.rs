//! Journeys, and finding the version that broke one.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Sha,
    limits::{MAX_JOURNEY_BYTES, MAX_JOURNEY_STEPS},
    text::shorten,
};

/// The folder of an app that holds its journeys, one in each `.json` file.
pub const JOURNEYS_FOLDER: &str = "journeys";
/// The role that is not signed in. Every journey begins in it.
pub const VISITOR: &str = "visitor";

/// The content of a journey's file.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Journey {
    #[serde(default)]
    pub name: String,
    pub steps: Vec<JourneyStep>,
}

/// One action or one expectation. Controls and fields go by their accessible names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JourneyStep {
    /// A path to load, such as /classes
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open: Option<String>,
    /// A button, link, checkbox or tab
    #[serde(skip_serializing_if = "Option::is_none")]
    pub press: Option<String>,
    /// A field. `with` is its text
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill: Option<String>,
    /// A list. `with` is the option
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choose: Option<String>,
    /// A control that asks for a file. `with` is the file's path in the app
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub with: Option<String>,
    /// Text in the same row or card, where several controls have one name
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// A key, such as Enter
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reload: Option<bool>,
    /// Text that must show
    #[serde(skip_serializing_if = "Option::is_none")]
    pub see: Option<String>,
    /// Text that must not show
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_see: Option<String>,
    /// Nothing has thrown or answered 5xx since the page loaded
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_errors: Option<bool>,
    /// Go on as `visitor`, or as the ROLE that journeys/as-ROLE.json signs in
    #[serde(rename = "as", skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
}

/// What a step means.
#[derive(Clone, Copy, Debug)]
pub enum Action<'s> {
    Open(&'s str),
    Press(Control<'s>),
    Fill(Control<'s>, &'s str),
    Choose(Control<'s>, &'s str),
    Upload(Control<'s>, &'s str),
    Key(&'s str),
    Reload,
    See(&'s str),
    NotSee(&'s str),
    NoErrors,
    As(&'s str),
}

#[derive(Clone, Copy, Debug)]
pub struct Control<'s> {
    pub name: &'s str,
    pub within: Option<&'s str>,
}

impl JourneyStep {
    pub fn open(path: &str) -> Self {
        Self { open: Some(path.into()), ..Self::default() }
    }

    pub fn in_role(role: &str) -> Self {
        Self { role: Some(role.into()), ..Self::default() }
    }

    /// The error ends a sentence that begins with the step's number.
    fn action(&self) -> Result<Action<'_>, &'static str> {
        let with = self.with.as_deref().ok_or("needs `with`");
        let control = |name| Control { name, within: self.within.as_deref() };
        let texts =
            [&self.press, &self.fill, &self.choose, &self.upload, &self.within, &self.see, &self.not_see];
        if texts.into_iter().flatten().any(|text| text.trim().is_empty()) {
            return Err("has a blank name or text");
        }
        let is_path = |path: &str| path.starts_with('/') && !path[1..].starts_with(['/', '\\']);
        let actions = [
            self.open.as_deref().map(|path| {
                is_path(path).then_some(Action::Open(path)).ok_or("must open a path, such as /about")
            }),
            self.press.as_deref().map(|name| Ok(Action::Press(control(name)))),
            self.fill.as_deref().map(|name| with.map(|text| Action::Fill(control(name), text))),
            self.choose.as_deref().map(|name| with.map(|option| Action::Choose(control(name), option))),
            self.upload.as_deref().map(|name| with.map(|file| Action::Upload(control(name), file))),
            self.key.as_deref().map(|key| Ok(Action::Key(key))),
            (self.reload == Some(true)).then_some(Ok(Action::Reload)),
            self.see.as_deref().map(|text| Ok(Action::See(text))),
            self.not_see.as_deref().map(|text| Ok(Action::NotSee(text))),
            (self.no_errors == Some(true)).then_some(Ok(Action::NoErrors)),
            self.role.as_deref().map(|role| Ok(Action::As(role))),
        ];
        let mut actions = actions.into_iter().flatten();
        match (actions.next(), actions.next()) {
            (Some(only), None) => only,
            (None, _) => Err("does nothing"),
            _ => Err("does several things. Give each a step of its own"),
        }
    }
}

/// The error is a sentence that names the step at fault.
pub fn actions(steps: &[JourneyStep]) -> Result<Vec<Action<'_>>, String> {
    if !(1..=MAX_JOURNEY_STEPS).contains(&steps.len()) {
        return Err(format!("A journey needs from 1 to {MAX_JOURNEY_STEPS} steps."));
    }
    (1..)
        .zip(steps)
        .map(|(number, step)| step.action().map_err(|why| format!("Step {number} {why}.")))
        .collect()
}

impl fmt::Display for Action<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open(path) => write!(f, "open {path}"),
            Self::Press(control) => write!(f, "press {control}"),
            Self::Fill(control, text) => write!(f, "fill {control} with “{text}”"),
            Self::Choose(control, option) => write!(f, "choose “{option}” from {control}"),
            Self::Upload(control, file) => write!(f, "upload {file} to {control}"),
            Self::Key(key) => write!(f, "press the {key} key"),
            Self::Reload => write!(f, "reload the page"),
            Self::See(text) => write!(f, "see “{text}”"),
            Self::NotSee(text) => write!(f, "do not see “{text}”"),
            Self::NoErrors => write!(f, "meet no error"),
            Self::As(role) => write!(f, "go on as {role}"),
        }
    }
}

impl fmt::Display for Control<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "“{}”", self.name)?;
        self.within.map_or(Ok(()), |text| write!(f, " beside “{text}”"))
    }
}

/// A journey's file, as it was read.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SavedJourney {
    /// Such as `journeys/book.json`.
    pub file: String,
    pub name: String,
    pub steps: Vec<JourneyStep>,
    /// Why the file is no journey. It then has no steps.
    pub problem: Option<String>,
}

impl SavedJourney {
    /// Whether a journey would be at this path of an app.
    pub fn is_at(file: &str) -> bool {
        file.split_once('/').is_some_and(|(folder, name)| {
            folder == JOURNEYS_FOLDER
                && name.ends_with(".json")
                && !name.contains('/')
                && !name.starts_with('.')
        })
    }

    /// The file for a journey that is called `book`, `book.json` or `journeys/book.json`.
    pub fn file_for(name: &str) -> String {
        let name = name.strip_prefix(JOURNEYS_FOLDER).and_then(|name| name.strip_prefix('/')).unwrap_or(name);
        format!("{JOURNEYS_FOLDER}/{}.json", name.strip_suffix(".json").unwrap_or(name))
    }

    /// The file of the journey that signs in as `role`.
    pub fn file_of_role(role: &str) -> String {
        Self::file_for(&format!("as-{role}"))
    }

    /// The role that this journey signs in as, if it is such a journey.
    pub fn role(&self) -> Option<&str> {
        Self::role_of_file(&self.file).filter(|_| self.problem.is_none())
    }

    pub fn role_of_file(file: &str) -> Option<&str> {
        let role = file.strip_prefix(JOURNEYS_FOLDER)?.strip_prefix("/as-")?.strip_suffix(".json")?;
        (role != VISITOR).then_some(role)
    }

    /// `content` may be cut one byte past the limit.
    pub fn parse(file: String, content: &[u8]) -> Self {
        let parsed = match content.len() {
            ..=MAX_JOURNEY_BYTES => {
                serde_json::from_slice(content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content))
                    .map_err(|error| format!("It is not a journey's JSON: {error}."))
            }
            _ => Err(format!("It has more than {} KiB.", MAX_JOURNEY_BYTES >> 10)),
        };
        let parsed = parsed.and_then(|journey: Journey| actions(&journey.steps).map(drop).map(|()| journey));
        let (problem, Journey { name, steps }) = (parsed.clone().err(), parsed.unwrap_or_default());
        let name = shorten(if name.trim().is_empty() { &file } else { name.trim() }, 100);
        Self { file, name, steps, problem }
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Journeys {
    pub journeys: Vec<ListedJourney>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ListedJourney {
    #[serde(flatten)]
    pub journey: SavedJourney,
    /// How it went in the latest versions on the way to head, oldest first. A version that did not replay it has no mark.
    pub marks: Vec<JourneyMark>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct JourneyMark {
    pub sha: Sha,
    pub passed: bool,
}

/// Give either `steps` or `journey`.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewBisect {
    pub steps: Option<Vec<JourneyStep>>,
    /// The file name of one of head's journeys.
    pub journey: Option<String>,
    /// With `steps`: the `symptom` of a finding's evidence. A version fails if the steps bring that about.
    pub symptom: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Bisect {
    pub status: BisectStatus,
    /// The version, on the way to head, at which the steps stopped passing. Null if they pass at head or never did.
    pub broken_by: Option<Sha>,
    /// What came of it, for the maker. Empty while it runs.
    pub message: String,
    /// In the order in which they were made. The first is of head.
    pub runs: Vec<BisectRun>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum BisectStatus {
    Running,
    Done,
    /// It was cancelled, or the steps could not be tried.
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BisectRun {
    pub sha: Sha,
    /// Null if the steps passed.
    pub failure: Option<StepFailure>,
    /// The page at the end, as a WebP in base64. Only `broken_by` and its parent keep theirs.
    pub picture: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct StepFailure {
    /// Counted from 1. It is 0 if the app did not start.
    pub step: usize,
    /// The step and what went wrong, for the maker.
    pub summary: String,
    /// The page's errors and outline, and the end of the server's log, for the agent.
    pub detail: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gives_its_steps_or_says_what_is_wrong() {
        let parse = |text: &str| SavedJourney::parse("journeys/a.json".into(), text.as_bytes());
        let saved =
            parse("\u{feff}{\r\n\"steps\": [{\"fill\": \"Name\", \"with\": \"\", \"in\": \"Ada\"}]}\r\n");
        assert_eq!(saved.name, "journeys/a.json");
        assert_eq!(actions(&saved.steps).unwrap()[0].to_string(), "fill “Name” beside “Ada” with “”");
        for (steps, why) in [
            ("", "from 1 to 100 steps"),
            (r#"{"click": "Book"}"#, "unknown field `click`"),
            (r#"{"see": "a"}, {"fill": "Name"}"#, "Step 2 needs `with`"),
            (r#"{"press": "Book", "see": "Booked"}"#, "several things"),
            (r#"{"reload": false}"#, "does nothing"),
            (r#"{"see": " "}"#, "blank"),
            (r#"{"open": "//example.com"}"#, "must open a path"),
            (&format!(r#"{{"see": "{}"}}"#, "a".repeat(MAX_JOURNEY_BYTES)), "more than 64 KiB"),
        ] {
            let problem = parse(&format!(r#"{{"name": "A", "steps": [{steps}]}}"#)).problem.unwrap();
            assert!(problem.contains(why), "{problem}");
        }
    }
}
