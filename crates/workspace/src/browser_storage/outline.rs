//! Inferring the shape of a browser's storage, which has no schema, and whether a change to it was a migration.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Map, Value};
use takeback_proto::{api::StorageArea, text::count};

use super::image::{Image, Place};
use crate::data::shape::{Contents, Shape};

const MAX_DEPTH: usize = 8;
const MAX_PATHS: usize = 2_000;

pub fn contents(image: &Image) -> Contents {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    image.places.iter().for_each(|place| groups.entry(path_of(place)).or_default().push(place));

    let mut outline = Outline { shape: Shape::default(), paths_left: MAX_PATHS };
    for (path, places) in &groups {
        let Place { area, name, value, version } = places[0];
        // Such keys come and go as the app is used.
        let is_transient = *area == StorageArea::Session || *area == StorageArea::Local && is_numbered(name);
        let values: Vec<_> = places.iter().map(|place| &place.value).collect();
        match value {
            Value::Array(_) | Value::Object(_) => outline.add(path, &values, is_transient.then_some(path), 0),
            _ if is_transient => {}
            value => outline.shape.add(path, "text", value != ""),
        }
        if let Some(version) = version {
            outline.shape.add(format!("{path} database"), format!("version {version}"), true);
        }
    }
    let stores = image.places.iter().filter(|place| place.version.is_some()).count();
    let parts = [(image.places.len() - stores, "key"), (stores, "store"), (rows(image), "row")];
    let parts: Vec<_> =
        parts.into_iter().filter(|&(n, _)| n > 0).map(|(n, noun)| count(n as u64, noun)).collect();
    Contents {
        summary: if parts.is_empty() { "Empty".into() } else { parts.join(", ") },
        shape: outline.shape,
    }
}

/// Counts the items of the outermost lists.
pub fn rows(image: &Image) -> usize {
    fn rows_in(value: &Value) -> usize {
        match value {
            Value::Array(rows) => rows.len(),
            Value::Object(fields) => fields.values().map(rows_in).sum(),
            _ => 0,
        }
    }
    image.places.iter().map(|place| rows_in(&place.value)).sum()
}

/// Whether saved data was changed or removed. Additions, and changes to counters, switches and times, are normal
/// use and do not count.
pub fn is_migration(before: &Image, after: &Image) -> bool {
    let now: HashMap<_, _> = after.places.iter().map(|place| ((place.area, &place.name), place)).collect();
    let in_session = |image: &Image| image.places.iter().filter(|it| it.area == StorageArea::Session).count();
    let has_used_up_a_session_key = in_session(after) < in_session(before);
    before.places.iter().any(|was| match now.get(&(was.area, &was.name)) {
        Some(now) => was.version != now.version || rewrites(&was.name, &was.value, &now.value),
        None => was.area != StorageArea::Session || !has_used_up_a_session_key,
    })
}

fn rewrites(name: &str, was: &Value, now: &Value) -> bool {
    match (was, now) {
        (Value::Array(was), Value::Array(now)) => {
            let kept: HashSet<_> = now.iter().collect();
            was.iter().any(|row| !kept.contains(row))
        }
        (Value::Object(was), Value::Object(now)) => {
            was.iter().any(|(field, was)| now.get(field).is_none_or(|now| rewrites(field, was, now)))
        }
        (Value::Number(_), Value::Number(_)) => was != now && is_version(name),
        (Value::String(was), Value::String(now)) => was != now && was.parse::<jiff::Timestamp>().is_err(),
        (Value::Bool(_), Value::Bool(_)) | (Value::Null, _) => false,
        _ => true,
    }
}

struct Outline {
    shape: Shape,
    paths_left: usize,
}

impl Outline {
    /// Adds `path`, given every value found there. With a `holder`, it counts as lost only while the holder exists.
    fn add(&mut self, path: &str, values: &[&Value], holder: Option<&str>, depth: usize) {
        let Some(kind) = values.iter().filter_map(|value| kind_of(value)).min() else { return };
        if self.paths_left == 0 || depth > MAX_DEPTH {
            return;
        }
        self.paths_left -= 1;
        let objects: Vec<_> = values.iter().filter_map(|value| fields_of(value)).collect();
        let mut items: Vec<_> = values.iter().filter_map(|value| value.as_array()).flatten().collect();
        let mut fields = BTreeMap::<_, Vec<_>>::new();
        for (field, value) in objects.iter().copied().flatten() {
            if is_entry(field) { items.push(value) } else { fields.entry(field).or_default().push(value) }
        }
        let is_filled = !matches!(kind, "a list" | "an object") || !items.is_empty() || !fields.is_empty();
        match holder {
            Some(holder) => self.shape.add_within(path, kind, holder),
            None => self.shape.add(path, kind, is_filled),
        }
        if let Some(other) = values.iter().filter_map(|value| kind_of(value)).find(|other| *other != kind) {
            self.shape.add_other_kind(path, other);
        }

        let item = format!("{path}[]");
        self.add(&item, &items, Some(&item), depth + 1);
        for (field, values) in fields {
            let inner = format!("{path}.{field:.100}");
            let is_optional = values.iter().filter(|value| kind_of(value).is_some()).count() < objects.len();
            match values[..] {
                [Value::Number(number)] if depth == 0 && is_version(field) => {
                    self.shape.add_within(inner, format!("version {number}"), path);
                }
                _ if is_optional => self.add(&inner, &values, Some(&inner), depth + 1),
                _ => self.add(&inner, &values, holder.and(Some(path)), depth + 1),
            }
        }
    }
}

