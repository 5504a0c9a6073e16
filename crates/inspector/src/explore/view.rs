//! What the explorer's script in the page answers.

use serde::Deserialize;
use takeback_proto::inspect::Finding;

use crate::text::clip;

#[derive(Default, Deserialize)]
pub struct View {
    /// The path, with its query and fragment.
    pub address: String,
    /// The same for all pages of a kind, such as `/notes/:id`.
    pub page: String,
    pub controls: Vec<Control>,
    pub symptoms: Vec<Symptom>,
    pub parts: Vec<u32>,
    pub shape: u32,
}

#[derive(Clone, Deserialize)]
pub struct Control {
    pub key: String,
    pub name: String,
    pub kind: ControlKind,
    /// Where a link leads.
    pub page: Option<String>,
}

/// In the order in which they are tried. Those from `Delete` on may put others out of reach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlKind {
    Button,
    Field,
    Close,
    Link,
    Delete,
    SignIn,
    SignUp,
    SignOut,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reaction {
    pub symptoms: Vec<Symptom>,
    pub has_stored: bool,
    pub was_held: bool,
}

#[derive(Deserialize)]
pub struct Symptom {
    key: String,
    summary: String,
    detail: String,
    /// For what an audit finds: the elements at fault.
    pub element: Option<String>,
}

impl From<Symptom> for Finding {
    fn from(Symptom { key, summary, detail, .. }: Symptom) -> Self {
        Self {
            key: clip(&key, 400),
            summary: clip(&summary, 300),
            detail: clip(&detail, 1_200),
            ..Self::default()
        }
    }
}
