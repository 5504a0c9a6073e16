//! Clicking and typing, with the events that a person's mouse and keyboard cause.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::page::{Page, returned};
use crate::error::{Error, Result};

/// Each key's name and its legacy key code, which Chromium's own handling of keys goes by.
const KEYS: [(&str, u8); 14] = [
    ("Enter", 13),
    ("Tab", 9),
    ("Escape", 27),
    ("Space", 32),
    ("Backspace", 8),
    ("Delete", 46),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
];
const SHIFT: u8 = 8;
const MODIFIERS: [(&str, u8); 4] = [("Alt+", 1), ("Control+", 2), ("Meta+", 4), ("Shift+", SHIFT)];

impl Page {
    pub async fn click(&self, node: u64) -> Result<()> {
        let (x, y): (f64, f64) = self.on_node(node, include_str!("scripts/aim.js"), "").await?;
        for (kind, button) in [("mouseMoved", "none"), ("mousePressed", "left"), ("mouseReleased", "left")] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": 1 });
            self.session.call("Input.dispatchMouseEvent", event).await?;
        }
        Ok(())
    }

    /// Replaces what a field holds.
    pub async fn fill(&self, node: u64, text: &str) -> Result<()> {
        if self.on_node(node, include_str!("scripts/fill.js"), text).await? {
            self.session.call("Input.insertText", json!({ "text": text })).await?;
        }
        Ok(())
    }

    pub async fn press(&self, keys: &str) -> Result<()> {
        let mut event = key_event(keys).ok_or_else(|| {
            let names = KEYS.map(|(name, _)| name).join(", ");
            Error::unable(format!(
                "There is no key {keys:?}. Give one character or one of {names}, after any of Alt+, Control+, \
                 Meta+ and Shift+."
            ))
        })?;
        for kind in ["keyDown", "keyUp"] {
            event["type"] = kind.into();
            self.session.call("Input.dispatchKeyEvent", event.clone()).await?;
        }
        Ok(())
    }

    /// Calls a script that takes the node and `text`, and answers with `{Ok}` or `{Err}`.
    async fn on_node<T: DeserializeOwned>(&self, node: u64, script: &str, text: &str) -> Result<T> {
        let unable =
            |why: &str| Error::unable(format!("Ref {node} {why}. Read the page to see it as it is now."));
        let object = match self.session.call("DOM.resolveNode", json!({ "backendNodeId": node })).await {
            Err(Error::Refused(_)) => return Err(unable("is not on the page")),
            answer => answer?["object"]["objectId"].take(),
        };
        let call = json!({
            "functionDeclaration": script.trim_end().trim_end_matches(';'),
            "objectId": object,
            "arguments": [{ "objectId": object }, { "value": text }],
            "returnByValue": true,
        });
        let answer = self.session.call("Runtime.callFunctionOn", call).await?;
        returned::<Result<T, String>>(answer)?.map_err(|why| unable(&why))
    }
}

fn key_event(mut name: &str) -> Option<Value> {
    let mut modifiers = 0;
    while let Some((rest, bit)) = MODIFIERS.iter().find_map(|(it, bit)| Some((name.strip_prefix(it)?, bit))) {
        (name, modifiers) = (rest, modifiers | bit);
    }
    let named = KEYS.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    let (key, code, number, text) = match (named, name.to_ascii_uppercase().parse::<char>()) {
        (Some(("Space", number)), _) => (" ", "Space".into(), number, " "),
        (Some((key, number)), _) => (key, key.into(), number, if key == "Enter" { "\r" } else { "" }),
        (None, Ok(letter @ 'A'..='Z')) => (name, format!("Key{letter}"), letter as u8, name),
        (None, Ok(digit @ '0'..='9')) => (name, format!("Digit{digit}"), digit as u8, name),
        (None, Ok(_)) => (name, String::new(), 0, name),
        (None, Err(_)) => return None,
    };
    let text = if modifiers & !SHIFT == 0 { text } else { "" };
    Some(
        json!({ "key": key, "code": code, "windowsVirtualKeyCode": number, "text": text, "modifiers": modifiers }),
    )
}
