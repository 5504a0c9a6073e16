//! Converting PostgreSQL's text values to JSON, where JavaScript would read exactly the same value.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use tokio_postgres::types::Type;

/// The largest whole number that JavaScript holds exactly.
const MAX_EXACT: u64 = (1 << 53) - 1;

static STRING_OR_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("it is valid"));

/// `None` if the value has to stay text.
pub fn as_json(text: &str, kind: &Type) -> Option<Value> {
    match *kind {
        Type::BOOL => Some(Value::Bool(text == "t")),
        Type::INT2 | Type::INT4 | Type::INT8 => {
            text.parse::<i64>().ok().filter(|number| number.unsigned_abs() <= MAX_EXACT).map(Value::from)
        }
        Type::FLOAT4 | Type::FLOAT8 => match text.parse::<i64>() {
            Ok(whole) if text != "-0" => Some(whole.into()),
            _ => serde_json::Number::from_f64(text.parse().ok()?).map(Value::Number),
        },
        Type::JSON | Type::JSONB => exact_document(text),
        _ => None,
    }
}

fn exact_document(text: &str) -> Option<Value> {
    let document: Value = serde_json::from_str(text).ok()?;
    let tokens = |text| STRING_OR_NUMBER.find_iter(text).map(|token| token.as_str());
    let is_exact = |token: &str| {
        let digits =
            if token.contains('.') { token.trim_end_matches('0').trim_end_matches('.') } else { token };
        token.starts_with('"')
            || serde_json::from_str::<f64>(token).is_ok_and(|read| read.to_string() == digits)
    };
    // The type `json` can hold a key twice, and parsing drops one.
    let written_again = document.to_string();
    (tokens(text).all(is_exact) && tokens(text).count() == tokens(&written_again).count()).then_some(document)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_that_would_be_rounded_stays_text() {
        for (text, kind, expected) in [
            (r#"{"n": 9007199254740993}"#, Type::JSONB, None),
            ("[0.12345678901234567890]", Type::JSONB, None),
            (r#"{"a": 1, "a": 2}"#, Type::JSON, None),
            (
                r#"{"9007199254740993": [1.50, -100, "\"1e999"]}"#,
                Type::JSONB,
                Some(json!({"9007199254740993": [1.5, -100, "\"1e999"]})),
            ),
            ("9007199254740993", Type::INT8, None),
            ("NaN", Type::FLOAT8, None),
            ("3", Type::FLOAT8, Some(json!(3))),
            ("2.2250738585072014e-308", Type::FLOAT8, Some(json!(f64::MIN_POSITIVE))),
        ] {
            assert_eq!(as_json(text, &kind), expected, "{text}");
        }
    }
}
