//! The journeys in the app's folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use takeback_proto::api::{JOURNEYS_FOLDER, JourneyStep, SavedJourney};
use takeback_proto::guest::layout::APP;
use takeback_proto::limits::{MAX_JOURNEY_BYTES, MAX_JOURNEYS};

use crate::error::{Error, Result};

/// In the order of their files' names.
pub fn list() -> Vec<SavedJourney> {
    names().into_iter().take(MAX_JOURNEYS).filter_map(|file| read(file).ok()).collect()
}

/// Those that a journey signs in as.
pub fn roles() -> Vec<String> {
    list().iter().filter_map(|journey| journey.role().map(Into::into)).collect()
}

pub fn read(file: String) -> io::Result<SavedJourney> {
    let mut content = Vec::new();
    File::open(Path::new(APP).join(&file))?.take(MAX_JOURNEY_BYTES as u64 + 1).read_to_end(&mut content)?;
    Ok(SavedJourney::parse(file, &content))
}

/// Replaces the journey of the same name, and returns its file. Each step has a line, so that a change reads well.
pub fn save(name: &str, steps: &[JourneyStep]) -> Result<String> {
    let lower = name.to_lowercase();
    let words: Vec<_> =
        lower.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    if words.is_empty() || name.len() > 200 {
        return Err(Error::unable("A journey's name needs a few words."));
    }
    let (file, known) = (SavedJourney::file_for(&words.join("-")), names());
    if known.len() >= MAX_JOURNEYS && !known.contains(&file) {
        return Err(Error::unable(format!(
            "An app can have {MAX_JOURNEYS} journeys. Add these steps to one of them."
        )));
    }
    let lines = steps.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?.join(",\n    ");
    let text =
        format!("{{\n  \"name\": {},\n  \"steps\": [\n    {lines}\n  ]\n}}\n", serde_json::to_string(name)?);
    fs::create_dir_all(Path::new(APP).join(JOURNEYS_FOLDER))?;
    fs::write(Path::new(APP).join(&file), text)?;
    Ok(file)
}

fn names() -> Vec<String> {
    let entries = fs::read_dir(Path::new(APP).join(JOURNEYS_FOLDER)).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let files = files.filter_map(|entry| Some(format!("{JOURNEYS_FOLDER}/{}", entry.file_name().to_str()?)));
    let mut files: Vec<_> = files.filter(|file| SavedJourney::is_at(file)).collect();
    files.sort();
    files
}
