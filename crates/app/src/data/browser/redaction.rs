//! Getting a redacted text out of the browsers that store it. Otherwise their next save would bring it back.

use takeback_error::Result;
use takeback_history::Redactor;

use super::{
    device::Device,
    devices::{AGENT, Devices},
};

/// The browsers that hold a text.
#[derive(Default)]
pub struct Holders {
    /// Devices to store in the transaction of the redaction. Each then gets the server's clean copy of its storage.
    pub to_reset: Vec<Device>,
    /// Sentences that tell the maker where the text remains.
    pub remains: Vec<String>,
}

impl Devices<'_> {
    pub fn holders_of(&self, eraser: &Redactor) -> Result<Holders> {
        let mut holders = Holders::default();
        for device in self.all()?.into_iter().filter(|device| device.id != AGENT) {
            let label = &device.label;
            if device.problem.is_some() {
                holders
                    .remains
                    .push(format!("It may be in the preview's storage in {label}, which can't be read."));
            } else if eraser.data(&self.image(&device)?.text).is_some() {
                holders.remains.push(format!(
                    "It leaves the app's storage in {label} as soon as the preview is open there."
                ));
                // No address holds its data now, and a page that is open must not save again.
                let restores = device.restores + 1;
                holders.to_reset.push(Device {
                    host: String::new(),
                    restores,
                    holds_redacted: true,
                    ..device
                });
            }
        }
        Ok(holders)
    }
}
