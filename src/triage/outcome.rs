//! What a signal makes of a cohort, and how sure that makes gdiff.

use schemars::JsonSchema;
use serde::Serialize;

use super::fact::{Fact, Facts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Because of this fact.
    Fired(Weight, Fact),
    CannotTell(Lack),
    /// By this fact, whether it holds or not.
    Excused(Fact),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// The wait can never end.
    Proof,
    /// No healthy program stays like this.
    Strong,
    /// A fault is the better explanation.
    Weak,
}

/// What would settle an undecided case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// A longer series.
    Time,
    Ids,
    /// Knowledge of what the code is meant to do.
    Intent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// The runtime says so, or the wait can never end.
    Certain,
    /// No healthy pattern known to gdiff looks like this.
    Likely,
    /// A healthy pattern can look the same in these dumps.
    Possible,
}

impl Confidence {
    /// `is_ambiguous` says that the dumps may be of several processes.
    pub fn of(weight: Weight, facts: &Facts, is_ambiguous: bool) -> Confidence {
        let is_followed = facts.has_ids && facts.is_series && !facts.yes(Fact::Over) && !is_ambiguous;
        let is_witnessed = is_followed || facts.yes(Fact::SoundAge) || facts.yes(Fact::InCycle);
        match weight {
            Weight::Proof => Confidence::Certain,
            Weight::Strong if is_witnessed => Confidence::Likely,
            Weight::Strong | Weight::Weak => Confidence::Possible,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Confidence::Certain => "certain",
            Confidence::Likely => "likely",
            Confidence::Possible => "possible",
        }
    }
}

pub fn proof(fact: Fact) -> Outcome {
    Outcome::Fired(Weight::Proof, fact)
}

pub fn strong(fact: Fact) -> Outcome {
    Outcome::Fired(Weight::Strong, fact)
}

pub fn weak(fact: Fact) -> Outcome {
    Outcome::Fired(Weight::Weak, fact)
}

/// The outcome of the first row whose condition holds.
pub fn first_of<const ROWS: usize>(rows: [(bool, Outcome); ROWS]) -> Option<Outcome> {
    rows.into_iter().find_map(|(holds, outcome)| holds.then_some(outcome))
}
