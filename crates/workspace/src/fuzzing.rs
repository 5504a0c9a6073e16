//! Entry points for the `fuzz` crate, to parsers that are otherwise private.

use std::fmt::Debug;

use takeback_history::Objects;
use takeback_proto::{Sha, api::DataStore};
use takeback_rows::{
    sample_dump,
    script::{Item, Script},
};

use crate::{
    browser_storage::{image::Image, listing, outline},
    data::shape::Contents,
    database::statements,
};

/// Does all that the server does with two snapshots that a browser sends one after the other.
pub fn compare_browser_snapshots(before: &str, after: &str) {
    let Ok(before) = Image::receive(before, &Image::empty()) else { return };
    let Ok(after) = Image::receive(after, &before) else { return };
    let stored = Image::parse(after.text.clone()).expect("what was accepted can be read again");
    assert!(!outline::is_migration(&after, &stored), "a snapshot is no migration of itself");
    let shape = outline::contents(&after).shape;
    assert_eq!(shape.lost_in(&outline::contents(&stored).shape), None);
    outline::contents(&before).shape.lost_in(&shape);
    outline::is_migration(&before, &after);
    listing::tables(&after);
}

pub fn describe_snapshot(objects: &Objects, root: Sha) {
    for store in [DataStore::Env, DataStore::Files, DataStore::Database] {
        Contents::of(objects, store, Some(root)).ok();
    }
}

/// The items and rows of a dump as the loader gets them, and its tables as the maker is shown them.
pub fn read_dump(dump: &[u8], chunk_size: usize) -> impl PartialEq + Debug + use<> {
    let chunks = || dump.chunks(chunk_size).map(|chunk| Ok(chunk.to_vec()));
    let items = || {
        let (mut script, mut items) = (Script::new(chunks()), Vec::new());
        while let Some(item) = script.next_item().ok()? {
            if let Item::Statement(sql) = &item {
                let sql = String::from_utf8_lossy(sql);
                statements::fallback(&sql);
                statements::without_superuser(sql.into());
            }
            let mut rows = Vec::new();
            while let Some(piece) = script.rows().ok()? {
                rows.extend(piece);
            }
            items.push((item, rows));
        }
        Some(items)
    };
    (items(), sample_dump(chunks()).ok().map(|tables| format!("{tables:?}")))
}
