//! Results go to stdout, and all else to stderr. No text from a server reaches either as a control code.

use std::{
    env,
    io::{self, IsTerminal, Write},
    time::{Duration, SystemTime},
};

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use takeback_proto::api::Version;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();

pub struct Output {
    json: bool,
    /// It draws only while stderr is a terminal, and only once it has a message.
    spinner: ProgressBar,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let style = ProgressStyle::with_template("{spinner:.green} {elapsed:.dim} {wide_msg}");
        Self { json, spinner: ProgressBar::new_spinner().with_style(style.expect("the template is valid")) }
    }

    /// Prints the result if JSON was asked for, and says whether it was. Lines for people are then dropped.
    pub fn json(&self, result: &impl Serialize) -> io::Result<bool> {
        self.idle();
        if self.json {
            let mut line = String::new();
            for letter in serde_json::to_string(result)?.chars() {
                match is_control(letter) {
                    true => line += &format!("\\u{:04x}", u32::from(letter)),
                    false => line.push(letter),
                }
            }
            writeln!(io::stdout(), "{line}")?;
        }
        Ok(self.json)
    }

    pub fn line(&self, style: Style, text: &str) -> io::Result<()> {
        if self.json { Ok(()) } else { self.write(io::stdout(), style, text) }
    }

    pub fn note(&self, text: &str) {
        self.write(io::stderr(), PLAIN, text).ok();
    }

    /// Prints a step on the way, unless a program has asked for JSON.
    pub fn progress(&self, style: Style, text: &str) {
        if !self.json || io::stderr().is_terminal() {
            self.write(io::stderr(), style, text).ok();
        }
    }

    pub fn busy(&self, doing: &str) {
        if !self.spinner.is_hidden() {
            let is_new = self.spinner.message().is_empty();
            self.spinner.set_message(escape_controls(doing).replace(['\n', '\t'], " "));
            if is_new {
                self.spinner.enable_steady_tick(Duration::from_millis(100));
            }
        }
    }

    /// Takes the spinner away for good.
    pub fn idle(&self) {
        self.spinner.finish_and_clear();
    }

    fn write(&self, mut to: impl Write + IsTerminal, style: Style, text: &str) -> io::Result<()> {
        let style = if to.is_terminal() && wants_colour() { style } else { PLAIN };
        let mut write = || writeln!(to, "{style}{}{style:#}", escape_controls(text));
        if self.spinner.message().is_empty() { write() } else { self.spinner.suspend(write) }
    }
}

fn wants_colour() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) && env::var("TERM").as_deref() != Ok("dumb")
}

/// Includes the marks that reorder text, which could make one line read as another.
fn is_control(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Shows each control code as a symbol, such as ␛.
fn escape_controls(text: &str) -> String {
    let show = |letter| match letter {
        '\n' | '\t' => letter,
        '\0'..' ' => char::from_u32(0x2400 + u32::from(letter)).expect("these are the control pictures"),
        _ if is_control(letter) => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    text.replace("\r\n", "\n").chars().map(show).collect()
}

/// The version's name and message, on one short line.
pub fn title(version: &Version) -> String {
    const CHARS: usize = 72;
    let line = version.message.lines().next().unwrap_or_default();
    let more = if line.chars().count() > CHARS { "…" } else { "" };
    let name = version.name.as_ref().map(|name| format!("[{name}] ")).unwrap_or_default();
    format!("{name}{line:.CHARS$}{more}")
}

pub fn ago(time: impl Into<SystemTime>) -> String {
    match time.into().elapsed().unwrap_or_default().as_secs() / 60 {
        0 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..2_880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1_440),
    }
}

/// An enum's variant as the API writes it, with spaces for underscores.
pub fn api_name(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}
