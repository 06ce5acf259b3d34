//! Reads the protobuf form of a goroutine profile (`profile.proto` of pprof).
//!
//! Samples are decoded one at a time, so a hostile profile cannot swell in memory.

mod messages;
mod wire;

use foldhash::HashMap;
use jiff::Timestamp;

use super::lexicon::{Lexicon, RawFrame};
use super::{NoDump, grammar, wait};
use crate::limits::{self, Limit};
use crate::model::{Form, Goroutine, Group, GroupsBuilder, Snapshot, Wait};
use messages::{Function, Label, Location, Message, Sample, ValueType};
use wire::{Field, Malformed, for_each_field};

const SAMPLE_TYPE: u32 = 1;
const SAMPLE: u32 = 2;
const LOCATION: u32 = 4;
const FUNCTION: u32 = 5;
const STRING: u32 = 6;
const TIME: u32 = 9;
const DURATION: u32 = 10;

/// More than the deepest stack takes with its labels.
const SAMPLE_BYTES: usize = 1 << 20;
/// What an entry of a table costs in memory besides its own bytes, so that empty entries count too.
const ENTRY_BYTES: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub enum ProfileError {
    Limit(#[from] Limit),
    NoDump(NoDump),
}

impl From<Malformed> for ProfileError {
    fn from(_: Malformed) -> ProfileError {
        DAMAGED
    }
}

const DAMAGED: ProfileError = ProfileError::NoDump(NoDump::DamagedProfile);

/// Go starts a profile with its time or with a value type, neither of which can be text.
pub fn is_profile(head: &[u8]) -> bool {
    match head {
        [0x0a | 0x5a, 2..16, 0x08, ..] => true,
        [0x48, time @ ..] => time.iter().take_while(|&&byte| byte >= 0x80).count() == 8 && time.get(8) < Some(&0x40),
        _ => false,
    }
}

pub fn read(bytes: &[u8], lexicon: &mut Lexicon) -> Result<Snapshot, ProfileError> {
    let tables = Tables::read(bytes)?;
    let only_leaked = match tables.string(tables.sample_type.ok_or(DAMAGED)?)? {
        b"goroutine" | b"goroutineleak" if tables.is_delta => return Err(ProfileError::NoDump(NoDump::DeltaProfile)),
        b"goroutine" => false,
        b"goroutineleak" => true,
        b"alloc_objects" | b"inuse_objects" => return Err(ProfileError::NoDump(NoDump::OtherProfile("heap"))),
        b"samples" => return Err(ProfileError::NoDump(NoDump::OtherProfile("CPU"))),
        b"contentions" => return Err(ProfileError::NoDump(NoDump::OtherProfile("block or mutex"))),
        b"threadcreate" => return Err(ProfileError::NoDump(NoDump::OtherProfile("threadcreate"))),
        _ => return Err(ProfileError::NoDump(NoDump::OtherProfile("custom"))),
    };
    let locations = tables.frames(lexicon)?;
    let mut builder = GroupsBuilder::default();
    let mut group_indexes = HashMap::<(Vec<u64>, Option<&[u8]>, bool), usize>::default();
    let (mut samples, mut label_bytes) = (0, 0);
    for_each_field(bytes, |tag, field| -> Result<(), ProfileError> {
        let (SAMPLE, Field::Bytes(sample)) = (tag, field) else { return Ok(()) };
        samples += 1;
        Limit::Records.check(samples > limits::RECORDS_PER_FILE)?;
        Limit::Frames.check(sample.len() > SAMPLE_BYTES)?;
        let sample = Sample::decode(sample)?;
        let count = sample.values.first().and_then(|&count| u32::try_from(count).ok()).ok_or(DAMAGED)?;
        let SampleLabels { goroutine, state, labels } = tables.labels(&sample.labels)?;
        label_bytes += labels.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>();
        Limit::LabelBytes.check(label_bytes > limits::LABEL_BYTES)?;
        let labels = (!labels.is_empty()).then(|| label_set(&labels));
        let is_picked = lexicon.picks(labels.as_deref());
        let key = (sample.locations, state, is_picked);
        let index = match group_indexes.get(&key) {
            Some(&index) => index,
            None => {
                let mut frames = Vec::new();
                for id in &key.0 {
                    frames.extend_from_slice(locations.get(id).ok_or(DAMAGED)?);
                    Limit::Frames.check(frames.len().max(key.0.len()) > limits::FRAMES_PER_STACK)?;
                }
                let index = builder.add_group(tables.group(&frames, state, only_leaked, lexicon));
                lexicon.check_size()?;
                *group_indexes.entry(key).or_insert(index)
            }
        };
        match (goroutine.id, count) {
            (1.., 1) => _ = builder.add(index, goroutine, &[]),
            _ => builder.groups[index].count += u64::from(count),
        }
        builder.groups[index].is_picked = is_picked;
        if let Some(labels) = &labels {
            builder.groups[index].labels.add(labels, count.into());
        }
        Ok(())
    })?;
    let groups = builder.finish();
    if groups.is_empty() && !only_leaked {
        return Err(DAMAGED);
    }
    // With an id for every goroutine, a profile says all that a traceback does.
    let has_ids = !groups.is_empty() && groups.iter().all(|group| group.goroutines.iter().len() as u64 == group.count);
    let form = if has_ids { Form::Traceback } else { Form::Protobuf };
    Ok(Snapshot { time: tables.time, only_leaked, ..Snapshot::new(form, groups) })
}

/// Everything in a profile but its samples.
#[derive(Default)]
struct Tables<'a> {
    sample_type: Option<u64>,
    strings: Vec<&'a [u8]>,
    functions: HashMap<u64, Function>,
    locations: Vec<Location>,
    time: Option<Timestamp>,
    is_delta: bool,
    /// The last lines of `chansend` and `chanrecv` at which a wait is on a nil channel.
    nil_lines: [u32; 2],
}

