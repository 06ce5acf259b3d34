//! What a check makes of a cohort.

pub use crate::triage::graph::Witness;

/// Where two checks give the same level, the earlier wins: a hang is often the cause of a leak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Hang,
    Spin,
    Leak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assessment {
    pub level: Level,
    pub ground: Ground,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Quiet,
    /// A healthy program could look like this too.
    Doubt,
    /// A fault is the better explanation.
    Possible,
    /// No healthy program looks like this.
    Likely,
    /// The fault is proved.
    Certain,
}

/// What decided an assessment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// The check is not about such a cohort.
    NotApplicable,

    // For a fault.
    /// The runtime or goleak has reported a leak.
    Reported,
    NilChannel,
    /// The running process shows that nothing can wake the goroutines.
    Unwakeable,
    /// The running process shows that a channel of the wait can never be ready.
    DeadCase,
    /// No goroutine is left that could end the wait.
    Abandoned(Witness),
    Deadlock,
    /// A lock checker, such as go-deadlock, has reported the wait.
    Accused,
    /// No goroutine of the program can run.
    Standstill,
    /// The goroutines have not run, and no timer or deadline will end the wait.
    Endless,
    /// The program has asked for signals, and no goroutine waits for one any more.
    Signalled,
    /// The cohort waits for another that looks stuck too, or the other way round.
    Tied,
    Overtaken,
    /// Requests go on waiting after their clients have hung up.
    ClientsGone,
    /// A wait of this kind should end soon.
    OddWait,
    /// The goroutines are in the middle of a task.
    Unfinished,
    StarterGone,
    Crowd,
    Grows,
    /// The goroutines came one by one over a long time, and each has waited ever since.
    SpreadAges,
    /// Rows or a transaction have been open for minutes.
    OpenHandle,
    /// Many requests wait, and few clients are in sight.
    FewClients,
    /// Many response bodies, rows or transactions are open, and few goroutines could be using them.
    FewUsers,
    /// Only a library's goroutines that pile up can reach the channels of the wait.
    DroppedClient,
    /// Only the loops that pile up can reach their stop signals.
    LostSignal,
    /// The count matches that of the connections which have ended and are not closed.
    EndedConnections,
    AlwaysRuns,
    /// A loop that keeps running receives from a closed channel.
    ClosedChannel,
    /// A loop that keeps running reads, and gets nothing.
    EmptyReads,

    // Against a fault.
    /// The dumps do not show that the same goroutines stay.
    MayPass,
    Rests,
    /// The wait is meant to last.
    Purpose(Witness),
    Served(Witness),
    /// The handler lasts as long as a connection that it has taken over.
    Session(Witness),
    /// The function is named like one that is meant to wait.
    Named,
    /// Goroutines here do exit, or are a pool's existing workers that gather at their queue.
    TurnsOver,
}

/// What would settle a doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// A longer series.
    Time,
    Ids,
    /// Knowledge of what the code is meant to do.
    Intent,
}

impl Check {
    pub const ALL: [Check; 3] = [Check::Hang, Check::Spin, Check::Leak];
}

impl Level {
    pub fn because(self, ground: Ground) -> Assessment {
        Assessment { level: self, ground }
    }
}

impl Ground {
    pub fn witness(self) -> Witness {
        match self {
            Ground::Reported | Ground::NilChannel | Ground::Deadlock | Ground::Accused | Ground::Standstill => {
                Witness::Runtime
            }
            Ground::Unwakeable
            | Ground::DeadCase
            | Ground::Endless
            | Ground::Signalled
            | Ground::DroppedClient
            | Ground::LostSignal
            | Ground::EndedConnections
            | Ground::ClosedChannel
            | Ground::EmptyReads => Witness::Live,
            Ground::Abandoned(witness)
            | Ground::Purpose(witness)
            | Ground::Served(witness)
            | Ground::Session(witness) => witness,
            Ground::Rests | Ground::OpenHandle => Witness::Rules,
            Ground::Named => Witness::Name,
            _ => Witness::Series,
        }
    }
}

/// The gravest of a cohort's assessments, with its check.
pub fn gravest(assessments: &[Assessment; 3]) -> (Check, Assessment) {
    let check =
        Check::ALL.into_iter().rev().max_by_key(|&check| assessments[check as usize].level).unwrap_or(Check::Hang);
    (check, assessments[check as usize])
}
