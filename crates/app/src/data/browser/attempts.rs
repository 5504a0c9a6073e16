//! What the maker entered in an attempt's preview, when that attempt is kept.
//!
//! Browser storage has no rows to merge. So a device takes the attempt's storage only if its own has not changed since
//! the attempt began. Otherwise it keeps its own, and the attempt's is offered as the other choice.

use takeback_error::Result;
use takeback_proto::{
    Sha,
    api::{DataChoice, DataStore},
};
use takeback_record::Survives;
use takeback_workspace::Ruling;

use super::{
    device::{Device, Handover},
    devices::{AGENT, Devices},
};
use crate::tables::{
    data::{DataSnapshot, SnapshotRows},
    devices::DeviceRows,
};

impl Devices<'_> {
    /// Prepares a move to `version`, which holds the work of the attempt that has these devices.
    pub fn take_from_attempt(&self, attempt: &Devices, version: Sha) -> Result<()> {
        let (app, copy) = (self.app, attempt.app);
        let [head, its_head] = [app, copy].map(|app| app.record().position.head);
        for mut theirs in attempt.all()?.into_iter().filter(|it| it.id != AGENT && it.problem.is_none()) {
            let data = attempt.choose(&mut theirs, its_head, DataChoice::Auto)?.data();
            let (began_with, migrated_in) = copy.engine.record.read(|tables| {
                Ok((
                    tables.first_browser_snapshot(&copy.id, &theirs.id)?,
                    tables.versions_that_changed(&copy.id, DataStore::Browser, &theirs.id)?,
                ))
            })?;
            if data == began_with {
                continue;
            }
            app.copy_snapshots_from(copy, data)?;
            let known =
                self.get(&theirs.id)?.unwrap_or_else(|| Device::new(&theirs.id, &theirs.label, "", head));
            let device = Device { handover: Some(Handover { version, began_with }), ..known };
            let seen = DataSnapshot { by_turn: migrated_in.contains(&its_head), ..device.row(version, data) };
            app.transact(Survives::PowerCut, |_, tables| {
                tables.add_browser_snapshot(&app.id, &seen)?;
                tables.put_device(&app.id, &device, None)
            })?;
        }
        Ok(())
    }

    /// Takes the place of the data rule, once, if head has just moved to the attempt that was prepared for.
    pub(crate) fn ruling_for_attempt(&self, device: &mut Device, head: Sha) -> Result<Option<Ruling>> {
        let Some(handover) = device.handover.take_if(|it| it.version == head) else { return Ok(None) };
        let base = self.app.version(head)?.parent.unwrap_or(head);
        Ok(Some(match self.choose(device, base, DataChoice::Auto)?.data() == handover.began_with {
            true => Ruling::restore("It came with the attempt."),
            false => {
                Ruling::keep("It had changed in the app too, so it does not have the attempt's entries.")
            }
        }))
    }
}
