//! Finding a control by its accessible name, as a person who reads the page would.

use std::collections::HashMap;
use std::iter::successors;

use serde_json::json;
use takeback_proto::api::Control;

use super::Page;
use super::cdp::commands::GetAccessibilityTree;
use super::cdp::types::AxNode;
use crate::error::Result;

/// Chromium's roles for each use of a control.
#[derive(Clone, Copy)]
pub struct Roles(&'static [&'static str]);

impl Roles {
    pub const PRESSED: Self = Self(&[
        "button",
        "link",
        "checkbox",
        "radio",
        "switch",
        "tab",
        "menuitem",
        "menuitemcheckbox",
        "menuitemradio",
        "option",
        "treeitem",
        "combobox",
        "DisclosureTriangle",
        "DisclosureTriangleGrouped",
        TEXT,
    ]);
    pub const FILLED: Self = Self(&[
        "textbox",
        "searchbox",
        "spinbutton",
        "combobox",
        "slider",
        "Date",
        "DateTime",
        "InputTime",
        "ColorWell",
    ]);
    pub const LISTS: Self = Self(&["combobox", "listbox", "button"]);
    pub const OPTIONS: Self = Self(&["option", "menuitem", "menuitemradio"]);
}

/// Plain text can be pressed too, since an app may listen for clicks anywhere.
const TEXT: &str = "StaticText";

/// How well a name fits, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    OtherCase,
    /// "Book" fits "Book now", but not "Bookings".
    SomeWords,
    OnlyText,
}

pub struct Found {
    pub node: u64,
    /// It is a `<select>`, whose options can't be clicked.
    pub is_select: bool,
}

impl Page {
    /// The first of the controls that fit best.
    pub async fn find(&self, roles: Roles, control: Control<'_>) -> Result<Option<Found>> {
        let nodes = self.session.call(GetAccessibilityTree {}).await?.nodes;
        let by_id: HashMap<_, _> = nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
        let (mut in_order, mut parents, mut to_visit) =
            (Vec::new(), HashMap::new(), Vec::from_iter(nodes.first()));
        while let Some(node) = to_visit.pop() {
            in_order.push(node);
            for child in node.child_ids.iter().rev().filter_map(|id| by_id.get(id.as_str())) {
                parents.insert(child.node_id.as_str(), node);
                to_visit.push(child);
            }
        }
        in_order.retain(|node| !node.ignored);
        let mut candidates: Vec<_> = (in_order.iter().filter(|node| roles.0.contains(&node.role.text())))
            .filter_map(|&node| Some((fit(node, control.name)?, node)))
            .collect();
        candidates.sort_by_key(|&(fit, _)| fit);

        let ancestry =
            |node| successors(Some(node), |node: &&AxNode| parents.get(node.node_id.as_str()).copied());
        // How far up from `text` the first thing is that holds `node` too.
        let distance = |text, node| {
            ancestry(text).position(|outer| ancestry(node).any(|it| it.node_id == outer.node_id))
        };
        let best = match control.within {
            None => candidates.first(),
            Some(within) => {
                let texts = in_order.iter().filter(|node| node.role.text() == TEXT);
                let mut texts: Vec<_> =
                    texts.filter(|node| squeeze(node.name.text()).contains(&squeeze(within))).collect();
                if texts.iter().any(|node| fit(node, within).is_some()) {
                    texts.retain(|node| fit(node, within).is_some());
                }
                let nearness = |node| texts.iter().filter_map(|&&text| distance(text, node)).min();
                let near =
                    candidates.iter().filter_map(|it| Some(((it.0 == Fit::OnlyText, nearness(it.1)?), it)));
                near.min_by_key(|&(nearness, _)| nearness).map(|(_, candidate)| candidate)
            }
        };
        Ok(best.and_then(|(_, node)| {
            let mut children = node.child_ids.iter().filter_map(|id| by_id.get(id.as_str()));
            Some(Found {
                node: node.dom_node_id?,
                is_select: children.any(|it| it.role.text() == "MenuListPopup"),
            })
        }))
    }

    pub async fn shows_text(&self, text: &str) -> Result<bool> {
        let script = include_str!("scripts/shows_text.js").trim_end().trim_end_matches(';');
        self.evaluate(&format!("({script})({})", json!(text))).await
    }
}

fn fit(node: &AxNode, wanted: &str) -> Option<Fit> {
    let (name, wanted) = (squeeze(node.name.text()), squeeze(wanted));
    let (lower_name, lower_wanted) = (name.to_lowercase(), wanted.to_lowercase());
    let is_whole_words = |(at, found): (usize, &str)| {
        !lower_name[..at].ends_with(char::is_alphanumeric)
            && !lower_name[at + found.len()..].starts_with(char::is_alphanumeric)
    };
    match node.role.text() {
        TEXT => (lower_name == lower_wanted).then_some(Fit::OnlyText),
        _ if name == wanted => Some(Fit::Exact),
        _ if lower_name == lower_wanted => Some(Fit::OtherCase),
        _ => lower_name.match_indices(&lower_wanted).any(is_whole_words).then_some(Fit::SomeWords),
    }
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
