//! What reading a running process adds to a dump.

use std::sync::Arc;

use foldhash::HashMap;

use super::code::Direction;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub build: Build,
    /// By goroutine id.
    pub goroutines: HashMap<u64, LiveGoroutine>,
    /// By address.
    pub channels: HashMap<u64, Channel>,
}

/// What the binary says of itself. Each is empty where it does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Build {
    /// Such as `go1.26.3`.
    pub go: String,
    /// The main module's path.
    pub module: String,
    pub version: String,
    pub revision: String,
    /// It was built with changes that were not committed.
    pub is_modified: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveGoroutine {
    /// How often it has stopped running, modulo 256.
    pub runs: u8,
    /// The channels that it waits on, by address.
    pub waits: Vec<(Direction, u64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Channel {
    /// The type of its values, such as `main.job`.
    pub element: Arc<str>,
    pub length: u64,
    pub capacity: u64,
}
