//! What all the signals together say of one cohort.

use super::fact::{Fact, Facts};
use super::filter::Hider;
use super::finding::Charge;
use super::outcome::{Lack, Outcome};
use super::signals::Signal;

/// What the signals make of one cohort.
#[derive(Clone, Copy)]
pub enum Standing {
    Charged(Charge),
    Undecided(Signal, Lack),
    Unsuspected,
}

impl Standing {
    /// The signal that fired and is nearest to a cause speaks for a cohort or, failing that, one that cannot tell.
    pub fn of(facts: &Facts, hider: Option<Hider>) -> Standing {
        // A baseline says that a stack may rest, not that it may grow.
        let is_heard = |signal: &Signal| {
            hider.is_none_or(|hider| hider == Hider::Baseline && *signal >= Signal::Leak && facts.yes(Fact::Rises))
        };
        let (mut charge, mut doubt): (Option<Charge>, _) = (None, None);
        for signal in Signal::ALL.into_iter().filter(is_heard) {
            match (signal.judge(facts), &mut charge) {
                (Some(Outcome::Fired(weight, _)), Some(first)) => first.weight = first.weight.min(weight),
                (Some(Outcome::Fired(weight, because)), None) => charge = Some(Charge { signal, weight, because }),
                (Some(Outcome::CannotTell(lack)), _) => doubt = doubt.or(Some(Standing::Undecided(signal, lack))),
                _ => {}
            }
        }
        charge.map(Standing::Charged).or(doubt).unwrap_or(Standing::Unsuspected)
    }

    pub fn is_suspect(&self) -> bool {
        !matches!(self, Standing::Unsuspected)
    }
}

/// The signals that fired on some suspect cohort, or could not tell.
pub fn raised(standings: &[Standing], facts: &[Facts]) -> Vec<Signal> {
    let suspects = || standings.iter().zip(facts).filter(|(standing, _)| standing.is_suspect());
    let is_raised = |signal: &Signal| {
        suspects().any(|(_, facts)| matches!(signal.judge(facts), Some(Outcome::Fired(..) | Outcome::CannotTell(_))))
    };
    Signal::ALL.into_iter().filter(is_raised).collect()
}
