//! What a check makes of a cohort.

pub use crate::triage::graph::Witness;

/// Those that are nearer to a cause come first.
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
    /// A healthy reading cannot be excluded.
    Doubt,
    /// A fault is the better explanation.
    Possible,
    /// No healthy program looks like this.
    Likely,
    /// It is proved.
    Certain,
}

/// What decided an assessment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// The check is not about such a cohort.
    NotApplicable,

    // For a fault.
    /// The runtime or goleak says that it is leaked.
    Reported,
    NilChannel,
    /// The running process shows that nothing can wake it.
    Unwakeable,
    /// The running process shows that what it waits for can never come.
    DeadCase,
    /// Nobody is left who could release it.
    Abandoned(Witness),
    Deadlock,
    /// A lock checker, such as go-deadlock, has reported its wait.
    Accused,
    /// No goroutine of the program can run.
    Standstill,
    /// It has not run, and no timer or deadline will end its wait.
    Endless,
    /// It waits for a cohort that looks stuck too, or such a cohort waits for it.
    Tied,
    Overtaken,
    /// A wait of its kind should end soon.
    OddWait,
    /// It is in the middle of a task.
    Unfinished,
    StarterGone,
    Crowd,
    Grows,
    /// Rows or a transaction have been open for minutes.
    OpenHandle,
    AlwaysRuns,

    // Against one.
    /// The dumps do not show that it stays.
    MayPass,
    Rests,
    /// Its wait is meant to last.
    Purpose(Witness),
    Served(Witness),
    /// It is named like something that is meant to wait.
    Named,
    /// Goroutines here do exit, or are old ones that gather at their queue.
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
            Ground::Unwakeable | Ground::DeadCase | Ground::Endless => Witness::Live,
            Ground::Abandoned(witness) | Ground::Purpose(witness) | Ground::Served(witness) => witness,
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
