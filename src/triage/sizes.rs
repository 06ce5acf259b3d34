//! The numbers that more than one part of triage goes by.

use std::time::Duration;

use jiff::SignedDuration;

pub use crate::model::SERIES;

/// Fewer goroutines than this are in one place, or arrive there, too often by chance.
pub const SEVERAL: u64 = 5;
/// Counts this large do not stay level, or match each other, by chance.
pub const MANY: u64 = 10;
/// A queue of this many goroutines is suspect even in a single dump.
pub const CROWD: u64 = 100;
/// More possible causes than this are too many for a person to check.
pub const CANDIDATES: usize = 3;
/// An age counts from the collection before the wait began. Go forces one every two minutes, unless
/// `GOGC=off`, so anything less proves nothing.
pub const AGED_MINUTES: u32 = 3;
/// The shortest wait that Go can date at three minutes, which is the least age that counts.
pub const LASTING: SignedDuration = SignedDuration::from_mins(1);
/// A capture goes on for about this long to settle a doubt, and so would see such a timer fire.
pub const SOON_MS: u64 = 45_000;
/// Long polls are usually set to end within this time. Consul's blocking queries allow no more.
pub const LONGEST_POLL: Duration = Duration::from_mins(10);

/// Whether `part` is more than half of `whole`.
pub fn is_most_of(part: impl Into<u64>, whole: impl Into<u64>) -> bool {
    2 * part.into() > whole.into()
}

/// Whether `part` is at least half of `whole`.
pub fn is_half_of(part: u64, whole: u64) -> bool {
    2 * part >= whole
}
