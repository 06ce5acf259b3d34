//! Which running goroutines are receiving from a closed channel. Such a receive never waits, so a loop around it spins.

use super::parking::owner;
use super::{DumpedProcess, Goroutine};
use crate::live::error::Mismatch;
use crate::live::memory::words;
use crate::live::types::{Field, Types};

/// Each goroutine takes a read for every word of its innermost frames, so later ones in a dump are left out.
const MAX_RECEIVERS: usize = 64;
/// Of a larger frame, only this many words are looked at.
const MAX_WORDS: usize = 512;

/// Of `runtime.hchan`.
pub struct ClosedLayout {
    is_closed: Field,
    element_size: Field,
}

impl ClosedLayout {
    pub fn read(types: &Types) -> Result<Self, Mismatch> {
        let channel = types.find("runtime.hchan", "qcount")?;
        Ok(Self { is_closed: channel.field("closed")?, element_size: channel.field("elemsize")? })
    }

    /// Whether `record` is that of a closed and empty channel of values. A healthy loop may keep a closed `chan struct{}`
    /// as its sign that it may run.
    fn is_spent(&self, process: &DumpedProcess, record: &[u8]) -> bool {
        let fields = &process.layout.channel;
        let is_empty = [fields.length, fields.first_receiver, fields.first_sender].iter().all(|it| it.of(record) == 0);
        let (element, size) = (fields.element.of(record), self.element_size.of(record));
        let is_type = process.sites.modules.iter().any(|functions| functions.module.types.contains(&element));
        // A type's descriptor starts with its size.
        let is_channel = || process.memory.words(element) == Some([size]);
        self.is_closed.of(record) == 1 && size > 0 && is_empty && is_type && is_channel()
    }
}

/// The running goroutines of one dump that are in a receive.
#[derive(Default)]
pub struct Receivers {
    count: usize,
    /// The ids of those that have a closed channel.
    pub of_closed: Vec<u64>,
}

impl Receivers {
    /// A running goroutine's arguments are in registers, so its frames are searched for the channel.
    pub fn see(&mut self, process: &DumpedProcess, layout: &ClosedLayout, goroutine: &Goroutine) -> Option<()> {
        let (sample, trace) = (goroutine.sample, goroutine.trace?);
        // A goroutine that a `close` has only just woken is still linked to its channels.
        if sample.g.status.is_parked() || sample.g.first_sudog != 0 || self.count >= MAX_RECEIVERS {
            return None;
        }
        let frames = || trace.passing.iter().chain(&trace.frames);
        let in_runtime = || frames().take_while(|frame| owner(frame).starts_with("runtime."));
        in_runtime().map(owner).find(|&name| matches!(name, "runtime.selectgo" | "runtime.chanrecv"))?;
        let caller = frames().nth(in_runtime().count())?;
        self.count += 1;
        let pointers: Vec<u64> = words(sample.stack.get(..caller.arguments_offset)?).take(MAX_WORDS).collect();
        let decode = |_, record: &[u8]| layout.is_spent(process, record);
        let records = super::read_each(process.memory, &pointers, process.layout.channel.size, decode);
        self.of_closed.extend(records.contains(&Some(true)).then_some(sample.g.id));
        Some(())
    }
}
