//! Finds the timer or deadline, if any, that will end each wait without another goroutine's help.

use foldhash::HashMap;

use super::contexts::Contexts;
use super::parking::Parking;
use super::timers::{Timer, Timers};
use super::{Program, Waiter, read_each};
use crate::live::error::Mismatch;
use crate::live::types::{Field, Types};
use crate::model::live::proof::Alarm;

const MILLISECOND: i64 = 1_000_000;
/// Programs write "never" as the longest duration, which is 292 years. No process lasts ten years.
const NEVER: i64 = 10 * 365 * 24 * 3600 * 1000 * MILLISECOND;

/// Where a goroutine and a channel keep their timers.
pub struct AlarmLayout {
    pub sleep_timer: Field,
    /// From Go 1.23 on. It is nil under `GODEBUG=asynctimerchan=1`, the default for older modules.
    channel_timer: Option<Field>,
}

impl AlarmLayout {
    pub fn read(types: &Types) -> Result<Self, Mismatch> {
        Ok(Self {
            sleep_timer: types.find("runtime.g", "goid")?.field("timer")?,
            channel_timer: types.find("runtime.hchan", "qcount")?.field("timer").ok(),
        })
    }
}

/// The timers and deadlines of one moment.
pub struct Alarms {
    now: i64,
    /// By their own address.
    sleeps: HashMap<u64, Timer>,
    /// `timers` and `deadlines` are keyed by the address of the channel that they fire on.
    timers: HashMap<u64, Timer>,
    pub deadlines: HashMap<u64, i64>,
}

impl Alarms {
    /// Nothing if the program has too many timers or contexts.
    pub fn read(
        program: &Program,
        (layout, timers, contexts): (&AlarmLayout, &Timers, Option<&Contexts>),
        waiters: &[Waiter],
    ) -> Option<Self> {
        let memory = program.memory;
        let pending = timers.pending(memory)?;
        let deadlines = contexts.map_or(Some(HashMap::default()), |contexts| contexts.deadlines(program, &pending))?;
        let mut of_channels = Vec::new();
        if let Some(field) = layout.channel_timer {
            let waits = waiters.iter().filter(|waiter| matches!(waiter.parking, Parking::Channels(_)));
            let channels: Vec<_> = waits.flat_map(|waiter| waiter.parking.objects()).copied().collect();
            of_channels = read_each(memory, &channels, program.layout.channel.size, |_, record| field.of(record));
        }
        let of_channels: Vec<_> = of_channels.into_iter().flatten().filter(|&timer| timer != 0).collect();
        let of_channels = timers.read(memory, &of_channels).into_iter().flatten();
        let sleepers = waiters.iter().filter(|waiter| waiter.parking == Parking::Sleep);
        let sleeps: Vec<_> = sleepers.map(|waiter| waiter.sleep_timer).collect();
        let sleeps = sleeps.iter().zip(timers.read(memory, &sleeps));
        Some(Self {
            now: program.now,
            sleeps: sleeps.filter_map(|(&address, timer)| Some((address, timer?))).collect(),
            timers: pending.into_iter().chain(of_channels).map(|timer| (timer.argument, timer)).collect(),
            deadlines,
        })
    }

    pub fn of(&self, waiter: &Waiter) -> Option<Alarm> {
        match &waiter.parking {
            Parking::Channels(channels) => Some(self.first_of(channels)),
            Parking::Forever | Parking::Sync(..) => Some(Alarm::Never),
            Parking::Sleep => {
                Some(self.at(self.sleeps.get(&waiter.sleep_timer)?.when?, |in_ms| Alarm::Sleep { in_ms }))
            }
            Parking::Poll(_) => match waiter.deadline? {
                0 => Some(Alarm::Never),
                when => Some(self.at(when, |in_ms| Alarm::Deadline { in_ms })),
            },
        }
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
