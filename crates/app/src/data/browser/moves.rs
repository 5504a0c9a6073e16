//! Browser storage in a move, a fork, or the restoring of a snapshot.

use takeback_error::{Error, Result};
use takeback_proto::{
    AppId, Sha,
    api::{DataChoice, DataOutcome, DataStore},
};
use takeback_record::{Survives, Tables};
use takeback_workspace::{Ruling, misfit_warning};

use super::{
    device::Device,
    devices::{AGENT, Devices},
    rule::Choice,
};
use crate::{
    error::AppError,
    tables::{data::DataSnapshot, devices::DeviceRows},
};

impl Devices<'_> {
    /// Notes a move that was committed under this lock. It reports on each device that is restored, and on the one
    /// that was used last. If this fails, the devices still follow the data rule when they ask.
    pub(crate) fn follow_move(self, choice: DataChoice) -> Vec<DataOutcome> {
        let follow = || {
            let (mut outcomes, head) = (Vec::new(), self.app.record().position.head);
            let devices = self.all()?;
            let are_several = devices.iter().filter(|device| device.id != AGENT).count() > 1;
            for mut device in devices {
                let mut chosen = self.choose(&mut device, head, choice)?;
                let for_attempt = self.ruling_for_attempt(&mut device, head)?;
                let is_decided = choice != DataChoice::Auto || for_attempt.is_some();
                if let Some(ruling) = for_attempt.filter(|_| choice == DataChoice::Auto) {
                    chosen.ruling = ruling;
                }
                if is_decided || chosen.data() != chosen.kept || device.pending.is_some() {
                    device.set_pending(head, chosen.data());
                    self.put(&device, Survives::PowerCut)?;
                }
                let has_data = chosen.kept.or(chosen.last_seen).is_some() || device.problem.is_some();
                if device.id != AGENT && has_data && (outcomes.is_empty() || chosen.data() != chosen.kept) {
                    let misfit = misfit_warning(
                        self.app.snapshots.objects(),
                        DataStore::Browser,
                        chosen.last_seen,
                        chosen.kept,
                    );
                    outcomes.push(self.outcome(&device, chosen, are_several)?.warning_of(misfit));
                }
            }
            Ok(outcomes)
        };
        follow().unwrap_or_else(|error: Error| {
            let reason = format!("It could not be looked at. {}", error.for_user());
            vec![DataOutcome::new(DataStore::Browser, false, reason, None)]
        })
    }

    /// Refuses snapshots that [`restore`](Self::restore) could not put back.
    pub(crate) fn check_restorable(&self, snapshots: &[DataSnapshot]) -> Result<()> {
        for (index, snapshot) in snapshots.iter().enumerate() {
            if snapshots[..index].iter().any(|earlier| earlier.device == snapshot.device) {
                return Err(AppError::DeviceNamedTwice.into());
            }
            if let Some(Device { label, problem: Some(problem), .. }) = self.get(&snapshot.device)? {
                return Err(AppError::DeviceUnsaved { label, problem }.into());
            }
        }
        Ok(())
    }

    /// Each snapshot goes to the device that it came from, as soon as that has the preview open.
    pub(crate) fn restore(&self, snapshots: &[DataSnapshot]) -> Result<Vec<DataOutcome>> {
        let head = self.app.record().position.head;
        let restore = |wanted: &DataSnapshot| {
            let forgotten = || Device::new(&wanted.device, "a browser", "", head);
            let mut device = self.get(&wanted.device)?.unwrap_or_else(forgotten);
            let kept = self.choose(&mut device, head, DataChoice::Auto)?.data();
            device.set_pending(head, wanted.snapshot);
            self.put(&device, Survives::PowerCut)?;
            self.app.browsers.notify_pages();
            let ruling = Ruling::restore("You chose to restore it.");
            self.outcome(&device, Choice { kept, last_seen: wanted.snapshot, ruling }, false)
        };
        snapshots.iter().map(restore).collect()
    }

    fn outcome(&self, device: &Device, chosen: Choice, names_device: bool) -> Result<DataOutcome> {
        let Choice { kept, last_seen, ruling } = chosen;
        let differ = kept != last_seen;
        let other = if ruling.restores { kept } else { last_seen };
        let find = |tables: Tables| tables.id_of_browser_snapshot(&self.app.id, &device.id, other);
        let reason = if differ || device.problem.is_some() {
            &ruling.reason
        } else {
            "It is the same in both versions."
        };
        let reason = if names_device { format!("{reason} ({})", device.label) } else { reason.into() };
        let other = if differ { self.app.engine.record.read(find)? } else { None };
        Ok(DataOutcome::new(DataStore::Browser, ruling.restores && differ, reason, other))
    }

    /// The devices for a fork. A fork has a new address, so each device is given its data on its first visit.
    pub fn for_fork(&self, version: Sha) -> Result<Vec<Device>> {
        let is_head = version == self.app.record().position.head;
        let copy = |mut device: Device| {
            // What can't be saved can't be copied either, but an earlier snapshot can.
            let chosen = self.choose(
                &mut device,
                version,
                if is_head { DataChoice::Auto } else { DataChoice::Restore },
            )?;
            let snapshot =
                if device.problem.is_some() { self.last_seen(&device, version)? } else { chosen.data() };
            Ok(Device {
                snapshot,
                changed_at: device.changed_at,
                ..Device::new(&device.id, &device.label, "", version)
            })
        };
        self.all()?.into_iter().map(copy).collect()
    }
}

impl Device {
    pub fn add_to(&self, tables: Tables, fork: &AppId) -> Result<()> {
        tables.add_browser_snapshot(fork, &self.row(self.version, self.snapshot))?;
        tables.put_device(fork, self, None)
    }
}
