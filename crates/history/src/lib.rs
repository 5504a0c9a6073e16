//! Git objects, the version tree, diffs and restore plans.
