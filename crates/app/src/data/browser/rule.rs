//! What a device holds, and what it should hold at another version.

use std::collections::HashMap;

use takeback_error::Result;
use takeback_proto::{
    EventKind, Sha, Topic,
    api::{DataChoice, DataStore},
    inspect::Capture,
    text::shorten,
};
use takeback_record::{Survives, now};
use takeback_workspace::{Image, Ruling, browser_storage::outline, rule_by_shape};

use super::{
    device::{DataInTurn, Device, OpenTurn, PendingData, PendingMove},
    devices::Devices,
};
use crate::{
    data::rule::StoreMove,
    tables::{
        data::DataSnapshot,
        devices::{DeviceRows, LastSeen},
    },
};

/// The two snapshots that a device could hold at a version, and which of them it is to be.
pub(crate) struct Choice {
    pub kept: Option<Sha>,
    pub last_seen: Option<Sha>,
    pub ruling: Ruling,
}

impl Choice {
    pub(crate) fn data(&self) -> Option<Sha> {
        if self.ruling.restores { self.last_seen } else { self.kept }
    }
}

impl Devices<'_> {
    pub(crate) fn put(&self, device: &Device, survives: Survives) -> Result<()> {
        self.app.transact(survives, |_, tables| tables.put_device(&self.app.id, device, None))?;
        self.app.hint(Topic::BrowserStorage);
        Ok(())
    }

    pub(crate) fn image(&self, device: &Device) -> Result<Image> {
        let copy = self.app.engine.record.read(|tables| tables.working_copy(&self.app.id, &device.id))?;
        match copy.filter(|_| device.has_working_copy).and_then(|text| Image::parse(text).ok()) {
            Some(image) => Ok(image),
            None => Image::load(self.app.snapshots.objects(), device.snapshot),
        }
    }

    /// Whether the device is at head, and nothing has happened that could call for other data.
    pub(crate) fn is_in_step(&self, device: &Device) -> bool {
        let record = self.app.record();
        device.version == record.position.head
            && device.pending.is_none()
            && device.open_turn.as_ref().is_none_or(|open| record.open_turn.as_ref() == Some(&open.turn))
    }

    /// Saves what the device holds now. `on_load` says that new code made the change, and not the maker.
    pub(crate) fn receive(&self, device: &mut Device, capture: &Capture, on_load: bool) -> Result<()> {
        let before = self.image(device)?;
        let received = match capture {
            Capture::Image(text) => Image::receive(text, &before),
            Capture::Problem(problem) => Err(shorten(problem, 300)),
        };
        let image = match received {
            Ok(image) if image.text == before.text && device.problem.is_none() => return Ok(()),
            Ok(image) => image,
            Err(problem) => return self.note_problem(device, problem),
        };
        let is_migration = on_load && outline::is_migration(&before, &image);
        let lost_shape =
            || outline::contents(&before).shape.lost_in(&outline::contents(&image).shape).is_some();
        let breaks_shape = is_migration || lost_shape();

        self.join_turn(device);
        if (breaks_shape || before.is_empty()) && !device.has_left_base() {
            self.keep(device, false)?;
        }
        if let Some(OpenTurn { data, .. }) = &mut device.open_turn {
            *data = match *data {
                earlier if is_migration => DataInTurn::Migrated {
                    lost_rows: matches!(earlier, DataInTurn::Migrated { lost_rows: true })
                        || outline::rows(&image) < outline::rows(&before),
                },
                DataInTurn::Migrated { .. } if !on_load => DataInTurn::MigratedThenEdited,
                DataInTurn::FitsBase if breaks_shape => DataInTurn::Reshaped,
                unchanged => unchanged,
            };
        }
        (device.has_working_copy, device.problem, device.changed_at) = (true, None, now());
        self.app.transact(Survives::Crash, |_, tables| {
            tables.put_device(&self.app.id, device, Some(&image.text))
        })?;
        self.app.hint(Topic::BrowserStorage);
        if is_migration && device.open_turn.is_none() { self.keep(device, true) } else { Ok(()) }
    }

    fn note_problem(&self, device: &mut Device, problem: String) -> Result<()> {
        let message = format!(
            "The app's storage in {} is not being saved: {problem}. Until it can be, undo leaves it as it is.",
            device.label
        );
        if device.problem.replace(problem).is_none() {
            self.app.tell(EventKind::Notice { message });
        }
        self.put(device, Survives::Crash)
    }

    /// Stores the device's data as a lasting snapshot, which becomes what its version last saw.
    pub(crate) fn keep(&self, device: &mut Device, by_turn: bool) -> Result<()> {
        let app = self.app;
        if device.has_working_copy {
            device.snapshot = self.image(device)?.store(app.snapshots.objects())?;
        } else if !by_turn && self.seen_by(device, device.version)? == LastSeen::Held(device.snapshot) {
            return Ok(());
        }
        device.has_working_copy = false;
        app.transact(Survives::Crash, |_, tables| {
            tables.add_browser_snapshot(
                &app.id,
                &DataSnapshot { by_turn, ..device.row(device.version, device.snapshot) },
            )?;
            tables.put_device(&app.id, device, None)
        })
    }

    /// Applies the data rule to a move from the device's version to `to`. It first keeps what the device holds.
    pub(crate) fn choose(&self, device: &mut Device, to: Sha, choice: DataChoice) -> Result<Choice> {
        self.leave_ended_turn(device)?;
        if !device.has_left_base() {
            self.keep(device, false)?;
        }
        let (from, kept) = match device.pending {
            Some(PendingMove { version, data: PendingData::Restore(snapshot) }) => (version, snapshot),
            Some(PendingMove { version, data: PendingData::Keep }) => (version, device.snapshot),
            None => (device.version, device.snapshot),
        };
        if let Some(problem) = &device.problem {
            let ruling = Ruling::keep(format!("It can't be saved, so it was left alone: {problem}."));
            return Ok(Choice { kept: device.snapshot, last_seen: device.snapshot, ruling });
        }
        let (store, last_seen) = (DataStore::Browser, self.last_seen(device, to)?);
        let ruling =
            match (StoreMove { store, device: &device.id, from, to, choice }).ruling_by_history(self.app)? {
                Some(ruling) => ruling,
                None => rule_by_shape(self.app.snapshots.objects(), store, last_seen, kept)?,
            };
        Ok(Choice { kept, last_seen, ruling })
    }

    /// A version that the device never ran has the data of the nearest one before it that it did.
    pub(crate) fn last_seen(&self, device: &Device, version: Sha) -> Result<Option<Sha>> {
        if let LastSeen::Held(snapshot) = self.seen_by(device, version)? {
            return Ok(snapshot);
        }
        let seen: HashMap<_, _> =
            self.app.engine.record.read(|tables| tables.browser_snapshots(&self.app.id, &device.id))?;
        let timeline = self.app.timeline();
        let mut way_back = std::iter::successors(Some(version), |&sha| timeline.get(sha)?.parent);
        Ok(way_back.find_map(|sha| seen.get(&sha).copied()).flatten())
    }

    fn seen_by(&self, device: &Device, version: Sha) -> Result<LastSeen> {
        self.app.engine.record.read(|tables| tables.browser_snapshot_of(&self.app.id, &device.id, version))
    }

    /// Notes that the device is at head from now on, with this data.
    pub(crate) fn arrive(&self, device: &mut Device, head: Sha, data: Option<Sha>) {
        if data != device.snapshot {
            (device.snapshot, device.has_working_copy, device.changed_at) = (data, false, now());
        }
        (device.version, device.pending) = (head, None);
        self.join_turn(device);
    }
}
