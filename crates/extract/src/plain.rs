//! CSV and other plain text, in any encoding that a browser would recognise.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use crate::Extracted;

/// `None` if it is not text.
pub fn read(content: &[u8]) -> Option<Extracted> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(content, true);
    // A byte order mark overrides the guess.
    let (text, encoding, has_bad_bytes) = detector.guess(None, Utf8Detection::Allow).decode(content);
    if text.contains('\0') {
        return None;
    }
    let name = encoding.name();
    let warning = if has_bad_bytes {
        Some(format!("Some of its bytes are not valid {name}, and were replaced by \u{fffd}."))
    } else if encoding != encoding_rs::UTF_8 && Encoding::for_bom(content).is_none() {
        Some(format!("It is not UTF-8, and was read as {name}. If letters come out wrong, save it as UTF-8."))
    } else {
        None
    };
    Some(Extracted { text: Some(text.into_owned()), warning })
}
