//! Builds snapshots from Delve's listings of goroutines.

use foldhash::HashSet;
use jiff::SignedDuration;

use super::roster::{Roster, SMALLEST_CUT_DUMP};
use super::{Assembly, Position};
use crate::limits::{self, Limit};
use crate::model::{Extent, Form, Goroutine, Snapshot, Wait};
use crate::parse::grammar::Marker;
use crate::parse::grammar::delve::{self, ListedWait, Since};
use crate::parse::lexicon::token::{Listed, Token};
use crate::parse::lexicon::{Lexicon, RawFrame};
use crate::parse::wait;

#[derive(Default)]
pub struct Listing {
    start: Position,
    total: Option<u64>,
    entries: Vec<ListedGoroutine>,
    ids: HashSet<u64>,
    /// The goroutine whose frames may still follow.
    open: Option<Listed>,
    frames: Vec<RawFrame>,
    awaits_location: bool,
}

struct ListedGoroutine {
    listed: Listed,
    stack: u32,
    /// The wait that the runtime's own frames show, where the listing has frames.
    shown: Option<Wait>,
}

impl Listing {
    /// Whether the next location is that of a listed frame.
    pub fn awaits_location(&self) -> bool {
        self.awaits_location
    }

    pub fn push(&mut self, token: Token, position: Position, assembly: &mut Assembly) -> Result<(), Limit> {
        self.awaits_location = false;
        match token {
            Token::Listed(listed) => {
                assembly.found.records += 1;
                self.close_entry(assembly.lexicon);
                if self.ids.contains(&listed.id) {
                    self.finish(assembly);
                }
                if self.ids.is_empty() {
                    self.start = position;
                }
                self.ids.insert(listed.id);
                self.open = Some(*listed);
            }
            Token::ListedFrame { depth, function } if self.open.is_some() && depth as usize >= self.frames.len() => {
                Limit::Frames.check(self.frames.len() == limits::FRAMES_PER_STACK)?;
                self.frames.push((function, assembly.lexicon.unknown_place()));
                self.awaits_location = true;
            }
            // A stack that starts again is the answer to another command.
            Token::ListedFrame { .. } => self.close_entry(assembly.lexicon),
            Token::Location { place, .. } if let Some((_, last_place)) = self.frames.last_mut() => *last_place = place,
            Token::Marker(Marker::ListingTotal(total)) => {
                let is_footer = !self.ids.is_empty() && self.total.is_none();
                self.total.get_or_insert(total);
                self.finish(assembly);
                self.total = (!is_footer).then_some(total);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn finish(&mut self, assembly: &mut Assembly) {
        self.close_entry(assembly.lexicon);
        let Listing { start, total, entries, ids, .. } = std::mem::take(self);
        let extent = match total {
            _ if entries.is_empty() => return,
            Some(total) if total > entries.len() as u64 => Extent::Cut,
            // The total of a filtered listing counts only what passed the filter.
            Some(_) if ids.contains(&1) => Extent::Whole,
            None if entries.len() >= SMALLEST_CUT_DUMP => Extent::Cut,
            _ => Extent::Excerpt,
        };
        let groups = roster(&entries, assembly.lexicon).builder.finish();
        assembly.found.add(start, Snapshot { extent, ..Snapshot::new(Form::Traceback, groups) });
    }

    fn close_entry(&mut self, lexicon: &mut Lexicon) {
        let Some(listed) = self.open.take() else { return };
        let name = |depth: usize| self.frames.get(depth).map_or("", |frame| &*lexicon.function(frame.0).name);
        let shown = (!self.frames.is_empty()).then(|| wait::from_runtime_frames(name));
        if self.frames.is_empty() && !listed.shows_creator {
            self.frames.push(listed.frame);
        }
        let stack = lexicon.add_stack(&self.frames, listed.shows_creator.then_some(listed.frame));
        self.frames.clear();
        self.entries.push(ListedGoroutine { listed, stack, shown });
    }
}

fn roster(entries: &[ListedGoroutine], lexicon: &mut Lexicon) -> Roster {
    let waits = || entries.iter().map(|entry| (entry, ListedWait::new(&entry.listed.wait)));
    let (helper, helpers_number) = delve::FORCE_GC;
    let knows_numbers = waits()
        .filter(|(entry, _)| entry.listed.id == helper)
        .all(|(_, waiting)| waiting.number == Some(helpers_number));
    let reading = |(_, waiting): (_, ListedWait)| match waiting.since {
        Some(Since::Clock(reading)) => Some(reading),
        _ => None,
    };
    // The listing does not say what time it is, but it is no earlier than the start of the latest wait.
    let now = waits().filter_map(reading).max().unwrap_or_default();
    let mut roster = Roster::default();
    for (entry, waiting) in waits() {
        let reason = waiting.number.filter(|_| knows_numbers).and_then(delve::reason_of).unwrap_or(waiting.reason);
        let wait = entry.wait(reason, lexicon);
        let is_reason_right = !reason.is_empty() && (wait::from_state(reason) == wait || wait == Wait::Unknown);
        let state = lexicon.add_state(if is_reason_right { reason } else { wait.name() }.as_bytes());
        let age = match waiting.since {
            Some(Since::Ago(age)) => age,
            Some(Since::Clock(reading)) => now.saturating_sub(reading),
            None => SignedDuration::ZERO,
        };
        let (id, minutes) = (entry.listed.id, u32::try_from(age.as_mins()).unwrap_or_default());
        let goroutine = Goroutine { id, minutes, ..Goroutine::default() };
        let group = roster.enrol(id, (entry.stack, state, false), wait, lexicon);
        roster.builder.add(group, goroutine, &[]);
    }
    roster
}

impl ListedGoroutine {
    /// Frames outrank the reason, which a Delve older than the program takes from the wrong table.
    fn wait(&self, reason: &str, lexicon: &Lexicon) -> Wait {
        let (stated, named) = (wait::from_state(reason), lexicon.stack(self.stack).wait);
        match (self.shown, stated) {
            (Some(Wait::Running), _) => wait::unparked(named),
            (None, _) if self.listed.is_on_thread && reason.is_empty() => wait::unparked(named),
            (Some(Wait::Send), Wait::NilSend) | (Some(Wait::Receive | Wait::Range), Wait::NilReceive) | (None, _) => {
                wait::resolve(stated, named)
            }
            (Some(shown), _) => wait::resolve(shown, named),
        }
    }
}