fn path_of(Place { area, name, .. }: &Place) -> String {
    match area {
        StorageArea::Session => format!("{name:.100} in sessionStorage"),
        StorageArea::Local if is_numbered(name) => {
            format!("{:.100}*", name.split(|char: char| char.is_ascii_digit()).next().unwrap_or_default())
        }
        _ => format!("{name:.100}"),
    }
}

/// `None` for null and undefined, which say nothing of what belongs there.
fn kind_of(value: &Value) -> Option<&str> {
    match value {
        Value::Null => None,
        Value::Bool(_) => Some("yes or no"),
        Value::Number(_) => Some("a number"),
        Value::String(_) => Some("text"),
        Value::Array(_) => Some("a list"),
        Value::Object(fields) => match fields.get("$").and_then(Value::as_str) {
            Some("undefined" | "Ref") => None,
            Some("Number") => Some("a number"),
            Some(tag) if tag.len() < 20 => Some(tag),
            _ => Some("an object"),
        },
    }
}

/// `None` unless the value is a plain object.
pub(super) fn fields_of(value: &Value) -> Option<&Map<String, Value>> {
    value.as_object().filter(|fields| !fields.contains_key("$"))
}

fn is_version(name: &str) -> bool {
    name == "v" || name.to_ascii_lowercase().ends_with("version")
}

/// True of keys such as `note:7` or `2026-03-01`, and not of `todos-v2`.
fn is_numbered(key: &str) -> bool {
    let stem = key.trim_end_matches(|char: char| char.is_ascii_digit());
    key.bytes().filter(u8::is_ascii_digit).count() >= 3 || stem != key && !stem.ends_with(char::is_alphabetic)
}

/// Whether an object's key is data, such as an id or a name, and not a field that code would spell out.
fn is_entry(key: &str) -> bool {
    is_numbered(key)
        || !key.starts_with(|char: char| char.is_ascii_lowercase() || char == '_')
        || key.contains(' ')
        || key.len() > 8 && key.contains(|char: char| char.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// With `value` under the key `k`, or with no key for null.
    fn image(value: &Value) -> Image {
        let local = if value.is_null() { json!({}) } else { json!({ "k": value.to_string() }) };
        Image::parse(json!({ "local": local, "session": {}, "databases": [] }).to_string()).unwrap()
    }

    #[test]
    fn using_an_app_loses_no_shape_and_changing_its_code_can() {
        let todo = json!({ "text": "Milk" });
        for (before, after, loss) in [
            (json!([todo]), json!([todo, { "text": "Eggs", "due": 5 }]), None),
            (json!([todo, { "text": "Eggs", "due": 5 }]), json!([todo]), None),
            (json!([{ "due": 5 }]), json!([{ "due": 5 }, { "due": null }]), None),
            (json!([{ "days": ["Monday"] }]), json!([{ "days": [] }]), None),
            (json!({ "2026-01-01": todo, "Ann": todo }), json!({ "2026-01-02": todo }), None),
            (json!([todo]), json!([{ "title": "Milk" }]), Some("`k[].text` is gone")),
            (
                json!([{ "in": [todo] }]),
                json!([{ "in": [{ "title": "" }] }]),
                Some("`k[].in[].text` is gone"),
            ),
            (json!([{ "n": 1 }]), json!([{ "n": "1" }]), Some("`k[].n` went from a number to text")),
            (json!({ "todos": [todo] }), json!({ "todos": [] }), Some("`k.todos` was emptied")),
            (json!({ "v": 1 }), json!({ "v": 2 }), Some("`k.v` went from version 1 to version 2")),
            (json!([todo]), json!(null), Some("`k` is gone")),
        ] {
            let lost = contents(&image(&before)).shape.lost_in(&contents(&image(&after)).shape);
            assert_eq!(lost.as_deref(), loss, "{before} to {after}");
        }
    }

    #[test]
    fn entries_that_new_code_added_may_not_fit_the_old() {
        let todo = json!({ "text": "Milk" });
        for (added, misfit) in [
            (json!({ "text": "Eggs", "due": 5 }), None),
            (json!({ "title": "Eggs" }), Some("`k[].text` is missing from some entries")),
            (json!({ "text": true }), Some("`k[].text` is yes or no in some entries, not text")),
            (json!({ "text": ["Eggs"] }), Some("`k[].text` went from text to a list")),
        ] {
            let [before, after] =
                [json!([todo]), json!([todo, added])].map(|list| contents(&image(&list)).shape);
            assert_eq!(before.misfit_in(&after).as_deref(), misfit, "{added}");
        }
    }

    #[test]
    fn a_migration_changes_what_was_saved() {
        for (before, after, expected) in [
            (json!([{ "price": 2 }]), json!([{ "price": 200 }]), true),
            (json!([{ "text": "a" }]), json!([{ "text": "a", "tags": [] }]), true),
            (json!({ "version": 1, "budget": 2 }), json!({ "version": 2, "budget": 200 }), true),
            (json!([1]), json!(null), true),
            (json!(null), json!([1]), false),
            (json!([1]), json!([2, 1]), false),
            (json!({ "visits": 1 }), json!({ "visits": 2, "theme": "dark" }), false),
            (json!("2026-01-01T10:00:00.000Z"), json!("2026-01-01T10:05:00.000Z"), false),
        ] {
            assert_eq!(is_migration(&image(&before), &image(&after)), expected, "{before} to {after}");
        }
    }
}
