//! The cached reply of the history route.

use bytes::Bytes;
use takeback_proto::Sha;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HistoryPage {
    pub before: Option<Sha>,
    pub limit: Option<usize>,
    /// Whether to leave the stack out of the reply, for callers who do not need ten thousand shas.
    pub without_stack: bool,
}

/// The last reply that had the stack, up to its `active_index`. Undo and redo change nothing else in it.
pub(crate) struct HistoryCache {
    pub(crate) key: CacheKey,
    pub(crate) json: Bytes,
}

#[derive(PartialEq)]
pub(crate) struct CacheKey {
    pub page: HistoryPage,
    pub tip: Sha,
    pub version_count: usize,
}
