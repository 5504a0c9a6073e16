//! Keeping the storage of a preview's pages right for head. None of it wakes the app or keeps it awake.

use std::sync::Arc;

use takeback_error::Result;
use takeback_proto::{EventKind, Sha, api::DataChoice, inspect::Capture, limits::MAX_DEVICES};
use takeback_record::Survives;
use takeback_workspace::Image;

use super::{
    device::Device,
    devices::{AGENT, Devices},
};
use crate::{app::App, tables::devices::DeviceRows};

/// A browser at one of an app's addresses.
#[derive(Clone)]
pub struct PreviewBrowser {
    pub device: String,
    pub label: String,
    pub host: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncStatus {
    InStep,
    /// Its storage is to be restored, or read again.
    Behind,
    /// Its storage has been restored since the page began.
    Stale,
}

pub enum CaughtUp {
    /// `session` is what sessionStorage should hold, for a tab that missed a restore.
    InStep { session: Option<String> },
    /// The device stays behind until [`App::confirm_restore`].
    Restore { image: String },
}

impl App {
    /// Admits a page that is loading, and gives how often its device has been restored. `None` means that the page
    /// must catch up before it runs the app.
    pub async fn admit_page(self: &Arc<Self>, browser: PreviewBrowser) -> Result<Option<u64>> {
        self.with_devices(move |devices| {
            Ok(match devices.get(&browser.device)? {
                Some(device) => {
                    (device.host == browser.host && devices.is_in_step(&device)).then_some(device.restores)
                }
                None => Some(0),
            })
        })
        .await
    }

    /// Saves the storage of a page that was admitted with `restores`. A stale page is ignored.
    pub async fn save_storage(
        self: &Arc<Self>,
        browser: PreviewBrowser,
        restores: u64,
        capture: Capture,
        on_load: bool,
    ) -> Result<()> {
        let app = self.clone();
        self.with_devices(move |devices| {
            match devices.get(&browser.device)? {
                Some(device) if device.restores != restores || device.host != browser.host => {}
                Some(mut device) => devices.receive(&mut device, &capture, on_load)?,
                None => {
                    let head = app.record().position.head;
                    let device = Device::new(&browser.device, &browser.label, &browser.host, head);
                    devices.receive(&mut Device { restores, ..device }, &capture, on_load)?;
                    devices.forget_the_oldest()?;
                }
            }
            app.compact_if_due();
            Ok(())
        })
        .await
    }

    /// Moves an open page's device to head, unless that takes a reload.
    pub async fn sync_page(self: &Arc<Self>, browser: PreviewBrowser, restores: u64) -> Result<SyncStatus> {
        self.with_devices(move |devices| {
            let Some(known) = devices.get(&browser.device)? else { return Ok(SyncStatus::InStep) };
            if known.restores != restores || known.host != browser.host {
                return Ok(SyncStatus::Stale);
            }
            let (mut device, head) = (known.clone(), devices.app.record().position.head);
            if !devices.is_in_step(&device) {
                let data = devices.choose(&mut device, head, DataChoice::Auto)?.data();
                if data != device.snapshot || devices.reads_differently(device.version, head)? {
                    return Ok(SyncStatus::Behind);
                }
                devices.arrive(&mut device, head, data);
            }
            devices.join_turn(&mut device);
            if device != known {
                devices.put(&device, Survives::Crash)?;
            }
            Ok(SyncStatus::InStep)
        })
        .await
    }

    /// Catches up a page that was not admitted, and so runs none of the app's code. Its storage is saved first.
    pub async fn catch_up_page(
        self: &Arc<Self>,
        browser: PreviewBrowser,
        capture: Capture,
    ) -> Result<CaughtUp> {
        self.with_devices(move |devices| match devices.get(&browser.device)? {
            Some(device) => devices.catch_up(device, &browser.host, &capture),
            None => Ok(CaughtUp::InStep { session: None }),
        })
        .await
    }

