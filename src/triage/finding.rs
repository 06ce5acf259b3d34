//! What signals report, and what is left after their reports are folded together.

use schemars::JsonSchema;
use serde::Serialize;

use super::scene::{Scene, Spot};
use super::stay::Basis;
use crate::model::Wait;
use crate::words;

/// In order of precedence when one fault shows several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Crash,
    Deadlock,
    Leak,
    Spin,
    Hang,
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

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Crash => "crash",
            Kind::Deadlock => "deadlock",
            Kind::Leak => "leak",
            Kind::Spin => "spin",
            Kind::Hang => "hang",
        }
    }
}

impl Confidence {
    pub fn name(self) -> &'static str {
        match self {
            Confidence::Certain => "certain",
            Confidence::Likely => "likely",
            Confidence::Possible => "possible",
        }
    }
}

/// In order of rank: those that are nearer to a cause come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Crash,
    Lock,
    Write,
    NilChannel,
    Stall,
    Spin,
    Send,
    Work,
    Call,
    WaitGroup,
    Leak,
    ProvedLeak,
}

/// One signal's case against one bucket.
pub struct Suspect {
    pub bucket: usize,
    pub signal: Signal,
    pub kind: Kind,
    pub confidence: Confidence,
    /// Completes "50 requests are ...".
    pub claim: String,
    pub evidence: Vec<String>,
    /// Completes "Check ...".
    pub check: String,
}

impl Suspect {
    /// A hang that rests on the bucket's having stayed, with that evidence filled in.
    pub fn hang(
        scene: &Scene,
        spot: &Spot,
        signal: Signal,
        confidence: Confidence,
        claim: String,
        check: &str,
    ) -> Suspect {
        let confidence = match confidence {
            Confidence::Likely if scene.basis == Basis::Counts && !spot.stay.is_aged() => Confidence::Possible,
            other => other,
        };
        Suspect {
            bucket: spot.index,
            signal,
            kind: Kind::Hang,
            confidence,
            claim,
            evidence: persistence(scene, spot),
            check: check.to_owned(),
        }
    }

    pub fn because(mut self, evidence: impl Into<String>) -> Suspect {
        self.evidence.push(evidence.into());
        self
    }
}

/// `Likely` when the stronger evidence is there.
pub fn likely_if(is_strong: bool) -> Confidence {
    if is_strong { Confidence::Likely } else { Confidence::Possible }
}

fn persistence(scene: &Scene, spot: &Spot) -> Vec<String> {
    let stay = spot.stay;
    let dumps = match scene.process.compared.len() {
        ..=3 => "every dump",
        _ => "each of the latest dumps",
    };
    let stayed = match (scene.basis, stay.held) {
        (Basis::Age, _) | (_, 0) => None,
        (Basis::Counts, _) => Some(
            "The count never falls, but these dumps have no ids to show that the goroutines are the same.".to_owned(),
        ),
        (Basis::Ids, 1) => Some(format!("The same goroutine is here in {dumps}, with no sign of having run.")),
        (Basis::Ids, held) => Some(format!(
            "The same {} are here in {dumps}, with no sign of having run.",
            words::counted(held, "goroutine")
        )),
    };
    let aged = stay.is_aged().then(|| format!("The runtime puts the longest wait at {} minutes.", stay.minutes));
    stayed.into_iter().chain(aged).collect()
}

/// What a stack is doing, to follow "is": `waiting for an HTTP response`.
pub fn activity(spot: &Spot) -> String {
    if let Some(rule) = spot.role.rule.filter(|rule| rule.kind <= crate::rules::RuleKind::Paced && !spot.wait.is_lock()) {
        return format!("waiting for {}", rule.reason);
    }
    let is_pipe = spot.stack.frames.first().is_some_and(|top| top.function.starts_with("io.(*pipe)"));
    match spot.wait {
        _ if is_pipe => "waiting for the other end of an io.Pipe",
        Wait::Running => "running",
        Wait::Syscall => "in a system call",
        Wait::Read => "waiting to read from a connection or pipe",
        Wait::Write => "blocked in a write",
        Wait::Sleep => "sleeping",
        Wait::Select => "waiting in a select",
        Wait::Forever => "blocked for ever in an empty select",
        Wait::Send => "waiting to send on a channel",
        Wait::Receive | Wait::Range => "waiting to receive from a channel",
        Wait::NilSend => "sending on a nil channel",
        Wait::NilReceive | Wait::NilRange => "receiving from a nil channel",
        Wait::Mutex => "waiting for a mutex",
        Wait::WriteLock => "waiting for a write lock",
        Wait::ReadLock => "waiting for a read lock",
        Wait::Once => "waiting for a sync.Once",
        Wait::FileLock => "waiting for a turn at a file or socket",
        Wait::WaitGroup => "waiting for a WaitGroup",
        Wait::Cond => "waiting for a sync.Cond",
        Wait::Unknown => "waiting",
    }
    .to_owned()
}

/// One bucket waits for another.
#[derive(Clone, Debug)]
pub struct Link {
    pub waiter: usize,
    pub awaited: usize,
    pub tie: Tie,
    /// Why gdiff thinks so, as a clause.
    pub reason: String,
    /// The dump shows the tie, where otherwise it only suggests it.
    pub is_firm: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// The awaited bucket probably holds the lock with this number.
    Holder {
        lock: usize,
        address: u64,
    },
    Child,
    /// The awaited bucket is the loop that should take what the waiter offers, or answer it.
    Server,
    /// Both were using one object when the program crashed.
    OtherParty,
}

/// One fault.
pub struct Finding {
    pub kind: Kind,
    pub confidence: Confidence,
    pub signal: Signal,
    /// The stuck or growing bucket that a maintainer would open.
    pub bucket: usize,
    /// What it waits for, or the bucket itself when that is the root which others wait for.
    pub cause: Option<usize>,
    /// The way from `bucket` to the root, or round the cycle.
    pub chain: Vec<Link>,
    /// The other buckets that the fault drags along.
    pub related: Vec<usize>,
    pub summary: String,
    /// The line that a crash printed. It is the program's own text, so it needs redacting.
    pub message: Option<String>,
    pub evidence: Vec<String>,
    pub check: String,
}
