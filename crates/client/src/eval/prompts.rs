//! The file of prompts, in the format of WebGen-Bench and FullStack-Bench.

use std::{fs, path::Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use takeback_proto::{ErrorCode, limits::MAX_PROMPT_BYTES, text::shorten};

use crate::failure::{Failure, Outcome};

pub struct Prompt {
    /// The file's own, or else the prompt's number.
    pub id: String,
    pub instruction: String,
    pub cases: Vec<Case>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Case {
    pub task: String,
    pub expected_result: String,
}

#[derive(Deserialize)]
struct Line {
    #[serde(default)]
    id: Value,
    instruction: String,
    #[serde(default)]
    ui_instruct: Vec<Case>,
}

/// All of the file is checked first, so that a mistake near its end costs no tokens.
pub fn read(file: &Path) -> Outcome<Vec<Prompt>> {
    let parsed = fs::read_to_string(file).map_err(|error| error.to_string()).and_then(|text| parse(&text));
    parsed.map_err(|why| {
        Failure::new(ErrorCode::BadRequest, format!("{} can't be used: {why}.", file.display()))
    })
}

fn parse(text: &str) -> Result<Vec<Prompt>, String> {
    let lines = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
    let prompt = |(number, line): (usize, serde_json::Result<Line>)| {
        let Line { id, instruction, ui_instruct } = line.map_err(|error| error.to_string())?;
        if instruction.trim().is_empty() || instruction.len() > MAX_PROMPT_BYTES {
            return Err(format!(
                "the instruction of prompt {number} is blank, or over {MAX_PROMPT_BYTES} bytes"
            ));
        }
        let id = match id {
            Value::String(id) => shorten(&id.split_whitespace().collect::<Vec<_>>().join(" "), 60),
            Value::Number(id) => id.to_string(),
            _ => number.to_string(),
        };
        Ok(Prompt { id, instruction, cases: ui_instruct })
    };
    let prompts = (1..).zip(lines).map(prompt).collect::<Result<Vec<_>, _>>()?;
    if prompts.is_empty() { Err("it has no prompts".into()) } else { Ok(prompts) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gives_its_prompts_or_says_where_it_is_wrong() {
        let line =
            r#"{"instruction": "A quiz", "ui_instruct": [{"task": "a", "expected_result": "b", "more": 1}]}"#;
        let prompts = parse(&format!("\u{feff}{line}\r\n\r\n{line}")).unwrap();
        assert_eq!((prompts[1].id.as_str(), prompts[1].cases.len()), ("2", 1));
        for (text, why) in [
            (format!("{line}\n{{\"prompt\": \"x\"}}"), "`instruction` at line 2"),
            (r#"{"instruction": " "}"#.into(), "prompt 1 is blank"),
            ("\n".into(), "no prompts"),
        ] {
            assert!(parse(&text).err().unwrap().contains(why), "{why}");
        }
        assert_eq!(parse(include_str!("../../../../evals/prompts.jsonl")).unwrap().len(), 20);
    }
}
