//! A page as text: its accessibility tree, without the nodes that carry no information.

use std::collections::HashMap;

use serde_json::Value;

use super::Page;
use super::cdp::commands::GetAccessibilityTree;
use super::cdp::types::AxNode;
use crate::error::Result;
use crate::text::clip;

/// Roles that only wrap or decorate. Their children take their place.
const WRAPPERS: [&str; 12] = [
    "generic",
    "none",
    "paragraph",
    "LabelText",
    "LineBreak",
    "ListMarker",
    "MenuListPopup",
    "strong",
    "emphasis",
    "image",
    "group",
    "sectionheader",
];
const STATES: [&str; 7] = ["checked", "pressed", "expanded", "selected", "disabled", "invalid", "focused"];

impl Page {
    /// The page's outline, one node per line. The number in brackets is Chromium's id for the DOM node, which
    /// stays valid as long as the node exists.
    pub async fn outline(&self) -> Result<String> {
        let tree = self.session.call(GetAccessibilityTree {}).await?;
        let nodes: HashMap<_, _> = tree.nodes.iter().map(|node| (node.node_id.as_str(), node)).collect();
        let children = |node: &AxNode| -> Vec<&AxNode> {
            node.child_ids.iter().filter_map(|id| nodes.get(id.as_str()).copied()).collect()
        };
        let empty = AxNode::default();
        let root = tree.nodes.first().unwrap_or(&empty);
        let mut lines = vec![format!("{:?} at {}", root.name.text(), self.url())];
        // Each node to visit, with its depth and the index of its parent's line.
        let mut to_visit: Vec<_> = children(root).into_iter().rev().map(|node| (node, 0, 0)).collect();
        while let Some((node, mut depth, mut parent)) = to_visit.pop() {
            if let Some(line) = describe(node, if parent == 0 { "" } else { &lines[parent] }) {
                lines.push(format!("{}{line}", "  ".repeat(depth)));
                (depth, parent) = (depth + 1, lines.len() - 1);
            }
            if node.role.text() != "StaticText" {
                to_visit.extend(children(node).into_iter().rev().map(|child| (child, depth, parent)));
            }
        }
        if lines.len() == 1 {
            lines.push("The page has no text and no controls.".into());
        }
        Ok(lines.join("\n"))
    }
}

fn describe(node: &AxNode, parent: &str) -> Option<String> {
    let (role, name) = (node.role.text(), clip(node.name.text().trim(), 300));
    let property = |name: &str| node.properties.iter().find(|it| it.name == name).map(|it| &it.value.value);
    let is_wrapper = name.is_empty() && property("focusable").is_none() && WRAPPERS.contains(&role);
    if node.ignored || is_wrapper || role == "ListMarker" || role == "LineBreak" {
        return None;
    }
    let reference = node.dom_node_id.map_or_else(String::new, |id| format!(" [{id}]"));
    if role == "StaticText" {
        // A button's text is also its name, and should not appear twice.
        let repeats_parent = parent.split('"').skip(1).step_by(2).any(|quoted| quoted.contains(&name));
        return (!name.is_empty() && !repeats_parent).then(|| format!("{name:?}{reference}"));
    }
    let mut line = if name.is_empty() { role.to_owned() } else { format!("{role} {name:?}") };
    match &node.value.value {
        Value::Null => {}
        Value::String(text) => line += &format!(" = {:?}", clip(text, 300)),
        number => line += &format!(" = {number}"),
    }
    for state in
        STATES.into_iter().filter(|state| property(state).is_some_and(|it| it == true || it == "true"))
    {
        line += &format!(" {state}");
    }
    Some(line + &reference)
}
