//! What can be known about a cohort. Signals see nothing else.

use crate::model::Wait;

macro_rules! facts {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Fact { $($(#[$doc])* $name,)* }

        impl Fact {
            pub const ALL: &[Fact] = &[$(Fact::$name,)*];
        }
    };
}

facts! {
    // Whether it stays.
    /// The same goroutines are here with no sign of having run or, without ids, the count holds.
    Stays,
    /// Some may be staying, but the dumps are too few or lack the ids to show it.
    Lingers,
    /// The runtime puts the wait at minutes.
    Aged,
    /// Younger ages in the same dump show that several collections have found it waiting.
    SoundAge,
    /// Those that have waited as long leave at a good rate.
    Moves,
    /// There are no ids, but the count has fallen, so some have left.
    Falls,
    /// A few leave, oldest first, as from a slow queue or on a timeout.
    Trickles,
    /// Others pass through the same wait while these stay.
    Overtaken,
    /// So few stay, in so common a wait, that it may be chance.
    FewAmidTraffic,
    /// The stay ended before the last dump.
    Over,
    /// Most of all requests are in this wait in every dump, though none stays.
    Bottleneck,
    /// No goroutine of the program runs, sleeps or waits for the outside.
    NothingRuns,

    // Whether it grows.
    /// The count rises steadily, and by more than its noise.
    Grows,
    /// The count rises, but too little or too unevenly to be sure.
    Rises,
    /// Goroutines that have been here for a while do exit.
    Exits,
    /// They are old goroutines that gather here, and their kind is no more numerous.
    Recycled,
    /// The goroutines that started them have ended.
    StarterGone,
    /// Most have a living starter of their own, but some have lost theirs.
    Stranded,
    /// The runtime or goleak says that they are leaked.
    Leaked,
    /// The same goroutine is running in this function in every dump.
    AlwaysRuns,

    // What it is doing.
    /// It is in a known resting place.
    AtRest,
    /// It is in the middle of a request, a call, a reconcile or a test.
    InWork,
    /// That work, or that rest, has no form that lasts for ever.
    Bounded,
    /// It was started by a request that is still waiting.
    ServesWork,
    /// It waits for an answer from outside.
    Calling,
    /// It is in a library's wait that should end at once.
    InTrouble,
    /// It waits for a rate limit or the like.
    Paced,
    /// It waits for more of something that may rightly arrive slowly.
    Transferring,
    /// It hands a value on, through a channel or an `io.Pipe`.
    Sending,
    /// The write is parked because a buffer is full, where a system call may just be busy.
    BufferFull,
    /// It waits in a function that its handler or its own loop has called.
    InHelper,
    /// The program's own code is on the stack.
    OwnCode,
    IsMain,
    /// It is running package initialisation.
    Initialising,
    /// It alone runs here, and calls none of the program's functions from its loop.
    BareLoop,

    // What those around it do.
    /// It is on a cycle of waits whose every step has firm evidence.
    InCycle,
    /// Waiters have been granted this very lock.
    ChangesHands,
    /// The holder is one more turn of the loop that the waiters run.
    TakesTurns,
    /// Others wait at a channel of which it is the other side.
    Awaited,
    /// The main goroutine is shutting the program down.
    ShuttingDown,
    /// What it waits for is itself stuck in a call, a write, a send or a lock.
    WaitsForStuck,
    /// Others get work done in the same function.
    PassedBy,
    /// A queue further back in the same code is getting shorter.
    QueueDrains,
    /// Others of the same type, or started by the same code, get work done.
    KinAtWork,
    /// Others of the same type are waiting to hand something on.
    KinSends,
    /// A loop of the same type was there in the baseline, and has gone.
    KinGone,
    /// The goroutines that it started get work done.
    ChildrenAtWork,
    /// Goroutines that it started, or others of its type, are alive.
    HasWorkers,
    /// The goroutine that started it waits for it to finish.
    StarterWaits,

    // What the running process shows.
    /// The scheduler has not run it once during its stay.
    Frozen,
    /// It runs between dumps, and comes back to this wait.
    Wakes,
    /// Some have woken and come back to the very same channels of their own, so the wait is in a loop.
    Loops,
    /// It was on a CPU, so only the function that it was started with is known.
    Stackless,

    // What the source shows. The running process shows some of it too.
    /// It is in a loop that waits for its next piece of work, or its next round.
    Serves,
    /// It waits for nothing but the word to stop.
    AwaitsStop,
    /// It sends from a loop that takes no input.
    Generates,
    /// It sleeps between tries, in a loop that sets no limit on them.
    Retries,
    /// It is part of the way through one piece of a loop's work.
    Handles,
    /// Its wait also ends on a stop signal.
    Cancellable,
    /// Its wait ends by itself, on a timer.
    Timed,
    /// It is in no loop, so that timer ends its whole step.
    EndsByItself,
    /// It has been here for longer than that timer runs.
    OutlastsTimer,
    /// Its channel is made anew by each call.
    OwnChannel,
    /// No goroutine is on the other side of its channel, and none can come.
    PeerGone,
    /// No goroutine is on the other side, which is a function that may be called at any time.
    PeerAbsent,
    /// The other side gets work done.
    PeerAtWork,
    /// The other side is at rest.
    PeerIdle,
    /// It is caught running, but it hands values to a loop or takes them from senders that get on.
    InPipeline,
    /// Nobody holds its lock, which some path through the source does not release.
    NeverReleased,

    // What its functions are called.
    NamedToLast,
    NamedToRest,
    NamedToProduce,
    NamedToSend,
    NamedToStart,
    NamedToStop,
    /// It waits in a function literal, which is how a one-off task is usually written.
    InClosure,
}

/// Where a fact comes from, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    Runtime,
    Live,
    Source,
    Series,
    Rules,
    Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes(Witness),
    No(Witness),
    Unknown,
}

#[derive(Clone)]
pub struct Facts {
    pub wait: Wait,
    /// How many goroutines stayed or, if none did, are in the last dump.
    pub size: u64,
    pub minutes: u32,
    /// Ids show which goroutines are the same from dump to dump.
    pub has_ids: bool,
    /// There are three dumps or more, and time has passed between them.
    pub is_series: bool,
    answers: [Answer; Fact::ALL.len()],
}

impl Facts {
    pub fn new(wait: Wait, size: u64, minutes: u32, has_ids: bool, is_series: bool) -> Facts {
        Facts { wait, size, minutes, has_ids, is_series, answers: [Answer::Unknown; Fact::ALL.len()] }
    }

    /// Records an answer, unless it is `None` or a better witness has given one.
    pub fn set(&mut self, fact: Fact, witness: Witness, answer: impl Into<Option<bool>>) {
        let is_outranked = matches!(self.answer(fact), Answer::Yes(known) | Answer::No(known) if known < witness);
        match answer.into().filter(|_| !is_outranked) {
            Some(true) => self.answers[fact as usize] = Answer::Yes(witness),
            Some(false) => self.answers[fact as usize] = Answer::No(witness),
            None => {}
        }
    }

    pub fn answer(&self, fact: Fact) -> Answer {
        self.answers[fact as usize]
    }

    pub fn yes(&self, fact: Fact) -> bool {
        matches!(self.answer(fact), Answer::Yes(_))
    }

    /// Known not to hold, which is more than not being known to hold.
    pub fn no(&self, fact: Fact) -> bool {
        matches!(self.answer(fact), Answer::No(_))
    }
}
