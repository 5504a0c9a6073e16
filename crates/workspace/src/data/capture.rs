//! Taking snapshots of the data stores in a sandbox. A store that has not changed costs only one request.

use takeback_error::Result;

use super::{
    driver::Timing,
    drivers::{drivers, drivers_outside_freeze},
    stores::Stores,
    view::LastCapture,
};
use crate::workspace::Workspace;

impl Workspace {
    /// Captures the stores that a freeze would stop, which today is the database. Under a freeze it does nothing.
    pub fn capture_database(&mut self) -> Result<()> {
        if self.is_frozen() {
            return Ok(());
        }
        let owner = &*self.owner.clone();
        for mut driver in drivers_outside_freeze(owner.data()) {
            let mut pack = owner.snapshots().writer();
            let taken = driver.capture(self, &mut pack);
            pack.finish()?;
            self.data.remember_capture(owner, driver.store(), taken)?;
        }
        Ok(())
    }

    /// Captures the other stores, and returns a snapshot of each. The database's is the one that was last captured.
    pub fn capture_data(&mut self) -> Result<Stores> {
        let owner = &*self.owner.clone();
        let (known, mut pack) = (owner.data(), owner.snapshots().writer());
        let mut found = known.stored;
        for mut driver in drivers() {
            let store = driver.store();
            found[store] = match driver.timing() {
                Timing::OutsideFreeze => match self.data.last_capture[store] {
                    LastCapture::Taken(snapshot) => snapshot,
                    LastCapture::NotTaken => continue,
                },
                _ if !driver.can_capture(&known) => continue,
                Timing::UnderFreeze => {
                    let taken = driver.capture(self, &mut pack);
                    self.data.or_last_snapshot(owner, store, taken)?
                }
                Timing::WithCode => driver.capture(self, &mut pack)?,
            };
        }
        pack.finish()?;
        Ok(found)
    }
}
