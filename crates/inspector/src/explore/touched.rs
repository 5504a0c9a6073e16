//! Guessing which controls a turn has touched, from the text of the files that it changed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use takeback_proto::guest::layout::APP;

use super::view::Control;

const MAX_FILES: usize = 50;
const MAX_BYTES: u64 = 100_000;

/// The files' paths and text, in lower case.
#[derive(Default)]
pub struct Touched(String);

impl Touched {
    pub fn read(files: &[String]) -> Self {
        let mut text = String::new();
        for file in files.iter().filter(|file| !file.ends_with(".json")).take(MAX_FILES) {
            text += file;
            // A file that is gone, or is no text, adds only its path.
            File::open(Path::new(APP).join(file))
                .and_then(|it| it.take(MAX_BYTES).read_to_string(&mut text))
                .ok();
        }
        Self(text.to_lowercase())
    }

    /// Whether the files name the control, or the page that it leads to.
    pub fn names(&self, control: &Control) -> bool {
        let page = control.page.as_ref().and_then(|page| page.split(['/', '#']).find(|part| part.len() > 2));
        page.into_iter().chain([control.name.as_str()]).any(|words| self.0.contains(&words.to_lowercase()))
    }
}
