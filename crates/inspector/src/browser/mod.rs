//! Headless Chromium, driven over its DevTools protocol.

mod calls;
mod cdp;
mod console;
mod find;
mod input;
mod launch;
mod log;
mod outline;
mod page;
mod quiet;
pub mod screen;
mod settle;
mod sources;
mod storage;
mod tab;

use takeback_proto::guest::layout::DEV_PORT;

pub use self::calls::Call;
pub use self::cdp::commands::ImageFormat;
pub use self::find::{Found, Roles};
pub use self::launch::Browser;
pub use self::log::{Entry, Kind};
pub use self::page::{Page, Viewport};
pub use self::quiet::Patience;
pub use self::sources::{LocatedEntry, Sources, ViteError};
pub use self::storage::{Identity, People};
pub use self::tab::Tab;

/// The app's address in the sandbox, ending in a slash.
pub fn app_url() -> String {
    format!("http://127.0.0.1:{DEV_PORT}/")
}