impl<'a> Tables<'a> {
    fn read(bytes: &'a [u8]) -> Result<Tables<'a>, ProfileError> {
        let mut tables = Tables::default();
        let mut size = 0;
        for_each_field(bytes, |tag, field| -> Result<(), ProfileError> {
            if let (LOCATION | FUNCTION | STRING | SAMPLE_TYPE, Field::Bytes(entry)) = (tag, &field) {
                size += entry.len() + ENTRY_BYTES;
                Limit::SymbolBytes.check(size > limits::SYMBOL_BYTES)?;
            }
            match (tag, field) {
                (SAMPLE_TYPE, Field::Bytes(entry)) => {
                    _ = tables.sample_type.get_or_insert(ValueType::decode(entry)?.name)
                }
                (LOCATION, Field::Bytes(entry)) => tables.locations.push(Location::decode(entry)?),
                (FUNCTION, Field::Bytes(entry)) => {
                    let function = Function::decode(entry)?;
                    tables.functions.insert(function.id, function);
                }
                (STRING, Field::Bytes(text)) => tables.strings.push(text),
                (TIME, Field::Number(time @ 1..)) => tables.time = Timestamp::from_nanosecond(time.into()).ok(),
                (DURATION, Field::Number(duration)) => tables.is_delta = duration > 0,
                _ => {}
            }
            Ok(())
        })?;
        tables.nil_lines = [&b"runtime.chansend"[..], b"runtime.chanrecv"].map(|name| tables.last_nil_line(name));
        Ok(tables)
    }

    /// Both functions test for a nil channel first, and park on a real one a hundred lines further down.
    fn last_nil_line(&self, name: &[u8]) -> u32 {
        const NIL_TEST_LINES: u32 = 30;
        let named = |function: &&Function| self.string(function.name).is_ok_and(|found| found == name);
        let Some(function) = self.functions.values().filter(named).min_by_key(|function| function.id) else { return 0 };
        if function.start_line > 0 {
            return function.start_line.saturating_add(NIL_TEST_LINES);
        }
        // Before Go 1.20 there is no start line, so it takes a wait on a real channel to compare with.
        let lines =
            self.locations.iter().flat_map(|location| &location.lines).filter(|line| line.function == function.id);
        lines.map(|line| line.line).max().unwrap_or(0).saturating_sub(2 * NIL_TEST_LINES)
    }

    fn string(&self, index: u64) -> Result<&'a [u8], ProfileError> {
        usize::try_from(index).ok().and_then(|index| self.strings.get(index)).copied().ok_or(DAMAGED)
    }

