//! A snapshot of all that one browser stores, as web/src/injected/storage/image.ts writes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use takeback_proto::{api::StorageArea, limits::MAX_BROWSER_STORAGE_BYTES};

const EMPTY: &str = r#"{"local":{},"session":{},"databases":[]}"#;

/// `text` goes back to the browser exactly as it came. `places` is its parsed form, for the server to inspect.
pub struct Image {
    pub text: String,
    pub places: Vec<Place>,
}

/// A key of localStorage or sessionStorage, or an IndexedDB store as the list of its values.
pub struct Place {
    pub area: StorageArea,
    pub name: String,
    pub value: Value,
    /// The version of its IndexedDB database.
    pub version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Parts<Area, Databases> {
    local: Area,
    session: Option<Area>,
    databases: Databases,
}

type RawParts<'a> = Parts<&'a RawValue, &'a RawValue>;

#[derive(Deserialize)]
struct Database {
    name: String,
    version: u64,
    stores: Vec<IndexedDbStore>,
}

#[derive(Deserialize)]
struct IndexedDbStore {
    name: String,
    rows: Vec<(Value, Value)>,
}

impl Image {
    pub fn empty() -> Self {
        Self { text: EMPTY.into(), places: Vec::new() }
    }

    /// Parses what a browser sent. If it has no sessionStorage, that of `earlier` is kept. The error ends a
    /// sentence for the maker.
    pub fn receive(text: &str, earlier: &Self) -> Result<Self, String> {
        if text.len() > MAX_BROWSER_STORAGE_BYTES {
            return Err(format!("it is over the limit of {} MiB", MAX_BROWSER_STORAGE_BYTES >> 20));
        }
        let merge = || {
            let mut parts: RawParts = serde_json::from_str(text)?;
            parts.session = parts.session.or(earlier.raw_session());
            Self::parse(serde_json::to_string(&parts)?)
        };
        merge().map_err(|error| format!("the server could not read it ({error:.200})"))
    }

    pub fn parse(text: String) -> serde_json::Result<Self> {
        // A browser's strings may hold half of an emoji, which Rust's can't.
        let Parts::<BTreeMap<String, String>, Vec<Database>> { local, session, databases } =
            serde_json::from_str(&text).or_else(|_| serde_json::from_str(&text.replace(r"\ud", r"\uf")))?;
        let keys = |area| {
            move |(name, text): (String, String)| {
                let value = serde_json::from_str(&text).unwrap_or(Value::String(text));
                Place { area, name, value, version: None }
            }
        };
        let stores = databases.into_iter().flat_map(|Database { name, version, stores }| {
            stores.into_iter().map(move |store| Place {
                area: StorageArea::IndexedDb,
                name: format!("{name}/{}", store.name),
                value: store.rows.into_iter().map(|(_, value)| value).collect(),
                version: Some(version),
            })
        });
        let places = (local.into_iter().map(keys(StorageArea::Local)))
            .chain(session.into_iter().flatten().map(keys(StorageArea::Session)))
            .chain(stores);
        Ok(Self { places: places.collect(), text })
    }

    pub fn is_empty(&self) -> bool {
        self.text == EMPTY
    }

    pub fn session(&self) -> Option<String> {
        self.raw_session().map(|session| session.get().into())
    }

    fn raw_session(&self) -> Option<&RawValue> {
        serde_json::from_str::<RawParts>(&self.text).ok()?.session
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_kept_whole_and_a_tab_without_a_session_erases_none() {
        let text = r#"{"local":{"cut":"\ud83d"},"session":{"draft":"a"},"databases":[]}"#;
        let first = Image::receive(text, &Image::empty()).unwrap();
        assert_eq!((first.text.as_str(), first.places.len()), (text, 2));

        let new_tab = r#"{"local":{},"session":null,"databases":[]}"#;
        assert_eq!(Image::receive(new_tab, &first).unwrap().session().unwrap(), r#"{"draft":"a"}"#);
        assert!(Image::receive(new_tab, &Image::empty()).unwrap().is_empty());
    }

    #[test]
    fn what_is_no_image_is_refused() {
        let huge = " ".repeat(MAX_BROWSER_STORAGE_BYTES + 1);
        for (text, why) in [("", "read"), (r#"{"local":[1],"databases":[]}"#, "read"), (&huge, "16 MiB")] {
            assert!(Image::receive(text, &Image::empty()).is_err_and(|error| error.contains(why)));
        }
    }
}
