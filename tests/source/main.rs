//! What `--source` reads from Go code.

mod channels;
#[path = "../common/mod.rs"]
mod common;
mod fitting;
mod locks;
mod snippet;
