//! Access to an app's devices.

use std::sync::Arc;

use parking_lot::MutexGuard;
use takeback_error::Result;
use takeback_proto::api;
use takeback_sandbox::blocking;
use takeback_workspace::browser_storage::{listing, outline};
use tokio::sync::watch;

use super::device::{Device, PendingData, PendingMove};
use crate::{app::App, error::AppError, tables::devices::DeviceRows};

/// The id of the sandbox's own browser. No cookie's value looks like it.
pub(crate) const AGENT: &str = "agent";

/// The right to change an app's devices, and to add their snapshots to its object store.
pub struct Devices<'a> {
    pub(crate) app: &'a App,
    _lock: MutexGuard<'a, ()>,
}

impl App {
    /// The receiver is signalled whenever a device may have fallen behind.
    pub fn watch_browser_storage(&self) -> watch::Receiver<()> {
        self.browsers.changed.subscribe()
    }

    pub fn devices(&self) -> Devices<'_> {
        Devices { app: self, _lock: self.browsers.lock.lock() }
    }

    /// Neither wakes the app nor counts as using it.
    pub(crate) async fn with_devices<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Devices) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        blocking(move || work(&app.devices())).await
    }

    pub async fn browser_devices(self: &Arc<Self>) -> Result<Vec<api::Device>> {
        self.with_devices(|devices| {
            let describe = |device: Device| api::Device {
                awaits_restore: matches!(
                    device.pending,
                    Some(PendingMove { data: PendingData::Restore(_), .. })
                ),
                id: device.id,
                label: device.label,
                changed_at: device.changed_at,
                problem: device.problem,
            };
            Ok(devices.all()?.into_iter().map(describe).collect())
        })
        .await
    }

    /// The device's storage, as the device last sent it or was last given it.
    pub async fn browser_storage(self: &Arc<Self>, device: String) -> Result<api::BrowserStorage> {
        self.with_devices(move |devices| {
            let image = devices.image(&devices.get(&device)?.ok_or(AppError::NoSuchDevice)?)?;
            Ok(api::BrowserStorage {
                summary: outline::contents(&image).summary,
                tables: listing::tables(&image),
            })
        })
        .await
    }
}

impl Devices<'_> {
    pub(crate) fn get(&self, id: &str) -> Result<Option<Device>> {
        self.app.engine.record.read(|tables| tables.device(&self.app.id, id))
    }

    /// The device whose data changed last comes first.
    pub(crate) fn all(&self) -> Result<Vec<Device>> {
        let mut devices = self.app.engine.record.read(|tables| tables.devices(&self.app.id))?;
        devices.sort_by_key(|device| std::cmp::Reverse(device.changed_at));
        Ok(devices)
    }
}
