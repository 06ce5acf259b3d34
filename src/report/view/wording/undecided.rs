//! The three lines of an undecided stack: what was seen, the healthy reading, and what would settle it.

use super::{Wording, activity, place, rest_reason, subject};
use crate::model::Wait;
use crate::triage::{Basis, Fact, Lack, Signal, Undecided};
use crate::words;

impl Wording<'_, '_> {
    pub fn observation(self, undecided: &Undecided) -> String {
        let (cohort, facts) = (self.cohort(undecided.cohort), &self.triage.facts[undecided.cohort]);
        let counts = || self.process.compared.iter().map(|&dump| cohort.counts.at(dump));
        let course = || match counts().min() == counts().max() {
            true => ", as many in every dump".to_owned(),
            false => format!(", and the count goes {}", words::series(counts())),
        };
        let seen = match () {
            () if undecided.signal == Signal::Spin => ", in every dump".to_owned(),
            () if facts.yes(Fact::Rises) => course(),
            () if facts.yes(Fact::Aged) => format!(", for up to {}", words::counted(facts.minutes, "minute")),
            () if facts.yes(Fact::Stranded) => ", and some have outlived the goroutine that started them".to_owned(),
            () if facts.yes(Fact::Bottleneck) => {
                "; that is most of the requests, though not the same ones in each dump".to_owned()
            }
            () if facts.yes(Fact::Stays) && facts.has_ids => ", without having run between dumps".to_owned(),
            () if self.triage.basis == Basis::Age => String::new(),
            () => course(),
        };
        // Where some come and go, the stack's own row shows more than have stayed.
        let subject = match cohort.size() {
            stayed @ 2.. if stayed < cohort.present() => {
                format!("{} of {}", words::number(stayed), subject(cohort, cohort.present()))
            }
            size => subject(cohort, size.max(1)),
        };
        match cohort.role.rest {
            Some(rest) => format!("{subject} in {}, where {}{seen}", place(cohort), rest_reason(rest)),
            None => format!("{subject} {} in {}{seen}", activity(cohort), place(cohort)),
        }
    }

    /// Completes "That is normal if ...".
    pub fn healthy_reading(self, undecided: &Undecided) -> String {
        let (cohort, facts) = (self.cohort(undecided.cohort), &self.triage.facts[undecided.cohort]);
        let name = cohort.stack.frames.get(cohort.role.focus).map_or("it", |frame| frame.symbol().name);
        let is_in_passing = !facts.yes(Fact::Aged) && (!facts.yes(Fact::Stays) || undecided.lack == Lack::Ids);
        match undecided.signal {
            Signal::Leak if facts.yes(Fact::Rises) => "the load is rising, or a pool is still warming up".to_owned(),
            Signal::Leak => "the program is meant to keep them".to_owned(),
            Signal::Spin => format!("{name} has that much work to do"),
            Signal::Lock => "the lock is only busy, and each gets its turn".to_owned(),
            Signal::Stall => format!("{name} is meant to wait, or is only slow"),
            Signal::Channel => "it is meant to wait for as long as the program runs".to_owned(),
            Signal::Midway => format!("one round of {name} is meant to take that long"),
            Signal::Write => "the other end is only slow".to_owned(),
            _ if is_in_passing => "this is only a slow step, and each gets through".to_owned(),
            Signal::Send => format!("{name} is a generator, or a stage of a slow pipeline"),
            _ if cohort.wait == Wait::Sleep => format!("{name} is meant to keep trying"),
            _ if facts.yes(Fact::Transferring) => "the sender is only slow".to_owned(),
            _ => format!("{name} is a long poll or a stream"),
        }
    }

    /// Completes "To settle it, ...".
    pub fn settling_step(self, undecided: &Undecided) -> &'static str {
        let facts = &self.triage.facts[undecided.cohort];
        match undecided.lack {
            _ if !facts.is_series => "take three dumps, five seconds apart",
            _ if facts.yes(Fact::Stackless) => "take a CPU profile, with `perf top -p PID` or pprof",
            _ if (undecided.signal == Signal::Write || facts.yes(Fact::Transferring)) && !self.process.is_live() => {
                "read the process with `--pid`, which shows whether data still moves"
            }
            Lack::Time if facts.has_ids || facts.yes(Fact::Rises) => {
                "take dumps for longer, as with `--count 10 --interval 30s`"
            }
            Lack::Time | Lack::Ids => "take dumps that have ids, by ending the URL with `/goroutine?debug=2`",
            Lack::Intent if self.source_would_tell(undecided) => "run again with `--source` on the program's code",
            Lack::Intent => "give a dump of the program in good health to `--baseline`",
        }
    }

    /// The source tells what a channel wait or a sleep is for, but not how long the outside world takes.
    fn source_would_tell(self, undecided: &Undecided) -> bool {
        let cohort = self.cohort(undecided.cohort);
        let is_own_wait = cohort.role.site == Some(0) || matches!(cohort.wait, Wait::Sleep | Wait::Running);
        is_own_wait && cohort.line.is_none()
    }
}
