//! What kind of sandbox the guest finds itself in.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Isolation {
    Bubblewrap,
    /// A container or a pod.
    Container,
}
