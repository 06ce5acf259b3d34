//! Generates small programs: one fault, or none, among healthy parts.

use proptest::prelude::*;
use proptest::sample::select;

use crate::common::dump::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    HeldLock,
    LockCycle,
    StuckSend,
    UnansweredCall,
    BlockedWrite,
    NilSend,
    Leak,
    /// A plain receive in the program's own code.
    LostReply,
    /// A select in the program's own code, which only piling up tells from a long poll.
    SelectPileUp,
}

#[derive(Clone, Copy, Debug)]
pub enum Healthy {
    IdlePool,
    Requests,
    Ticker,
    Contention,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub fault: Fault,
    /// How many goroutines the fault stops, or leaks in each interval.
    pub victims: u64,
    /// The name of the method in which they wait.
    pub method: &'static str,
    /// How long they had waited by the first dump.
    pub minutes: u64,
    /// How many goroutines pass through the same stack, other ones in each dump.
    pub passers: u64,
    /// Another object of the stuck type is in good health, with a loop of its own and callers that pass.
    pub has_twin: bool,
    pub healthy: Vec<(Healthy, u64)>,
}

const FIRST_VICTIM: u64 = 1000;
const LOCK: u64 = 0xc0001008;

pub fn programs() -> impl Strategy<Value = Program> {
    use {Fault::*, Healthy::*};
    let fault = select(vec![
        HeldLock,
        LockCycle,
        StuckSend,
        UnansweredCall,
        BlockedWrite,
        NilSend,
        Leak,
        LostReply,
        SelectPileUp,
    ]);
    let healthy = prop::collection::vec((select(vec![IdlePool, Requests, Ticker, Contention]), 2..12u64), 0..5);
    (fault, 6..30u64, select(vec![0, 45]), healthy).prop_map(|(fault, victims, minutes, healthy)| Program {
        fault,
        victims,
        method: "settle",
        minutes,
        passers: 0,
        has_twin: false,
        healthy,
    })
}

impl Program {
    /// Its goroutines in each of `length` dumps, of which the first `before` are older than the fault.
    pub fn moments(&self, before: u64, length: u64) -> Vec<Vec<Crowd>> {
        let at = |moment: u64| {
            let parts = self.healthy.iter().zip(1..).flat_map(|(&(part, size), number)| part.at(moment, size, number));
            parts.chain(moment.checked_sub(before).into_iter().flat_map(|since| self.fault_at(since))).collect()
        };
        (0..length).map(at).collect()
    }

    pub fn dumps(&self) -> Vec<String> {
        written(debug2, &self.moments(0, 3))
    }

    /// Whether anyone else could get through the stack at which the victims wait.
    pub fn can_be_passed(&self) -> bool {
        !matches!(self.fault, Fault::HeldLock | Fault::LockCycle | Fault::NilSend)
    }

    fn fault_at(&self, moment: u64) -> Vec<Crowd> {
        let aged = |state: &str| match self.minutes {
            0 => state.to_owned(),
            minutes => format!("{state}, {minutes} minutes"),
        };
        let site = format!("example.com/shop/till.(*Till).{}(0xc0001000):20", self.method);
        let (lock, handler) = (mutex(LOCK), "example.com/shop/api.pay:30");
        let (state, frames) = match self.fault {
            Fault::HeldLock | Fault::LockCycle => ("sync.Mutex.Lock", vec![&lock, &site, handler, REQUEST]),
            Fault::StuckSend => ("chan send", vec![&site, handler, REQUEST]),
            Fault::UnansweredCall => ("select", vec![ROUND_TRIP, &site, handler, REQUEST]),
            Fault::BlockedWrite => ("IO wait", vec![WRITE, &site, handler, REQUEST]),
            Fault::LostReply => ("chan receive", vec![&site, handler, REQUEST]),
            Fault::SelectPileUp => ("select", vec![&site, handler, REQUEST]),
            Fault::NilSend => ("chan send (nil chan)", vec![site.as_str()]),
            Fault::Leak => ("chan send", vec![site.as_str()]),
        };
        let count = if matches!(self.fault, Fault::Leak | Fault::SelectPileUp) {
            self.victims * (moment + 1)
        } else {
            self.victims
        };
        let mut crowds = vec![
            crowd(FIRST_VICTIM, count, &aged(state), &frames).started_by(STARTER, 500),
            crowd(500_000 + 100 * moment, self.passers, state, &frames).started_by(STARTER, 500),
        ];
        if self.has_twin {
            let twin = |method: &str| format!("example.com/shop/till.(*Till).{method}(0xc0009000):60");
            crowds.push(one(800, "select", &[&twin("tend")]));
            crowds.push(one(
                700_000 + moment,
                "sleep",
                &[SLEEP, &twin("total"), "example.com/shop/api.sum:80", REQUEST],
            ));
        }
        let reload = "example.com/shop/till.(*Till).reload(0xc0001000):40";
        match self.fault {
            Fault::HeldLock => crowds.push(one(900, &aged("IO wait"), &[READ, reload])),
            Fault::LockCycle => crowds.push(one(900, &aged(state), &[&mutex(0xc0001000), reload])),
            _ => {}
        }
        crowds
    }
}

const STARTER: &str = "example.com/shop/api.accept";

impl Healthy {
    fn at(self, moment: u64, size: u64, number: u64) -> Vec<Crowd> {
        let (first, function) = (10_000 * number, |name| format!("example.com/shop/part{number}.{name}"));
        match self {
            Healthy::IdlePool => vec![crowd(first, size, "chan receive", &[&function("work:10")])],
            Healthy::Ticker => vec![one(first, "select", &[&function("tick:10")])],
            Healthy::Requests => {
                vec![crowd(
                    first + 100 * moment,
                    size % 4 + moment % 2,
                    "select",
                    &[ROUND_TRIP, &function("get:10"), REQUEST],
                )]
            }
            Healthy::Contention => {
                let lock = mutex(0xc0100000 * number);
                let worker = |index| match index == moment % size {
                    true => one(first + index, "sleep", &[SLEEP, &function("add:22"), &function("count:40")]),
                    false => {
                        one(first + index, "sync.Mutex.Lock", &[&lock, &function("add:20"), &function("count:40")])
                    }
                };
                (0..size).map(worker).collect()
            }
        }
    }
}

pub fn written(form: fn(u64, &[Crowd]) -> String, moments: &[Vec<Crowd>]) -> Vec<String> {
    moments.iter().zip(0..).map(|(crowds, moment)| form(moment, crowds)).collect()
}
