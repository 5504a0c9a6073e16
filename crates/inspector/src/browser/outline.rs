//! A page as text: its accessibility tree, without the nodes that say nothing.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Page;
use super::cdp::{list, string};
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
    /// One node a line. A ref is Chromium's own number for the node, and lasts as long as the node.
    pub async fn outline(&self) -> Result<String> {
        let tree = self.session.call("Accessibility.getFullAXTree", json!({})).await?;
        let nodes: HashMap<_, _> = list(&tree["nodes"]).map(|node| (string(&node["nodeId"]), node)).collect();
        let children = |node: &Value| -> Vec<&Value> {
            list(&node["childIds"]).filter_map(|id| nodes.get(id.as_str()?).copied()).collect()
        };
        let root = &tree["nodes"][0];
        let mut lines = vec![format!("{:?} at {}", string(&root["name"]["value"]), self.url())];
        // Each with its depth, and the line that it is under.
        let mut to_visit: Vec<_> = children(root).into_iter().rev().map(|node| (node, 0, 0)).collect();
        while let Some((node, mut depth, mut parent)) = to_visit.pop() {
            if let Some(line) = describe(node, if parent == 0 { "" } else { &lines[parent] }) {
                lines.push(format!("{}{line}", "  ".repeat(depth)));
                (depth, parent) = (depth + 1, lines.len() - 1);
            }
            if node["role"]["value"] != "StaticText" {
                to_visit.extend(children(node).into_iter().rev().map(|child| (child, depth, parent)));
            }
        }
        if lines.len() == 1 {
            lines.push("The page has no text and no controls.".into());
        }
        Ok(lines.join("\n"))
    }
}

fn describe(node: &Value, parent: &str) -> Option<String> {
    let (role, name) = (string(&node["role"]["value"]), clip(string(&node["name"]["value"]).trim(), 300));
    let property = |name: &str| {
        list(&node["properties"]).find(|property| property["name"] == name).map(|it| &it["value"]["value"])
    };
    let is_wrapper = name.is_empty() && property("focusable").is_none() && WRAPPERS.contains(&role.as_str());
    if node["ignored"] == true || is_wrapper || role == "ListMarker" || role == "LineBreak" {
        return None;
    }
    let reference = node["backendDOMNodeId"].as_u64().map_or_else(String::new, |id| format!(" [{id}]"));
    if role == "StaticText" {
        // A button's text is its name too.
        let is_said = parent.split('"').skip(1).step_by(2).any(|quoted| quoted.contains(&name));
        return (!name.is_empty() && !is_said).then(|| format!("{name:?}{reference}"));
    }
    let mut line = if name.is_empty() { role } else { format!("{role} {name:?}") };
    match &node["value"]["value"] {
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
