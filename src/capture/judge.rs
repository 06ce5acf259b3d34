//! What a capture needs to know from the later stages, which it does not import.

use std::path::PathBuf;

use super::error::Failure;
use crate::model::Form;

pub trait Judge: Sync {
    /// Says what dump these bytes hold, or why they hold none.
    fn check(&self, bytes: &[u8]) -> Result<Contents, Failure>;

    /// What a report on these dumps of one target, oldest first, would say.
    fn judge(&self, dumps: &[PathBuf]) -> Result<Judgement, Failure>;
}

pub struct Contents {
    pub form: Form,
    pub goroutines: u64,
    /// The highest goroutine id, in a form that has ids.
    pub newest_id: Option<u64>,
    pub only_leaked: bool,
}

#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Suspicion>,
    pub undecided: usize,
    /// Of the undecided stacks, those that more dumps could settle.
    pub lacking_time: usize,
    /// The user's filters hide every goroutine, so nothing could be found.
    pub is_blind: bool,
    /// After a restart, how many of the last dumps are of the new run.
    pub since_restart: Option<usize>,
}

#[derive(PartialEq, Eq)]
pub struct Suspicion {
    /// The same for one fault from one judgement to the next.
    pub key: u64,
    pub strength: Strength,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Possible, and later dumps show that it has ended.
    Past,
    Possible,
    /// Likely or certain.
    Firm,
}

impl Judgement {
    pub fn keys(&self, strength: Strength) -> impl Iterator<Item = u64> {
        self.findings.iter().filter(move |finding| finding.strength == strength).map(|finding| finding.key)
    }

    pub fn is_firm(&self) -> bool {
        self.keys(Strength::Firm).next().is_some()
    }

    /// Greater for worse news.
    pub fn gravity(&self) -> impl Ord + use<> {
        (self.findings.iter().map(|finding| finding.strength).max(), self.undecided > 0)
    }
}
