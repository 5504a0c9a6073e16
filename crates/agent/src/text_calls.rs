//! Thinking and tool calls that arrive as plain text, because the model's server did not recognise them.

use std::sync::LazyLock;

use regex::Regex;
use rig_core::message::{ToolCall, ToolFunction, ToolName};
use serde_json::{Map, Value};

const THINKING_TAGS: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>")];
/// Mistral takes ids of exactly this many letters and digits.
const CALL_ID_CHARS: usize = 9;

/// Where a call begins: a tag, or JSON at the start of a line, perhaps in a code fence.
static START: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?m)(?<tag><tool_call>\s*[\w{<\[]|<function=|\[TOOL_CALLS\]|<\|python_tag\|>)|^[ \t]*(```\w*\s*)?(\[\s*)?\{",
    )
});
/// The end of a text that more text could turn into a [`START`].
static PARTIAL_START: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(<[\w|]*>?\s*|\[[A-Z_]*|(?m:^)[ \t]*(`+\w*\s*)?(\[\s*)?)\z"));
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)<function=([\w.-]+)>(.*?)</function>"));
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?s)<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>"));
static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r#"^[^"]*"name"\s*:\s*"([\w.-]+)""#));

/// Splits a leading `<think>` block from the answer. While the text is incomplete (`is_whole` is false), a
/// partial tag is left out of both.
pub fn split_thinking(text: &str, is_whole: bool) -> (&str, &str) {
    let start = text.trim_start();
    for (open, close) in THINKING_TAGS {
        let Some(inner) = start.strip_prefix(open) else {
            if !is_whole && open.starts_with(start) {
                return ("", "");
            }
            continue;
        };
        if let Some((thought, answer)) = inner.split_once(close) {
            return (thought, answer.trim_start());
        }
        let partial_tag = inner.rfind('<').filter(|&at| !is_whole && close.starts_with(&inner[at..]));
        return (&inner[..partial_tag.unwrap_or(inner.len())], "");
    }
    ("", text)
}

/// The longest prefix of an unfinished answer that cannot be part of a call.
pub fn prose_prefix(answer: &str) -> &str {
    let end = START.find(answer).or_else(|| PARTIAL_START.find(answer));
    &answer[..end.map_or(answer.len(), |found| found.start())]
}

/// Returns the prose before the first call in `answer`, and the calls or a parse error. Bare JSON counts as a
/// call only if it names a tool, because an answer may also just show some data.
pub fn find(answer: &str, is_tool: impl Fn(&str) -> bool) -> Option<(&str, Result<Vec<ToolCall>, String>)> {
    START.captures_iter(answer).find_map(|start| {
        let (prose, rest) = answer.split_at(start.get(0)?.start());
        let calls = read_calls(rest);
        let first_name = match &calls {
            Ok(calls) => calls.first().map(|call| call.function.name.as_str()),
            Err(_) => NAME.captures(rest).and_then(|name| Some(name.get(1)?.as_str())),
        };
        (start.name("tag").is_some() || first_name.is_some_and(&is_tool)).then_some((prose, calls))
    })
}

fn read_calls(text: &str) -> Result<Vec<ToolCall>, String> {
    let is_xml = text.find("<function=").is_some_and(|at| !text[..at].contains('{'));
    let calls = if is_xml { read_xml(text)? } else { read_json(text)? };
    if calls.is_empty() { Err("it names no tool, or is not closed".into()) } else { Ok(calls) }
}

/// Qwen's `<function=NAME><parameter=KEY>VALUE</parameter></function>`, or Llama's with JSON inside.
fn read_xml(text: &str) -> Result<Vec<ToolCall>, String> {
    let calls = FUNCTION.captures_iter(text).map(|function| {
        let body = function[2].trim();
        let arguments = if body.starts_with('{') {
            serde_json::from_str(body).map_err(|error| error.to_string())?
        } else {
            let parameters = PARAMETER.captures_iter(body);
            parameters.map(|found| (found[1].to_owned(), found[2].into())).collect::<Map<_, _>>().into()
        };
        call(&function[1], arguments).ok_or_else(|| "it names no tool".to_owned())
    });
    calls.collect()
}

