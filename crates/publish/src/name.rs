//! Checking and suggesting a site's name. It is one label of a host name, as a preview's key is.

use takeback_app::PREVIEW_KEY_CHARS;
use takeback_error::Result;
use takeback_proto::limits::MAX_SITE_NAME_CHARS;

use crate::error::SiteError;

const SUGGESTED_CHARS: usize = 40;
/// A plain letter, then those that are written as it.
const ACCENTED: [&str; 8] = ["aàáâãäåą", "cçćč", "eèéêëęě", "iìíîï", "nñń", "oòóôõöø", "sśšß", "uùúûü"];

/// No preview's key is a site name, so the two can never collide.
pub fn is_site_name(label: &str) -> bool {
    is_label(label) && (label.len() != PREVIEW_KEY_CHARS || label.contains('-'))
}

/// Two hyphens in a row are left to international names, which a browser would show as other letters.
fn is_label(text: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    text.len() <= MAX_SITE_NAME_CHARS && text.split('-').all(is_word)
}

pub(crate) fn check(text: &str) -> Result<String> {
    let name = text.trim().to_ascii_lowercase();
    if is_site_name(&name) {
        Ok(name)
    } else if is_label(&name) {
        Err(SiteError::NameLikePreviewKey.into())
    } else {
        Err(SiteError::BadName.into())
    }
}

/// A different name for each attempt, counted from 1.
pub(crate) fn suggest(app_name: &str, attempt: usize) -> String {
    let unaccented = |letter| {
        ACCENTED
            .iter()
            .find(|letters| letters.contains(letter))
            .and_then(|letters| letters.chars().next())
            .unwrap_or(letter)
    };
    let plain: String = app_name.to_lowercase().replace(['\'', '’'], "").chars().map(unaccented).collect();
    let words: Vec<_> =
        plain.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut name = if words.is_empty() { "app".into() } else { words.join("-") };
    name.truncate(SUGGESTED_CHARS);
    let name = name.trim_end_matches('-');
    if attempt == 1 && is_site_name(name) { name.into() } else { format!("{name}-{attempt}") }
}

#[cfg(test)]
mod tests {
    use takeback_app::new_preview_key;

    use super::*;

    #[test]
    fn any_app_name_suggests_a_site_name() {
        for (app_name, attempt, expected) in [
            ("Zoë's Café: menu & prices!", 1, "zoes-cafe-menu-prices"),
            ("New app", 2, "new-app-2"),
            ("页面", 1, "app"),
            ("abcdefghijklmnopqrstuvwxyz", 1, "abcdefghijklmnopqrstuvwxyz-1"),
            (&"abc ".repeat(20), 1, &["abc"; 10].join("-")),
        ] {
            assert_eq!(check(&suggest(app_name, attempt)).unwrap(), expected);
        }
    }

    #[test]
    fn a_name_is_one_label_and_never_a_preview_key() {
        assert_eq!(check(" My-Shop ").unwrap(), "my-shop");
        for bad in ["", "a.b", "-a", "a-", "xn--caf", "a b", "é", &"a".repeat(64), &new_preview_key()] {
            assert!(check(bad).is_err(), "{bad:?}");
        }
    }
}
