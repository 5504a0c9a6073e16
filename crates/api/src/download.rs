//! Naming a download.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// The value of `Content-Disposition`. `curl -J` reads only the plain form of the name, so that is always there.
pub fn attachment(name: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
    let plain = name.replace(|letter| !is_plain(letter), "_");
    let header = format!("attachment; filename=\"{plain}\"");
    if plain == name {
        return header;
    }
    format!("{header}; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}