/// Each `{"name": …, "arguments": …}`, whatever tags, fences or commas lie between them.
fn read_json(mut text: &str) -> Result<Vec<ToolCall>, String> {
    let mut calls = Vec::new();
    while let Some(start) = text.find('{') {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let value = match values.next().unwrap_or(Ok(Value::Null)) {
            Ok(value) => value,
            Err(error) if calls.is_empty() || NAME.is_match(&text[start..]) => return Err(error.to_string()),
            Err(_) => break,
        };
        let function = value.get("function").filter(|inner| inner.is_object()).unwrap_or(&value);
        let arguments = ["arguments", "parameters", "input", "args"].iter().find_map(|key| function.get(key));
        let Some((name, arguments)) = function["name"].as_str().zip(arguments) else { break };
        calls.extend(call(name, arguments.clone()));
        text = &text[start + values.byte_offset()..];
    }
    Ok(calls)
}

fn call(name: &str, arguments: Value) -> Option<ToolCall> {
    let id: String = std::iter::repeat_with(fastrand::alphanumeric).take(CALL_ID_CHARS).collect();
    Some(ToolCall::from_wire(id, ToolFunction::new(ToolName::new(name).ok()?, arguments)))
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: &str = r#"{"name": "write_file", "arguments": {"path": "a", "content": "{ <function=x>"}}"#;

    /// The prose, and each call or the word "malformed".
    fn read(answer: &str) -> Option<(String, String)> {
        let (prose, calls) = find(answer, |name| name == "write_file")?;
        let show = |call: ToolCall| format!("{} {}", call.function.name, call.function.arguments["path"]);
        let calls = calls.map(|calls| calls.into_iter().map(show).collect::<Vec<_>>().join(", "));
        Some((prose.trim().into(), calls.unwrap_or("malformed".into())))
    }

    #[test]
    fn a_call_is_found_in_each_form_and_no_part_of_it_is_shown() {
        let (one, two) = (r#"write_file "a""#, r#"write_file "a", write_file "a""#);
        let xml = "<function=write_file>\n<parameter=path>\na\n</parameter>\n</function>";
        for (written, calls) in [
            (CALL.into(), one),
            (format!("```json\n{CALL}\n```\nThat makes {{it}}."), one),
            (format!("<tool_call>\n{CALL}\n</tool_call>\n<tool_call>{CALL}</tool_call>"), two),
            (format!("[TOOL_CALLS] [{CALL}, {CALL}]"), two),
            (format!("[\n{{\"type\": \"function\", \"function\": {CALL}}}]"), one),
            (format!("<|python_tag|>{}", CALL.replace("arguments", "parameters")), one),
            (format!("<tool_call>\n{xml}\n</tool_call>"), one),
            (r#"<function=write_file>{"path": "a"}</function>"#.into(), one),
            (CALL[..40].into(), "malformed"),
            (format!("{CALL}\n{}", &CALL[..40]), "malformed"),
            ("<tool_call>write_file a</tool_call>".into(), "malformed"),
            (xml.replace("</function>", ""), "malformed"),
        ] {
            let answer = format!("On it.\n{written}");
            assert_eq!(read(&answer), Some(("On it.".into(), calls.into())), "{answer}");
            for end in 0..=answer.len() {
                assert!("On it.\n".starts_with(prose_prefix(&answer[..end])), "{}", &answer[..end]);
            }
        }
    }

    #[test]
    fn data_and_talk_of_calls_are_prose() {
        for answer in [
            "```json\n{\"name\": \"Ada\", \"arguments\": {}}\n```",
            "{\"name\": \"my-app\", \"version\": 1",
            "Some models write `<tool_call>` first.",
            "Use <b>bold</b> [here](a).",
        ] {
            assert_eq!(read(answer), None, "{answer}");
        }
    }

    #[test]
    fn thinking_is_parted_from_the_answer_wherever_the_text_is_cut() {
        let text = "\n<think>a < b</think>\n\nDone.";
        assert_eq!(split_thinking(text, true), ("a < b", "Done."));
        for end in 0..=text.len() {
            let (thought, answer) = split_thinking(&text[..end], false);
            assert!("a < b".starts_with(thought) && "Done.".starts_with(answer), "{}", &text[..end]);
        }
        assert_eq!(split_thinking("I <think>", true), ("", "I <think>"));
    }
}
