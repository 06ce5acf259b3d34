//! Bytes that were fetched and found to hold a dump.

use jiff::Timestamp;

use super::error::Failure;
use crate::load::{self, ProblemKind};
use crate::model::Form;
use crate::parse::NoDump;

pub struct Dump {
    pub bytes: Vec<u8>,
    /// When it was asked for, which is nearer to the moment it shows than when its last byte came.
    pub time: Timestamp,
    pub form: Form,
    pub goroutines: u64,
    pub only_leaked: bool,
}

impl Dump {
    pub fn new(bytes: Vec<u8>, time: Timestamp, max_bytes: u64) -> Result<Dump, Failure> {
        let loaded = load::load_bytes("it", &mut bytes.as_slice(), max_bytes)
            .map_err(|cause| Failure::Unreadable(cause.to_string()))?;
        let Some(snapshot) = loaded.snapshots.last() else {
            return Err(match loaded.problems.into_iter().next().map(|problem| problem.kind) {
                Some(ProblemKind::NoDump(what) | ProblemKind::PassedOver(what)) => Failure::NoDump(what),
                Some(_) => Failure::CutShort,
                None => Failure::NoDump(NoDump::Empty),
            });
        };
        let goroutines = snapshot.announced.unwrap_or_else(|| snapshot.total());
        Ok(Dump { bytes, time, form: snapshot.form, goroutines, only_leaked: snapshot.only_leaked })
    }
}
