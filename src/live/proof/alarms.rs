//! Finds the timer or deadline, if any, that will end each wait without another goroutine's help.

use foldhash::HashMap;

use super::contexts::Contexts;
use super::parking::{ParkedWait, Parking};
use super::timers::{Timer, Timers};
use super::{BATCH, DumpedProcess, TimerKind, Waiter};
use crate::live::sample;
use crate::model::live::proof::Alarm;

const MILLISECOND: i64 = 1_000_000;
/// Programs write "never" as the longest duration, which is 292 years. No process lasts ten years.
const NEVER: i64 = 10 * 365 * 24 * 3600 * 1000 * MILLISECOND;

/// The timers and deadlines of one moment.
pub struct Alarms {
    now: i64,
    /// By their own address.
    awaited: HashMap<u64, Timer>,
    /// By the address of the channel that they fire on.
    timers: HashMap<u64, Timer>,
    /// By the address of the context's `Done` channel.
    deadlines: HashMap<u64, i64>,
}

impl Alarms {
    /// `awaited` are the timers of sleeps and channels. `None` if the program has too many timers or contexts.
    pub fn read(
        process: &DumpedProcess,
        timers: &Timers,
        contexts: Option<&Contexts>,
        awaited: &[u64],
    ) -> Option<Self> {
        let pending = timers.pending(process.memory)?;
        let deadlines = contexts.map_or(Some(HashMap::default()), |contexts| contexts.deadlines(process, &pending))?;
        let awaited = awaited.iter().zip(timers.read(process.memory, awaited));
        let awaited: HashMap<_, _> = awaited.filter_map(|(&address, timer)| Some((address, timer?))).collect();
        let timers = pending.iter().chain(awaited.values()).map(|&timer| (timer.argument, timer)).collect();
        Some(Self { now: process.now, awaited, timers, deadlines })
    }

    /// Gives the alarm and id of each waiter that has not run since it was copied, and notes which need no waker.
    /// A timer that has woken its goroutine since the copy would look like no timer at all.
    pub fn apply(&self, process: &DumpedProcess, waiters: &mut [Waiter]) -> impl Iterator<Item = (Alarm, u64)> {
        waiters.chunks_mut(BATCH).flat_map(|batch| {
            let addresses: Vec<_> = batch.iter().map(|waiter| waiter.stay.address).collect();
            let records = sample::records(process.memory, process.layout, &addresses).1;
            batch.iter_mut().zip(records).filter_map(|(waiter, now)| {
                let alarm = now.filter(|now| ParkedWait::of(now) == waiter.stay).and_then(|_| self.of(&waiter.parking));
                waiter.needs_a_waker &= matches!(alarm, Some(Alarm::Never | Alarm::Stopped));
                waiter.timer = match alarm {
                    Some(Alarm::Timer { .. }) => Some(TimerKind::Timer),
                    Some(Alarm::Ticker { .. }) => Some(TimerKind::Ticker),
                    _ => None,
                };
                Some((alarm?, waiter.stay.id))
            })
        })
    }

    fn of(&self, parking: &Parking) -> Option<Alarm> {
        Some(match *parking {
            Parking::Channels(ref channels) => self.first_of(channels),
            Parking::Forever | Parking::Sync(..) | Parking::Poll { deadline: Some(0), .. } => Alarm::Never,
            Parking::Sleep { timer } => self.at(self.awaited.get(&timer)?.when?, |in_ms| Alarm::Sleep { in_ms }),
            Parking::Poll { deadline, .. } => self.at(deadline?, |in_ms| Alarm::Deadline { in_ms }),
        })
    }

    fn first_of(&self, channels: &[u64]) -> Alarm {
        let timers = channels.iter().filter_map(|channel| self.timers.get(channel));
        let timers = timers.map(|&Timer { when, period, .. }| match (when, (period / MILLISECOND) as u64) {
            (None, _) => (i64::MAX, Alarm::Stopped),
            (Some(when), _) if period <= 0 => (when, self.at(when, |in_ms| Alarm::Timer { in_ms })),
            (Some(when), period_ms) => (when, self.at(when, |in_ms| Alarm::Ticker { in_ms, period_ms })),
        });
        let deadlines = channels.iter().filter_map(|channel| self.deadlines.get(channel));
        let deadlines = deadlines.map(|&when| (when, self.at(when, |in_ms| Alarm::Context { in_ms })));
        timers.chain(deadlines).min().map_or(Alarm::Never, |(_, alarm)| alarm)
    }

    fn at(&self, when: i64, alarm: impl FnOnce(u64) -> Alarm) -> Alarm {
        match when.saturating_sub(self.now) {
            NEVER.. => Alarm::Never,
            wait => alarm((wait.max(0) / MILLISECOND) as u64),
        }
    }
}