    pub async fn confirm_restore(self: &Arc<Self>, browser: PreviewBrowser) -> Result<()> {
        self.with_devices(move |devices| match devices.get(&browser.device)? {
            Some(device) => {
                devices.put(&Device { host: browser.host, holds_redacted: false, ..device }, Survives::Crash)
            }
            None => Ok(()),
        })
        .await
    }

    /// What a version's code finds on a device, for running it somewhere else. `None` if it is empty.
    pub async fn storage_of_version(
        self: &Arc<Self>,
        device: String,
        version: Sha,
    ) -> Result<Option<String>> {
        self.with_devices(move |devices| {
            let Some(mut device) = devices.get(&device)? else { return Ok(None) };
            let image = if version == devices.app.record().position.head {
                devices.image_for_head(&mut device)?
            } else {
                let snapshot = devices.choose(&mut device, version, DataChoice::Restore)?.data();
                Image::load(devices.app.snapshots.objects(), snapshot)?
            };
            Ok((!image.is_empty()).then_some(image.text))
        })
        .await
    }
}

impl Devices<'_> {
    fn catch_up(&self, mut device: Device, host: &str, capture: &Capture) -> Result<CaughtUp> {
        let is_same_host = device.host == host;
        if is_same_host && self.is_in_step(&device) {
            return Ok(CaughtUp::InStep { session: self.image(&device)?.session() });
        }
        if is_same_host {
            self.receive(&mut device, capture, false)?;
        } else if !device.holds_redacted {
            self.put_aside(&mut device, capture)?;
        }
        let head = self.app.record().position.head;
        let data = self.choose(&mut device, head, DataChoice::Auto)?.data();
        let restores = device.problem.is_none() && (data != device.snapshot || !is_same_host);
        self.arrive(&mut device, head, data);
        if !restores {
            self.put(&Device { host: host.into(), ..device }, Survives::Crash)?;
            return Ok(CaughtUp::InStep { session: None });
        }
        let image = self.image(&device)?.text;
        // The browser is about to lose its own copy of what was just saved.
        self.put(
            &Device { host: String::new(), restores: device.restores + 1, ..device },
            Survives::PowerCut,
        )?;
        Ok(CaughtUp::Restore { image })
    }

    /// A new address holds nothing, and an interrupted restore left half of something. Whatever is there is
    /// listed among the snapshots, but is not the device's data.
    fn put_aside(&self, device: &mut Device, capture: &Capture) -> Result<()> {
        let received = match capture {
            Capture::Image(text) => Image::receive(text, &Image::empty()).ok(),
            Capture::Problem(_) => None,
        };
        let Some(image) = received else { return self.receive(device, capture, false) };
        device.problem = None;
        let Some(stray) = image.store(self.app.snapshots.objects())? else { return Ok(()) };
        let last_seen = self.last_seen(device, device.version)?;
        self.app.transact(Survives::Crash, |_, tables| {
            let add =
                |snapshot| tables.add_browser_snapshot(&self.app.id, &device.row(device.version, snapshot));
            add(Some(stray)).and_then(|()| add(last_seen))
        })
    }

    /// Each move looks at every device, so their number is limited. A forgotten device's snapshots stay.
    fn forget_the_oldest(&self) -> Result<()> {
        for mut device in self.all()?.into_iter().filter(|device| device.id != AGENT).skip(MAX_DEVICES) {
            self.leave_ended_turn(&mut device)?;
            self.keep(&mut device, false)?;
            let message = format!(
                "The preview has stored data on more than {MAX_DEVICES} devices, so undo no longer follows the \
                 one that has gone unused the longest: {}. Its snapshots stay.",
                device.label
            );
            self.app.transact(Survives::Crash, |_, tables| {
                tables.remove_device(&self.app.id, &device.id)?;
                self.app.log(tables, EventKind::Notice { message })
            })?;
        }
        Ok(())
    }
}
