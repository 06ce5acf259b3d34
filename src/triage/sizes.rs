//! The numbers that more than one part of triage goes by.

pub use crate::model::SERIES;

/// Fewer goroutines than this are in one place, or arrive there, too often by chance.
pub const SEVERAL: u64 = 5;
/// A queue of this many goroutines is suspect even in a single dump.
pub const CROWD: u64 = 100;
/// An age counts from the collection before the wait began. Go forces one every two minutes, unless
/// `GOGC=off`, so anything less proves nothing.
pub const AGED_MINUTES: u32 = 3;
/// A capture goes on for about this long to settle a doubt, and so would see such a timer fire.
pub const SOON_MS: u64 = 45_000;
