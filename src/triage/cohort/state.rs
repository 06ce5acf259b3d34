//! What `observe` concludes about a cohort.

/// What became of a cohort's goroutines from dump to dump.
#[derive(Clone, Copy, Default)]
pub struct Course {
    pub stay: Stay,
    pub growth: Growth,
    /// Goroutines that have been here for a while do exit.
    pub exits: bool,
    /// The count rises only because existing goroutines gather here: there are no more with this entry function.
    pub is_recycled: bool,
    /// Other goroutines pass through the same wait quickly while the members stay.
    pub is_overtaken: bool,
    /// The age can be trusted: younger ages in the same dump show that several collections have found the wait.
    pub has_sound_age: bool,
    /// The members have waited for a minute at least: by their age, or because the running process was watched for so
    /// long and they neither ran nor had a deadline. For a goroutine that always runs: it has never waited in that
    /// time.
    pub has_lasted: bool,
    /// How many of these requests were seen to lose their clients, and still wait.
    pub lost_clients: u32,
    /// These are requests that far outnumber the readers of connections, or they look after open things that far
    /// outnumber the possible users.
    pub is_unattended: bool,
    /// The same goroutine is running in this function in every dump.
    pub always_runs: bool,
    /// The same goroutine is running in most dumps of a long series, and waiting in some of the latest.
    pub mostly_runs: bool,
    /// If it always runs, the depth of the innermost frame that every dump shows it in.
    pub loop_depth: u16,
}

/// From the least sign of staying to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stay {
    #[default]
    Passes,
    /// The goroutines that have waited longest leave at a good rate.
    Served,
    /// Most requests are in this wait in every dump, though none stays, as when clients give up and retry.
    Churns,
    /// Some may be staying, but the dumps are too few or lack the ids to show it.
    Lingers,
    /// So few stay, in so common a wait, that it may be chance.
    Few,
    /// A few leave, oldest first, as from a slow queue or on a timeout.
    Trickles,
    /// The same goroutines are here with no sign of having run or, without ids, the count holds.
    Stays,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Growth {
    #[default]
    None,
    /// The count rises, but too little or too unevenly to be sure.
    Rises,
    /// The count rises steadily, and by more than its noise.
    Grows,
}

/// What a goroutine is in the middle of, and should finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A request, a call, a reconcile or a test that the rule tables know.
    Request,
    /// A request that is still waiting started the goroutine.
    Errand,
    /// One iteration of a loop: the goroutine is past the line at which its siblings, or the baseline, wait for work.
    Round,
    /// A library has called the program, which has called that library again.
    Callback,
    /// A helper of the program has called a library, and awaits one answer or a new connection there.
    Call,
    /// A step in the middle of a loop, by the source alone.
    Step,
    /// An accept loop started the goroutine, and no goroutine of its kind is reading from a connection.
    Connection,
    /// Package initialisation.
    Init,
    /// The main goroutine is in a function named like a step of start-up.
    Startup,
    /// A call of `Close`, `Stop` or `Shutdown`.
    Shutdown,
}

/// Why a wait is meant to last, by the source or the running process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A loop waits for its next piece of work, or its next round.
    Serves,
    /// The wait is for nothing but a stop signal.
    AwaitsStop,
    /// A generator sends from a loop that takes no input.
    Generates,
    /// The wait is in no loop, and a timer ends it.
    TimesOut,
}
