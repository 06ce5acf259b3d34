//! What `--source` reads from Go code.

mod channels;
#[path = "../common/mod.rs"]
mod common;
mod fitting;
mod lock_paths;
mod locks;
mod snippet;
