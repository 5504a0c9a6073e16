//! Sandbox back ends and the client of their guest.
