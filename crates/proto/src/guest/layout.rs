//! Where things are inside every sandbox, whatever its back end.

pub const APP: &str = "/app";
pub const HOME: &str = "/home/app";
pub const DATA: &str = "/data";
pub const BINARY: &str = "/opt/takeback/bin/takeback";

/// The guest relays this loopback port to the gateway: an HTTP proxy, and the model under [`MODEL_PATH`].
pub const GATEWAY_PORT: u16 = 3128;
pub const MODEL_PATH: &str = "/model";
pub const DEV_PORT: u16 = 5173;
