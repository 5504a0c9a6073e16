//! An app's state machine: turns, moves, lifecycle, pool and store.
