//! Flags and parsers that several groups of options share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use takeback_client::xdg;

#[derive(Args)]
pub struct CacheDir {
    /// Where shared packages are kept; it is disposable [default: takeback in the XDG cache folder]
    #[arg(long, env = "TAKEBACK_CACHE_DIR", value_name = "FOLDER")]
    cache_dir: Option<PathBuf>,
}

impl CacheDir {
    pub fn path(&self) -> Result<PathBuf> {
        let path = self.cache_dir.clone().or_else(|| xdg("XDG_CACHE_HOME", ".cache"));
        Ok(std::path::absolute(path.context("HOME is not set. Name a cache folder with --cache-dir.")?)?)
    }
}

/// Reads a size such as `512M` or `1.5 GiB`. Units are powers of 1024.
pub fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) =
        text.split_at(text.find(|letter: char| letter.is_ascii_alphabetic()).unwrap_or(text.len()));
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|&known| known == unit.trim_end_matches('B').trim_end_matches('I'));
    let bytes = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(number, power)| number * 1024f64.powi(power as i32));
    bytes
        .filter(|&bytes| bytes >= f64::from(1 << 20))
        .map(|bytes| bytes as u64)
        .ok_or("write a size of 1M or more, such as 512M or 2G")
}

/// Trims a setting. An empty one, as in `KEY= takeback serve`, counts as not set.
pub fn non_empty(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        for text in ["1536M", "1.5G", "1.5 GiB", "1536mb"] {
            assert_eq!(size(text), Ok(1536 << 20), "{text}");
        }
        for text in ["", "G", "512", "-1G", "2 cows"] {
            assert!(size(text).is_err(), "{text}");
        }
    }
}
