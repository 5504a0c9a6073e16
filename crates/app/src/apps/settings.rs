//! Server-wide settings that hold credentials.

use serde::{Serialize, de::DeserializeOwned};
use takeback_error::Result;
use takeback_record::Survives;

use crate::engine::Engine;

impl Engine {
    /// Reads a setting that is encrypted in the record.
    pub fn sealed_setting<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let sealed: Option<String> = self.record.read(|tables| tables.setting(name))?;
        Ok(sealed.and_then(|sealed| self.seal.decrypt(name, &sealed)))
    }

    pub fn set_sealed_setting(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.record
            .write(Survives::PowerCut, |tables| tables.set_setting(name, &self.seal.encrypt(name, value)))
    }

    /// Reads a credential that is made once and then kept with the data, such as the owner's token.
    pub fn setting_or_init<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        init: impl FnOnce() -> T,
    ) -> Result<T> {
        if let Some(value) = self.sealed_setting(name)? {
            return Ok(value);
        }
        self.record.write(Survives::PowerCut, |tables| {
            // Another server may have started at the same time.
            let sealed: Option<String> = tables.setting(name)?;
            let value = sealed.and_then(|sealed| self.seal.decrypt(name, &sealed)).unwrap_or_else(init);
            tables.set_setting(name, &self.seal.encrypt(name, &value)).map(|()| value)
        })
    }
}
