//! Serves apps to browsers: each preview from its dev server, and each published app from its release.

mod notice;
mod preview;
mod published;
mod tunnel;
mod upstream;

pub use self::{
    preview::{Previews, Scripts},
    published::serve as serve_published,
};
