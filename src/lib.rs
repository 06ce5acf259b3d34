//! Triages Go goroutine dumps. This library is the inside of the `gdiff` command, not a stable API.
//!
//! Data flows one way: `capture`, `input`, `parse`, `series`, `source`, `triage`, `report`.
//! `docs/architecture.md` has the map.

// With `-D warnings` in CI, this is the check for unused dependencies.
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

pub mod capture;
pub mod cli;
mod clock;
pub mod error;
pub mod input;
mod judge;
pub mod limits;
pub mod live;
pub mod load;
pub mod model;
mod output;
pub mod parse;
pub mod report;
pub mod rules;
pub mod run;
pub mod series;
pub mod source;
mod study;
pub mod triage;
mod words;
