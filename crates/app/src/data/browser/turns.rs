//! Browser storage in a turn: whose change it is, what the checks get, and the agent's own browser.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{Sha, api::DataChoice, inspect::Capture};
use takeback_record::Survives;
use takeback_workspace::{Image, browser_storage::outline};

use super::{
    device::{Device, OpenTurn},
    devices::{AGENT, Devices},
};
use crate::{
    app::App,
    tables::{devices::DeviceRows, turns::TurnRows},
};

impl Device {
    pub(crate) fn has_left_base(&self) -> bool {
        self.trial.as_ref().is_some_and(|trial| trial.has_left_base)
    }
}

impl Devices<'_> {
    pub(crate) fn join_turn(&self, device: &mut Device) {
        let record = self.app.record();
        if device.trial.is_none() && device.version == record.position.head {
            let trial = |turn| OpenTurn { turn, has_left_base: false, was_migrated: false, lost_rows: None };
            device.trial = record.open_turn.clone().map(trial);
        }
    }

    /// Once the turn is over, gives what the device holds to the version that it made, accepted or put aside.
    pub(crate) fn close_trial(&self, device: &mut Device) -> Result<()> {
        let open_turn = self.app.record().open_turn.clone();
        let Some(trial) = device.trial.take_if(|trial| open_turn.as_ref() != Some(&trial.turn)) else {
            return Ok(());
        };
        if !trial.has_left_base {
            return Ok(());
        }
        let (base, as_before) = (device.version, self.last_seen(device, device.version)?);
        let turn = self.app.engine.record.read(|tables| tables.turn(&self.app.id, &trial.turn))?;
        match turn.and_then(|record| Some((record.turn.sha?, record.turn.repairs))) {
            Some((made, repairs)) => {
                device.version = made;
                self.keep(device, trial.was_migrated)?;
                // The open page has run every draft of the turn. The final code gets the data that a draft spoilt.
                if trial.lost_rows.is_some_and(|lost_rows| lost_rows || repairs > 0) {
                    device.order(made, as_before);
                }
            }
            // The code that changed the data is gone again.
            None if trial.was_migrated => {
                self.keep(device, false)?;
                device.order(base, as_before);
            }
            None => {}
        }
        self.put(device, Survives::Crash)
    }

    /// A hot update keeps the rows that a page has in memory. Code that loads them differently must load them.
    pub(crate) fn reads_differently(&self, from: Sha, to: Sha) -> Result<bool> {
        let turns = self.app.engine.record.read(|tables| tables.rereading_turns(&self.app.id))?;
        let is_crossed = || {
            let timeline = self.app.timeline();
            timeline
                .crossed(from, to)
                .iter()
                .filter_map(|version| version.turn_id.as_ref())
                .any(|turn| turns.contains(turn))
        };
        Ok(!turns.is_empty() && is_crossed())
    }

    /// What head's code is to find on the device. In a turn, that is before any of its code has changed it.
    pub(crate) fn image_for_head(&self, device: &mut Device) -> Result<Image> {
        let head = self.app.record().position.head;
        let snapshot = match self.is_in_step(device) {
            true if device.has_left_base() => self.last_seen(device, head)?,
            true => return self.image(device),
            false => self.choose(device, head, DataChoice::Auto)?.data(),
        };
        Image::load(self.app.snapshots.objects(), snapshot)
    }
}

impl App {
    /// Of the maker's devices, the one with the most rows. `None` if none has any data.
    pub async fn storage_to_check(self: &Arc<Self>) -> Result<Option<String>> {
        const LATEST_DEVICES: usize = 5;
        self.with_devices(|devices| {
            let makers = devices.all()?.into_iter().filter(|device| device.id != AGENT).take(LATEST_DEVICES);
            let images =
                makers.map(|mut device| devices.image_for_head(&mut device)).collect::<Result<Vec<_>>>()?;
            let with_data = images.into_iter().filter(|image| !image.places.is_empty());
            Ok(with_data.rev().max_by_key(outline::rows).map(|image| image.text))
        })
        .await
    }

    /// The open turn's code loads the stored data in a new way.
    pub async fn note_rereading(self: &Arc<Self>) -> Result<()> {
        self.with_devices(|Devices { app, .. }| {
            app.transact(Survives::Crash, |record, tables| {
                record.open_turn.iter().try_for_each(|turn| tables.add_rereading_turn(&app.id, turn))
            })
        })
        .await
    }

    /// What the agent's browser is to hold as a turn opens. `None` if it has never stored anything.
    pub async fn storage_for_agent(self: &Arc<Self>) -> Result<Option<String>> {
        self.with_devices(|devices| {
            let Some(mut device) = devices.get(AGENT)? else { return Ok(None) };
            let head = devices.app.record().position.head;
            let data = devices.choose(&mut device, head, DataChoice::Auto)?.data();
            devices.arrive(&mut device, head, data);
            devices.put(&device, Survives::Crash)?;
            if device.problem.is_some() { Ok(None) } else { Ok(Some(devices.image(&device)?.text)) }
        })
        .await
    }

    /// Nobody but the turn uses that browser.
    pub async fn save_agent_storage(self: &Arc<Self>, capture: Capture) -> Result<()> {
        self.with_devices(move |devices| {
            let new = || Device::new(AGENT, "the agent's browser", "", devices.app.record().position.head);
            devices.take(&mut devices.get(AGENT)?.unwrap_or_else(new), &capture, true)
        })
        .await
    }
}
