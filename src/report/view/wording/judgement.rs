//! Why a signal came out as it did, and each fact as a clause.

use crate::triage::{Answer, Fact, Facts, Lack, Outcome, Weight, Witness};

pub fn reason(outcome: Outcome, facts: &Facts) -> String {
    match outcome {
        Outcome::Fired(Weight::Proof, _) if facts.wait.is_nil() => "such a wait can never end".to_owned(),
        Outcome::Fired(weight, fact) => {
            let meaning = match weight {
                Weight::Proof => "The wait can never end",
                Weight::Strong => "No healthy program stays like this",
                Weight::Weak => "A fault is the better explanation",
            };
            // An age or a crowd can stand in for a series that shows it staying.
            let ground = match [fact, Fact::Aged].into_iter().find(|&fact| facts.yes(fact)) {
                Some(fact) => statement(fact, facts),
                None => "so many are in this wait at once".to_owned(),
            };
            format!("{ground}. {meaning}")
        }
        Outcome::CannotTell(Lack::Time) => "it would take a longer series of dumps".to_owned(),
        Outcome::CannotTell(Lack::Ids) => "these dumps do not show what each goroutine does next".to_owned(),
        Outcome::CannotTell(Lack::Intent) => "that depends on what the code is meant to do".to_owned(),
        Outcome::Excused(fact) => statement(fact, facts),
    }
}

/// Every fact that holds, without those that a stronger one implies.
pub fn known(facts: &Facts) -> Vec<String> {
    let is_implied =
        |fact| (fact == Fact::Lingers && facts.yes(Fact::Stays)) || (fact == Fact::Rises && facts.yes(Fact::Grows));
    Fact::ALL.iter().filter(|&&fact| facts.yes(fact) && !is_implied(fact)).map(|&fact| statement(fact, facts)).collect()
}

fn statement(fact: Fact, facts: &Facts) -> String {
    match facts.answer(fact) {
        Answer::Yes(witness) => format!("{} (from {})", clause(fact), source(witness)),
        Answer::No(_) | Answer::Unknown => format!("nothing shows that {}", clause(fact)),
    }
}

fn source(witness: Witness) -> &'static str {
    match witness {
        Witness::Runtime => "what Go prints",
        Witness::Live => "the running process",
        Witness::Source => "the source",
        Witness::Series => "the dumps",
        Witness::Rules => "the rules",
        Witness::Name => "function names",
    }
}

fn clause(fact: Fact) -> &'static str {
    use Fact::*;
    match fact {
        Stays => "it stays here from dump to dump",
        Lingers => "some may be staying",
        Aged => "it has waited for minutes",
        SoundAge => "several garbage collections have found it waiting",
        Moves => "those that wait here leave at a good rate",
        Falls => "the count has fallen, so some have left",
        Trickles => "a few leave, oldest first",
        Overtaken => "others pass through this wait while these stay",
        FewAmidTraffic => "so few stay in so common a wait that it may be chance",
        Over => "the wait ended before the last dump",
        Bottleneck => "most of all requests are in this wait in every dump",
        NothingRuns => "nothing in the program runs, sleeps or waits for the outside",
        Grows => "the count rises steadily",
        Rises => "the count rises",
        Exits => "goroutines that have been here a while do exit",
        Recycled => "old goroutines gather here, and their kind is no more numerous",
        StarterGone => "the goroutines that started them have ended",
        Stranded => "some have outlived the goroutine that started them",
        Leaked => "it is reported as leaked",
        AlwaysRuns => "it is running in this function in every dump",
        AtRest => "it is in a known resting place",
        InWork => "it is in the middle of a request or other work",
        Bounded => "what it is doing should not last for ever",
        ServesWork => "a request that started it is still waiting",
        Calling => "it waits for an answer from outside",
        InTrouble => "it is in a library's wait that should end at once",
        Paced => "it waits for a rate limit or the like",
        Transferring => "it waits for more of something that may arrive slowly",
        Sending => "it is handing a value on",
        BufferFull => "the buffer that it writes to is full",
        InHelper => "it waits in a function that its handler or loop has called",
        OwnCode => "the program's own code is on the stack",
        IsMain => "it is the main goroutine",
        Initialising => "it is initialising a package",
        BareLoop => "it runs alone in a loop that calls none of the program's functions",
        InCycle => "it is on a cycle of goroutines that wait for each other",
        ChangesHands => "this very lock has been granted to waiters",
        TakesTurns => "the lock's holder runs the same loop as its waiters",
        WaitsForStuck => "what it waits for is itself stuck",
        PassedBy => "others get work done in the same function",
        QueueDrains => "a queue further back in the same code is getting shorter",
        KinAtWork => "related goroutines get work done",
        KinSends => "related goroutines are waiting to hand something on",
        Awaited => "others wait at a channel of which it is the other side",
        ShuttingDown => "the program is shutting down",
        KinGone => "a loop of the same type was in the baseline, and has gone",
        ChildrenAtWork => "the goroutines that it started get work done",
        HasWorkers => "goroutines that it started, or others of its type, are alive",
        StarterWaits => "the goroutine that started it waits for it to finish",
        Frozen => "it has not run once during its stay",
        Wakes => "it runs between dumps and comes back to this wait",
        Loops => "some have woken and come back to the same channels",
        Stackless => "it was on a CPU, so its stack is unknown",
        Serves => "it is a loop that waits for its next piece of work",
        AwaitsStop => "it waits only for the word to stop",
        Generates => "it sends from a loop that takes no input",
        Retries => "it sleeps between tries, with no limit on them",
        Handles => "it is part of the way through one round of a loop",
        Cancellable => "its wait also ends on a stop signal",
        Timed => "its wait ends on a timer",
        EndsByItself => "a timer ends its whole step",
        OutlastsTimer => "it has been here for longer than its timer runs",
        OwnChannel => "each call makes its channel anew",
        PeerGone => "nobody is on the other side of its channel, and nobody can come",
        PeerAbsent => "nobody is on the other side of its channel just now",
        PeerAtWork => "the other side of its channel gets work done",
        PeerIdle => "the other side of its channel is at rest",
        InPipeline => "it is a working stage of a pipeline",
        NeverReleased => "nobody holds its lock, which some path does not release",
        NamedToLast => "it is named like something that lasts, such as a watch or a stream",
        NamedToRest => "it is named like a background loop",
        NamedToProduce => "it is named like a producer of values",
        NamedToSend => "it is named like a sender",
        NamedToStart => "it is named like a step of start-up",
        NamedToStop => "it is named like a step of shutdown",
        InClosure => "it waits in an unnamed function, as one-off tasks do",
    }
}
