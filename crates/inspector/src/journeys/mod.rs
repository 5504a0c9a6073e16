//! Journeys: reading and saving their files, and playing their steps on a page.

pub mod files;
mod play;
mod replay;

pub use self::play::play;
pub use self::replay::replay;
