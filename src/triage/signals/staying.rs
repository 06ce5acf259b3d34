//! What every kind of hang needs. A signal says what it would mean if the cohort stayed; this weighs
//! how well the dumps show that it does.

use super::prelude::*;

pub fn temper(outcome: Outcome, facts: &Facts) -> Outcome {
    let (is_weak, is_undecided) = (matches!(outcome, Fired(Weight::Weak, _)), matches!(outcome, CannotTell(_)));
    // A cycle, a whole program at a standstill or a huge queue shows in a single dump.
    let needs_no_series = matches!(outcome, Fired(_, InCycle | NothingRuns))
        || (matches!(outcome, Fired(..)) && facts.size >= CROWD && (facts.wait.is_lock() || facts.yes(Sending)));
    let is_flowing = facts.yes(Wakes) && (facts.wait == Wait::Write || facts.yes(Transferring));
    let is_served = is_flowing || facts.yes(PassedBy) || (facts.yes(KinAtWork) && !facts.yes(Calling));
    let lack = if facts.has_ids || !facts.is_series { Lack::Time } else { Lack::Ids };
    first_of([
        (matches!(outcome, Excused(_)) || facts.yes(Aged), outcome),
        (facts.yes(Bottleneck) && facts.yes(KinGone), outcome),
        (facts.yes(Bottleneck) && !is_served, CannotTell(Lack::Intent)),
        (facts.yes(Moves), Excused(Moves)),
        (facts.yes(Wakes) && !facts.yes(Stays) && !facts.yes(Calling), Excused(Wakes)),
        (needs_no_series && !facts.is_series, outcome),
        (!facts.yes(Stays) && facts.yes(Lingers), CannotTell(lack)),
        (!facts.yes(Stays), Excused(Stays)),
        (facts.yes(Over) && is_undecided, Excused(Over)),
        (facts.yes(QueueDrains), if is_undecided { Excused(QueueDrains) } else { CannotTell(Lack::Ids) }),
        (facts.yes(Trickles), CannotTell(Lack::Time)),
        (facts.yes(FewAmidTraffic) && is_undecided && facts.size == 1, Excused(FewAmidTraffic)),
        (facts.yes(FewAmidTraffic) && (is_weak || !facts.has_ids), CannotTell(lack)),
        (!facts.is_series && (is_weak || !facts.has_ids), CannotTell(Lack::Time)),
    ])
    .unwrap_or(outcome)
}
