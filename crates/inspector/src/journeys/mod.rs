//! Journeys: reading and saving their files, and playing their steps on a page.

pub mod files;
mod play;

pub use self::play::play;
