//! Clicking and typing, with the events that a person's mouse and keyboard cause.

use std::path::Path;

use serde::de::DeserializeOwned;

use super::cdp::commands::{
    CallArgument, CallFunctionOn, DispatchKeyEvent, DispatchMouseEvent, InsertText, KeyEventType,
    MouseButton, MouseEventType, ResolveNode, SetFileInputFiles,
};
use super::page::{Page, returned};
use super::quiet::Patience;
use crate::error::{Error, Result};

/// Each key's name and its legacy key code, which Chromium's built-in key handling needs.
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
        let (x, y): (f64, f64) = self.on_node(node, include_str!("scripts/click_point.js"), "").await?;
        for (r#type, button) in [
            (MouseEventType::Moved, MouseButton::None),
            (MouseEventType::Pressed, MouseButton::Left),
            (MouseEventType::Released, MouseButton::Left),
        ] {
            self.session.call(DispatchMouseEvent { r#type, x, y, button, click_count: 1 }).await?;
        }
        Ok(())
    }

    /// Replaces what a field holds.
    pub async fn fill(&self, node: u64, text: &str) -> Result<()> {
        if self.on_node(node, include_str!("scripts/fill.js"), text).await? {
            self.session.call(InsertText { text: text.into() }).await?;
        }
        Ok(())
    }

    /// Answers the file chooser that `ask` makes the page open.
    pub async fn upload(&self, file: &Path, ask: impl Future<Output = Result<()>>) -> Result<()> {
        self.log().file_input = None;
        ask.await?;
        let mut waiting = self.waiting(Patience::ALL);
        while self.log().file_input.is_none() && waiting.may_change().await? {}
        let input = self.log().file_input.take().ok_or(Error::unable("It does not ask for a file."))?;
        let files = vec![file.to_string_lossy().into()];
        self.session.call(SetFileInputFiles { files, backend_node_id: input }).await.map(drop)
    }

    pub async fn press(&self, keys: &str) -> Result<()> {
        let down = key_down(keys).ok_or_else(|| {
            let names = KEYS.map(|(name, _)| name).join(", ");
            Error::unable(format!(
                "There is no key {keys:?}. Give one character or one of {names}, after any of Alt+, Control+, \
                 Meta+ and Shift+."
            ))
        })?;
        self.session.call(down.clone()).await?;
        self.session.call(DispatchKeyEvent { r#type: KeyEventType::Up, ..down }).await.map(drop)
    }

    /// Calls a script that takes the node and `text`, and answers with `{Ok}` or `{Err}`.
    async fn on_node<T: DeserializeOwned>(&self, node: u64, script: &str, text: &str) -> Result<T> {
        let unable = |why: &str| Error::Element { node, why: why.into() };
        let object = match self.session.call(ResolveNode { backend_node_id: node }).await {
            Err(Error::Refused(_)) => None,
            resolved => resolved?.object.object_id,
        };
        let object = object.ok_or_else(|| unable("is not on the page"))?;
        let call = CallFunctionOn {
            function_declaration: script.trim_end().trim_end_matches(';').into(),
            object_id: object.clone(),
            arguments: vec![CallArgument::ObjectId(object), CallArgument::Value(text.into())],
            return_by_value: true,
        };
        let answer = self.session.call(call).await?;
        returned::<Result<T, String>>(answer)?.map_err(|why| unable(&why))
    }
}

fn key_down(mut name: &str) -> Option<DispatchKeyEvent> {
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
    Some(DispatchKeyEvent {
        r#type: KeyEventType::Down,
        key: key.into(),
        code,
        windows_virtual_key_code: number,
        text: text.into(),
        modifiers,
    })
}
