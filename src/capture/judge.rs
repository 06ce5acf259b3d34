//! What a capture needs to know from the later stages, which it does not import.

use std::path::PathBuf;

use super::error::Failure;
use crate::model::Form;

pub trait Judge: Sync {
    /// Says what dump these bytes hold, or why they hold none.
    fn check(&self, bytes: &[u8]) -> Result<DumpSummary, Failure>;

    /// What a report on these dumps of one target, oldest first, would say.
    fn judge(&self, dumps: &[PathBuf]) -> Result<Judgement, Failure>;
}

/// What a capture must know of one dump.
pub struct DumpSummary {
    pub form: Form,
    pub goroutines: u64,
    /// The highest goroutine id, in a form that has ids.
    pub newest_id: Option<u64>,
}

#[derive(Default)]
pub struct Judgement {
    pub findings: Vec<Suspicion>,
    pub undecided: usize,
    /// How many of the undecided stacks more dumps could settle.
    pub lacking_time: usize,
    /// The user's filters hide every goroutine, so nothing could be found.
    pub is_blind: bool,
    /// If the program has restarted, how many of the last dumps were taken since.
    pub last_run: Option<usize>,
}

#[derive(PartialEq, Eq)]
pub struct Suspicion {
    /// The same for one fault from one judgement to the next.
    pub key: u64,
    pub strength: Strength,
    /// The test or the program that a firm finding holds up, in words. `None` for a mere leaked goroutine.
    pub victim: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Possible, and later dumps show that it has ended.
    Past,
    Possible,
    /// Likely or certain.
    Firm,
}

/// Ranks judgements, the worst last: by the strongest finding, and then whether any stack is undecided.
pub type Gravity = (Option<Strength>, bool);

impl Judgement {
    /// What to tell the user when [`Self::is_blind`] holds.
    pub const BLIND: &str = "So far --focus, --ignore or --label hides every goroutine, so nothing can be found";

    pub fn keys(&self, strength: Strength) -> impl Iterator<Item = u64> {
        self.findings.iter().filter(move |finding| finding.strength == strength).map(|finding| finding.key)
    }

    pub fn is_firm(&self) -> bool {
        self.keys(Strength::Firm).next().is_some()
    }

    pub fn gravity(&self) -> Gravity {
        (self.findings.iter().map(|finding| finding.strength).max(), self.undecided > 0)
    }
}
