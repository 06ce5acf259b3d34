//! The signals. Each is a table from the facts about one cohort to an outcome, in a file of its own.

mod call;
mod channel;
mod leak;
mod lock;
mod midway;
mod nil_channel;
mod proved_leak;
mod send;
mod spin;
mod stall;
mod staying;
mod wait_group;
mod work;
mod write;

use super::fact::Facts;
use super::outcome::Outcome;

/// Those that are nearer to a cause come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signal {
    Lock,
    Write,
    NilChannel,
    Channel,
    Stall,
    Spin,
    Send,
    Work,
    Call,
    WaitGroup,
    Midway,
    Leak,
    ProvedLeak,
}

impl Signal {
    pub const ALL: [Signal; 13] = {
        use Signal::*;
        [Lock, Write, NilChannel, Channel, Stall, Spin, Send, Work, Call, WaitGroup, Midway, Leak, ProvedLeak]
    };

    /// Nothing when the signal is not about such a cohort.
    pub fn judge(self, facts: &Facts) -> Option<Outcome> {
        let if_it_stays = |outcome: Option<Outcome>| Some(staying::temper(outcome?, facts));
        match self {
            Signal::Lock => if_it_stays(lock::judge(facts)),
            Signal::Write => if_it_stays(write::judge(facts)),
            Signal::NilChannel => nil_channel::judge(facts),
            Signal::Channel => channel::judge(facts),
            Signal::Stall => if_it_stays(stall::judge(facts)),
            Signal::Spin => spin::judge(facts),
            Signal::Send => if_it_stays(send::judge(facts)),
            Signal::Work => if_it_stays(work::judge(facts)),
            Signal::Call => if_it_stays(call::judge(facts)),
            Signal::WaitGroup => if_it_stays(wait_group::judge(facts)),
            Signal::Midway => if_it_stays(midway::judge(facts)),
            Signal::Leak => leak::judge(facts),
            Signal::ProvedLeak => proved_leak::judge(facts),
        }
    }
}

/// What a signal's file needs.
mod prelude {
    pub use crate::model::Wait;
    pub use crate::triage::fact::Fact::*;
    pub use crate::triage::fact::Facts;
    pub use crate::triage::outcome::Outcome::{self, *};
    pub use crate::triage::outcome::{Lack, Weight, first_of, proof, strong, weak};
    pub use crate::triage::sizes::{CROWD, SEVERAL};
}
