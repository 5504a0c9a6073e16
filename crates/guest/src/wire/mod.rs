//! The one connection between the host and a guest: a handshake, then many streams over one byte stream.

mod blocking;
mod connection;
mod frame;
mod stream;
#[cfg(test)]
mod tests;

pub use blocking::Blocking;
pub use connection::{Connection, MAX_STREAMS, Side, Transport};
pub use frame::{MAX_FRAME, recv, send};
pub use stream::Stream;
