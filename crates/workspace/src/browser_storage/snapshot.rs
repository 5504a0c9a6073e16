//! Storing a browser's storage in an object store, and loading it again.

use takeback_error::Result;
use takeback_history as history;
use takeback_history::{Chunked, Objects};
use takeback_proto::Sha;

use super::{image::Image, outline};

impl Image {
    pub fn store(&self, objects: &Objects) -> Result<Option<Sha>> {
        if self.is_empty() {
            return Ok(None);
        }
        let mut pack = objects.writer();
        let mut stream = Chunked::write(self.text.as_bytes(), &mut pack)?;
        stream.note = outline::contents(self).to_note();
        let sha = stream.store(&mut pack)?;
        pack.finish()?;
        Ok(Some(sha))
    }

    pub fn load(objects: &Objects, snapshot: Option<Sha>) -> Result<Self> {
        let Some(sha) = snapshot else { return Ok(Self::empty()) };
        let chunks = Chunked::load(objects, sha)?.read(objects)?.collect::<Result<Vec<_>, _>>()?;
        let parsed = Self::parse(String::from_utf8_lossy(&chunks.concat()).into());
        Ok(parsed.map_err(|error| history::Error::Corrupt { sha, reason: error.to_string() })?)
    }
}