    /// Any number of frames can share one name, so its length is bounded to keep the work on them linear.
    fn name(&self, index: u64) -> Result<&'a [u8], ProfileError> {
        self.string(index).map(|text| &text[..text.len().min(8 * grammar::LONGEST_PART)])
    }

    fn frames(&self, lexicon: &mut Lexicon) -> Result<HashMap<u64, Vec<RawFrame>>, ProfileError> {
        let mut frame = |name: &[u8], file: &[u8], line: u32| {
            lexicon.check_size().map(|()| (lexicon.add_function(name), lexicon.add_line(file, line)))
        };
        let mut locations = HashMap::default();
        for location in &self.locations {
            Limit::Frames.check(location.lines.len() > limits::FRAMES_PER_STACK)?;
            let mut frames = Vec::new();
            for line in &location.lines {
                let function = self.functions.get(&line.function).ok_or(DAMAGED)?;
                frames.push(frame(self.name(function.name)?, self.name(function.file)?, line.line)?);
            }
            // Go 1.8 gives addresses only.
            if frames.is_empty() {
                frames.push(frame(format!("{:#x}", location.address).as_bytes(), b"", 0)?);
            }
            locations.insert(location.id, frames);
        }
        Ok(locations)
    }

    fn group(&self, frames: &[RawFrame], state: Option<&[u8]>, leaked: bool, lexicon: &mut Lexicon) -> Group {
        let (stack, state) = (lexicon.add_stack(frames, None), state.map(|state| lexicon.add_state(state)));
        let (known, state) = (lexicon.stack(stack), state.map(|state| lexicon.state(state)));
        let name = |depth: usize| frames.get(depth).map_or("", |frame| &*lexicon.function(frame.0).name);
        let is_nil = |index: usize| frames[wait::operation_depth(name)].1.line <= self.nil_lines[index];
        let wait = match wait::from_runtime_frames(name) {
            _ if let Some(state) = state => wait::resolve(state.wait, known.wait),
            Wait::Running => wait::unparked(known.wait),
            Wait::Send if is_nil(0) => Wait::NilSend,
            Wait::Range if is_nil(1) => Wait::NilRange,
            Wait::Receive if is_nil(1) => Wait::NilReceive,
            scheduler => wait::resolve(scheduler, known.wait),
        };
        let mut group = Group::new(known.stack.clone(), wait);
        group.state = state.map(|state| state.text.clone());
        group.leaked = leaked || state.is_some_and(|state| state.leaked);
        group
    }

    fn labels(&self, labels: &[Label]) -> Result<SampleLabels<'a>, ProfileError> {
        let mut found = SampleLabels::default();
        for label in labels {
            let (key, text) = (self.string(label.key)?, self.string(label.text)?);
            let digits = || self.name(label.text).ok().and_then(|digits| str::from_utf8(digits).ok());
            let number = || digits().and_then(|digits| digits.parse().ok()).unwrap_or(label.number);
            match key {
                b"go::goroutine" => found.goroutine.id = number(),
                b"go::goroutine_created_by" => found.goroutine.parent = number(),
                b"go::goroutine_wait_minutes" => found.goroutine.minutes = u32::try_from(number()).unwrap_or_default(),
                b"go::goroutine_state" => found.state = Some(self.name(label.text)?),
                _ => found.labels.push((key, text)),
            }
        }
        Ok(found)
    }
}

/// The labels of one sample. CockroachDB's build of Go adds labels that give the sample's goroutine and state.
#[derive(Default)]
struct SampleLabels<'a> {
    goroutine: Goroutine,
    state: Option<&'a [u8]>,
    /// The program's own keys and values.
    labels: Vec<(&'a [u8], &'a [u8])>,
}

/// As debug=1 would print the labels.
fn label_set(labels: &[(&[u8], &[u8])]) -> String {
    let escaped = |text| String::from_utf8_lossy(text).replace('\\', r"\\").replace('"', r#"\""#);
    let pair = |&(key, value)| format!(r#""{}":"{}""#, escaped(key), escaped(value));
    format!("{{{}}}", labels.iter().map(pair).collect::<Vec<_>>().join(", "))
}
