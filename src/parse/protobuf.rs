//! Reads the protobuf form of a goroutine profile (`profile.proto` of pprof).
//!
//! Samples are decoded one at a time, so a hostile profile cannot swell in memory.

use foldhash::HashMap;
use jiff::Timestamp;
use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use super::lexicon::{Lexicon, RawFrame};
use super::{NoDump, grammar, wait};
use crate::limits::{self, Limit};
use crate::model::{Form, Group, Snapshot, Wait};

const SAMPLE_TYPE: u32 = 1;
const SAMPLE: u32 = 2;
const LOCATION: u32 = 4;
const FUNCTION: u32 = 5;
const STRING: u32 = 6;
const TIME: u32 = 9;
const DURATION: u32 = 10;

/// More than the deepest stack takes with its labels.
const SAMPLE_BYTES: usize = 1 << 20;

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    name: u64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    values: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    labels: Vec<Label>,
}

#[derive(Message)]
struct Label {
    #[prost(uint64, tag = "1")]
    key: u64,
    #[prost(uint64, tag = "2")]
    text: u64,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "3")]
    address: u64,
    #[prost(message, repeated, tag = "4")]
    lines: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function: u64,
    #[prost(uint32, tag = "2")]
    line: u32,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    file: u64,
    #[prost(uint32, tag = "5")]
    start_line: u32,
}

pub enum Failure {
    Limit(Limit),
    NoDump(NoDump),
}

impl From<Limit> for Failure {
    fn from(limit: Limit) -> Failure {
        Failure::Limit(limit)
    }
}

impl From<prost::DecodeError> for Failure {
    fn from(_: prost::DecodeError) -> Failure {
        DAMAGED
    }
}

const DAMAGED: Failure = Failure::NoDump(NoDump::DamagedProfile);

/// Go starts a profile with its time or with a value type, neither of which can be text.
pub fn is_profile(head: &[u8]) -> bool {
    match head {
        [0x0a | 0x5a, 2..16, 0x08, ..] => true,
        [0x48, time @ ..] => time.iter().take_while(|&&byte| byte >= 0x80).count() == 8 && time.get(8) < Some(&0x40),
        _ => false,
    }
}

