//! Repairs tool arguments that have the wrong name or type but only one possible meaning.

use serde_json::{Map, Value};

/// Pairs of another agent's name for an argument, which models tend to use, and ours.
const SYNONYMS: [(&str, &str); 9] = [
    ("file_path", "path"),
    ("filePath", "path"),
    ("contents", "content"),
    ("old_string", "old"),
    ("old_str", "old"),
    ("new_string", "new"),
    ("new_str", "new"),
    ("replace_all", "all"),
    ("cmd", "command"),
];

/// Converts the arguments to fit `schema`. Anything that can't be converted is left for the tool to reject.
pub fn coerce(arguments: &Map<String, Value>, schema: &Value) -> Map<String, Value> {
    let fields = &schema["properties"];
    let given = arguments.iter().filter(|(_, value)| !value.is_null()).filter_map(|(name, value)| {
        let is_meant = |&&(theirs, ours): &&(&str, &str)| {
            theirs == name
                && fields[theirs].is_null()
                && fields[ours].is_object()
                && !arguments.contains_key(ours)
        };
        let name = SYNONYMS.iter().find(is_meant).map_or(name.as_str(), |&(_, ours)| ours);
        let kind = fields[name]["type"].get(0).unwrap_or(&fields[name]["type"]).as_str();
        let is_left_empty = value == "" && kind.is_some_and(|kind| kind != "string");
        (!is_left_empty).then(|| (name.to_owned(), convert(value, kind).unwrap_or_else(|| value.clone())))
    });
    given.collect()
}

fn convert(value: &Value, kind: Option<&str>) -> Option<Value> {
    match (kind?, value) {
        ("string", Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        // The content of a JSON file, sent without its quotes.
        ("string", Value::Object(_)) => Some(format!("{value:#}\n").into()),
        ("boolean", Value::String(text)) => text.trim().to_lowercase().parse::<bool>().ok().map(Value::from),
        ("integer", Value::Number(number)) if number.is_f64() => {
            number.as_f64().filter(|number| number.fract() == 0.0).map(|whole| Value::from(whole as i64))
        }
        ("integer" | "number" | "array" | "object", Value::String(text)) => {
            let parsed = serde_json::from_str(text).ok().filter(|parsed: &Value| !parsed.is_string())?;
            Some(convert(&parsed, kind).unwrap_or(parsed))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::coerce;

    #[test]
    fn only_what_has_one_meaning_is_converted() {
        let schema = json!({ "properties": {
            "path": { "type": "string" }, "n": { "type": ["integer", "null"] },
            "all": { "type": "boolean" }, "list": { "type": "array" },
        } });
        for (given, taken) in [
            (json!({ "n": " 2", "all": "True", "list": "[1]" }), json!({ "n": 2, "all": true, "list": [1] })),
            (json!({ "n": "2.0", "path": 404 }), json!({ "n": 2, "path": "404" })),
            (json!({ "n": "", "all": null, "file_path": "" }), json!({ "path": "" })),
            (json!({ "path": "true", "file_path": "b" }), json!({ "path": "true", "file_path": "b" })),
            (
                json!({ "n": 2.5, "all": "maybe", "cmd": "1" }),
                json!({ "n": 2.5, "all": "maybe", "cmd": "1" }),
            ),
        ] {
            assert_eq!(json!(coerce(given.as_object().unwrap(), &schema)), taken);
        }
    }
}
