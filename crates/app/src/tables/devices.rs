//! The devices that hold an app's browser storage, and their rows among its snapshots.

use std::collections::{HashMap, HashSet};

use easy_ext::ext;
use takeback_error::Result;
use takeback_proto::{AppId, Sha, TurnId};
use takeback_record::{Columns, Json, Millis, Tables, Text};

use super::data::DataSnapshot;
use crate::data::browser::device::Device;

/// What a version last saw on a device.
#[derive(PartialEq)]
pub enum LastSeen {
    NeverRan,
    /// `None` if the storage was empty.
    Held(Option<Sha>),
}

#[ext(DeviceRows)]
pub impl Tables<'_> {
    fn device(self, app: &AppId, id: &str) -> Result<Option<Device>> {
        let sql = "SELECT state FROM devices WHERE app = ? AND id = ?";
        self.one(sql, (Text(app), id), |row| Ok(row.get::<_, Json<_>>(0)?.0))
    }

    fn devices(self, app: &AppId) -> Result<Vec<Device>> {
        self.all("SELECT state FROM devices WHERE app = ?", [Text(app)], |row| {
            Ok(row.get::<_, Json<_>>(0)?.0)
        })
    }

    fn put_device(self, app: &AppId, device: &Device, new_working_copy: Option<&str>) -> Result<()> {
        let sql = "INSERT INTO devices VALUES (?1, ?2, ?3) ON CONFLICT (app, id) DO UPDATE SET state = ?3";
        self.run(sql, (Text(app), &device.id, Json(device)))?;
        match new_working_copy {
            Some(image) => self.run(
                "INSERT INTO working_copies VALUES (?1, ?2, ?3)
                 ON CONFLICT (app, device) DO UPDATE SET image = ?3",
                (Text(app), &device.id, image),
            ),
            None if device.has_working_copy => Ok(()),
            None => {
                self.run("DELETE FROM working_copies WHERE app = ? AND device = ?", (Text(app), &device.id))
            }
        }
    }

    fn remove_device(self, app: &AppId, id: &str) -> Result<()> {
        self.run("DELETE FROM devices WHERE app = ? AND id = ?", (Text(app), id))
    }

    fn working_copy(self, app: &AppId, device: &str) -> Result<Option<String>> {
        let sql = "SELECT image FROM working_copies WHERE app = ? AND device = ?";
        self.one(sql, (Text(app), device), |row| row.get(0))
    }

    /// Notes a turn that changed how the app loads its browser storage.
    fn add_rereading_turn(self, app: &AppId, turn: &TurnId) -> Result<()> {
        self.run("INSERT INTO rereading_turns VALUES (?, ?) ON CONFLICT DO NOTHING", (Text(app), Text(turn)))
    }

    fn rereading_turns(self, app: &AppId) -> Result<HashSet<TurnId>> {
        let turns =
            self.all("SELECT turn FROM rereading_turns WHERE app = ?", [Text(app)], |row| row.text("turn"));
        Ok(turns?.into_iter().collect())
    }

    /// Even empty storage gets a row, or its version would seem to have the data of the one before.
    fn add_browser_snapshot(self, app: &AppId, seen: &DataSnapshot) -> Result<()> {
        let DataSnapshot { version, device, snapshot, by_turn, at, .. } = seen;
        self.run(
            "INSERT INTO data_snapshots (app, version, store, device, snapshot, by_turn, at)
             VALUES (?, ?, 'browser', ?, ?, ?, ?)",
            (Text(app), Text(version), device, Text(snapshot), by_turn, Millis(*at)),
        )
    }

    fn browser_snapshot_of(self, app: &AppId, device: &str, version: Sha) -> Result<LastSeen> {
        let sql = "SELECT snapshot FROM data_snapshots
                   WHERE app = ? AND version = ? AND store = 'browser' AND device = ? ORDER BY id DESC LIMIT 1";
        let held = self.one(sql, (Text(app), Text(version), device), |row| row.maybe_text("snapshot"))?;
        Ok(held.map_or(LastSeen::NeverRan, LastSeen::Held))
    }

    fn first_browser_snapshot(self, app: &AppId, device: &str) -> Result<Option<Sha>> {
        let sql = "SELECT snapshot FROM data_snapshots
                   WHERE app = ? AND store = 'browser' AND device = ? ORDER BY id LIMIT 1";
        Ok(self.one(sql, (Text(app), device), |row| row.maybe_text("snapshot"))?.flatten())
    }

    /// What each version last saw on the device.
    fn browser_snapshots(self, app: &AppId, device: &str) -> Result<HashMap<Sha, Option<Sha>>> {
        let sql = "SELECT version, snapshot FROM data_snapshots
                   WHERE app = ? AND store = 'browser' AND device = ? ORDER BY id";
        let rows =
            self.all(sql, (Text(app), device), |row| Ok((row.text("version")?, row.maybe_text("snapshot")?)));
        Ok(rows?.into_iter().collect())
    }

    fn id_of_browser_snapshot(self, app: &AppId, device: &str, snapshot: Option<Sha>) -> Result<Option<u64>> {
        let sql = "SELECT id FROM data_snapshots
                   WHERE app = ? AND store = 'browser' AND device = ?
                   AND snapshot IS NOT DISTINCT FROM ? ORDER BY id LIMIT 1";
        self.one(sql, (Text(app), device, Text(snapshot)), |row| row.count("id"))
    }
}