pub fn read(bytes: &[u8], lexicon: &mut Lexicon) -> Result<Snapshot, Failure> {
    let tables = Tables::read(bytes)?;
    let only_leaked = match tables.string(tables.sample_type.ok_or(DAMAGED)?)? {
        b"goroutine" | b"goroutineleak" if tables.is_delta => return Err(Failure::NoDump(NoDump::DeltaProfile)),
        b"goroutine" => false,
        b"goroutineleak" => true,
        b"alloc_objects" | b"inuse_objects" => return Err(Failure::NoDump(NoDump::OtherProfile("heap"))),
        b"samples" => return Err(Failure::NoDump(NoDump::OtherProfile("CPU"))),
        b"contentions" => return Err(Failure::NoDump(NoDump::OtherProfile("block or mutex"))),
        b"threadcreate" => return Err(Failure::NoDump(NoDump::OtherProfile("threadcreate"))),
        _ => return Err(Failure::NoDump(NoDump::OtherProfile("custom"))),
    };
    let locations = tables.frames(lexicon)?;
    let mut groups = Vec::new();
    let mut group_indexes = HashMap::<Vec<u64>, usize>::default();
    let mut samples = 0;
    for_each_field(bytes, |tag, field| {
        let (SAMPLE, Field::Bytes(sample)) = (tag, field) else { return Ok(()) };
        samples += 1;
        Limit::Records.check(samples > limits::RECORDS_PER_FILE)?;
        Limit::Frames.check(sample.len() > SAMPLE_BYTES)?;
        let sample = Sample::decode(sample)?;
        let count = sample.values.first().and_then(|&count| u32::try_from(count).ok()).ok_or(DAMAGED)?;
        let index = match group_indexes.get(&sample.locations) {
            Some(&index) => index,
            None => {
                let mut frames = Vec::new();
                for id in &sample.locations {
                    frames.extend_from_slice(locations.get(id).ok_or(DAMAGED)?);
                    Limit::Frames.check(frames.len().max(sample.locations.len()) > limits::FRAMES_PER_STACK)?;
                }
                groups.push(tables.group(&frames, only_leaked, lexicon));
                lexicon.check_size()?;
                *group_indexes.entry(sample.locations).or_insert(groups.len() - 1)
            }
        };
        groups[index].count += u64::from(count);
        if !sample.labels.is_empty() {
            groups[index].add_labels(tables.labels(&sample.labels)?);
        }
        Ok(())
    })?;
    groups.retain(|group| group.count > 0);
    if groups.is_empty() && !only_leaked {
        return Err(DAMAGED);
    }
    Ok(Snapshot { time: tables.time, only_leaked, ..Snapshot::new(Form::Protobuf, groups) })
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
    fn read(bytes: &'a [u8]) -> Result<Tables<'a>, Failure> {
        let mut tables = Tables::default();
        let mut size = 0;
        for_each_field(bytes, |tag, field| {
            if let (LOCATION | FUNCTION | STRING | SAMPLE_TYPE, Field::Bytes(entry)) = (tag, &field) {
                size += entry.len() + 16;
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

    fn string(&self, index: u64) -> Result<&'a [u8], Failure> {
        let text = usize::try_from(index).ok().and_then(|index| self.strings.get(index)).ok_or(DAMAGED)?;
        Ok(&text[..text.len().min(8 * grammar::LONGEST_PART)])
    }

    fn frames(&self, lexicon: &mut Lexicon) -> Result<HashMap<u64, Vec<RawFrame>>, Failure> {
        let mut frame = |name: &[u8], file: &[u8], line: u32| {
            let text = [file, b":", line.to_string().as_bytes()].concat();
            let place = lexicon.add_place(&grammar::Location { text: &text, file, line, has_offset: false });
            lexicon.check_size().map(|()| (lexicon.add_function(name), place))
        };
        let mut locations = HashMap::default();
        for location in &self.locations {
            Limit::Frames.check(location.lines.len() > limits::FRAMES_PER_STACK)?;
            let mut frames = Vec::new();
            for line in &location.lines {
                let function = self.functions.get(&line.function).ok_or(DAMAGED)?;
                frames.push(frame(self.string(function.name)?, self.string(function.file)?, line.line)?);
            }
            // Go 1.8 gives addresses only.
            if frames.is_empty() {
                frames.push(frame(format!("{:#x}", location.address).as_bytes(), b"", 0)?);
            }
            locations.insert(location.id, frames);
        }
        Ok(locations)
    }

    fn group(&self, frames: &[RawFrame], leaked: bool, lexicon: &mut Lexicon) -> Group {
        let stack = lexicon.add_stack(frames, None);
        let known = lexicon.stack(stack);
        let name = |depth: usize| frames.get(depth).map_or("", |frame| &*lexicon.function(frame.0).name);
        let operation = (1..4).find(|&depth| name(depth) != "runtime.goparkunlock").unwrap_or(1);
        let is_nil = |index: usize| lexicon.place(frames[operation].1).line <= self.nil_lines[index];
        let scheduler = match (name(operation), name(operation + 1)) {
            ("runtime.selectgo", _) => Wait::Select,
            ("runtime.block", _) => Wait::Forever,
            ("runtime.chansend", _) if is_nil(0) => Wait::NilSend,
            ("runtime.chansend", _) => Wait::Send,
            ("runtime.chanrecv", "runtime.chanrecv2") if is_nil(1) => Wait::NilRange,
            ("runtime.chanrecv", "runtime.chanrecv2") => Wait::Range,
            ("runtime.chanrecv", _) if is_nil(1) => Wait::NilReceive,
            ("runtime.chanrecv", _) => Wait::Receive,
            _ => Wait::Unknown,
        };
        let wait = match name(0) {
            "runtime.gopark" => wait::resolve(scheduler, known.wait),
            unnamed if unnamed.is_empty() || unnamed.starts_with("0x") => Wait::Unknown,
            _ => wait::unparked(known.wait),
        };
        let mut group = Group::new(known.stack.clone(), wait);
        group.leaked = leaked;
        group
    }

    fn labels(&self, labels: &[Label]) -> Result<String, Failure> {
        let text = |index| self.string(index).map(|text| String::from_utf8_lossy(&text[..text.len().min(200)]));
        let pair = |label: &Label| Ok(format!("{:?}:{:?}", text(label.key)?, text(label.text)?));
        let pairs: Result<Vec<_>, Failure> = labels.iter().take(16).map(pair).collect();
        Ok(format!("{{{}}}", pairs?.join(", ")))
    }
}

enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

fn for_each_field<'a>(
    mut bytes: &'a [u8],
    mut field: impl FnMut(u32, Field<'a>) -> Result<(), Failure>,
) -> Result<(), Failure> {
    while !bytes.is_empty() {
        match decode_key(&mut bytes)? {
            (tag, WireType::Varint) => field(tag, Field::Number(decode_varint(&mut bytes)?))?,
            (tag, WireType::LengthDelimited) => {
                let length = prost::decode_length_delimiter(&mut bytes)?;
                field(tag, Field::Bytes(bytes.split_off(..length).ok_or(DAMAGED)?))?;
            }
            (tag, other) => skip_field(other, tag, &mut bytes, DecodeContext::default())?,
        }
    }
    Ok(())
}
