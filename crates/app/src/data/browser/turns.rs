//! Browser storage in a turn: whose change it is, what the checks get, and the agent's own browser.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{Sha, api::DataChoice, inspect::Capture};
use takeback_record::Survives;
use takeback_workspace::{Image, browser_storage::outline};

use super::{
    device::{DataInTurn, Device, OpenTurn},
    devices::{AGENT, Devices},
};
use crate::{
    app::App,
    tables::{devices::DeviceRows, turns::TurnRows},
};

impl Devices<'_> {
    pub(crate) fn join_turn(&self, device: &mut Device) {
        let record = self.app.record();
        if device.open_turn.is_none() && device.version == record.position.head {
            device.open_turn =
                record.open_turn.clone().map(|turn| OpenTurn { turn, data: DataInTurn::FitsBase });
        }
    }

    /// Once the turn is over, gives what the device holds to the version that it made, accepted or put aside.
    pub(crate) fn leave_ended_turn(&self, device: &mut Device) -> Result<()> {
        let open_turn = self.app.record().open_turn.clone();
        let Some(joined) = device.open_turn.take_if(|joined| open_turn.as_ref() != Some(&joined.turn)) else {
            return Ok(());
        };
        if joined.data == DataInTurn::FitsBase {
            return Ok(());
        }
        let (base, as_before) = (device.version, self.last_seen(device, device.version)?);
        let turn = self.app.engine.record.read(|tables| tables.turn(&self.app.id, &joined.turn))?;
        match turn.and_then(|record| Some((record.turn.sha?, record.turn.repairs))) {
            Some((made, repairs)) => {
                device.version = made;
                self.keep(device, joined.data.was_migrated())?;
                // The open page ran each draft of the turn's code, and an early one may have spoilt the data. So
                // the final code gets the data from before the turn, and migrates it again.
                if matches!(joined.data, DataInTurn::Migrated { lost_rows } if lost_rows || repairs > 0) {
                    device.set_pending(made, as_before);
                }
            }
            // The code that changed the data is gone again.
            None if joined.data.was_migrated() => {
                self.keep(device, false)?;
                device.set_pending(base, as_before);
            }
            None => {}
        }
        self.put(device, Survives::Crash)
    }

    /// Whether a turn between the two versions changed how the data is loaded. The page must then reload, since a
    /// hot update keeps the rows that it has in memory.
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
    /// The storage for the checks: that of the maker's device with the most rows. `None` if none has any data.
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

    /// Notes that the open turn's code loads the stored data in a new way.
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

    /// Only the turn uses the agent's browser, so every change there counts as the code's.
    pub async fn save_agent_storage(self: &Arc<Self>, capture: Capture) -> Result<()> {
        self.with_devices(move |devices| {
            let new = || Device::new(AGENT, "the agent's browser", "", devices.app.record().position.head);
            devices.receive(&mut devices.get(AGENT)?.unwrap_or_else(new), &capture, true)
        })
        .await
    }
}
