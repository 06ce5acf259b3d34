//! The pieces that a dump is made of, as slices of its text.

use std::time::Duration;

use nom::character::complete::u32;

use super::ginkgo::GinkgoLine;
use super::go_deadlock::{LockCall, LockLine};
use crate::model::Tool;
use crate::model::live::{Build, Channel, ChannelCase, Record};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Header(Header<'a>),
    Call {
        function: &'a [u8],
        arguments: &'a [u8],
    },
    /// A frame that someone cut down to its function, and perhaps its location.
    Shortened {
        function: &'a [u8],
        location: Option<Location<'a>>,
    },
    /// A frame of go-deadlock's.
    LockFrame {
        function: &'a [u8],
        location: Location<'a>,
        call: LockCall,
    },
    Creator {
        function: &'a [u8],
        parent: u64,
        /// Without `created by`, as only Ginkgo prints it.
        is_bare: bool,
    },
    Location(Location<'a>),
    Marker(Marker),
    /// The line with which a crash opens.
    Crash(&'a [u8]),
    /// A test that a timeout lists as still running.
    RunningTest {
        name: &'a [u8],
        age: Duration,
    },
    Listed(Listed<'a>),
    /// A frame of Delve's, whose location is on the next line.
    ListedFrame {
        depth: u32,
        function: &'a [u8],
    },
    Record {
        count: u64,
        pcs: &'a [u8],
    },
    Labels(&'a [u8]),
    RecordFrame {
        address: u64,
        function: &'a [u8],
        location: Location<'a>,
    },
    Trailer(Box<TrailerLine>),
}

/// One of the lines that `--pid` writes after the stacks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrailerLine {
    Build(Build),
    /// With its address.
    Channel(u64, Channel),
    Goroutine {
        id: u64,
        runs: u8,
        waits: Vec<ChannelCase>,
    },
    Record(Record),
    /// A well-formed fact of a kind that this version of gdiff does not know.
    NewerFact,
    /// A line that starts like one of the above and cannot be parsed.
    Damaged,
    End,
}

/// The pieces that carry no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Signal,
    /// The signal came from C code, so it was a crash and not a request for a dump.
    SignalInC,
    ThreadStack,
    StackUnavailable,
    /// The start of a header, with which a message that was cut off ends.
    TornHeader,
    Ancestor,
    /// The id of the goroutine that ran the creator on the row above.
    Parent(u64),
    /// Frames are left out here, this many if the line says.
    Elided(Option<u32>),
    RaceReport,
    /// A dump in another encoding than the start of its file has.
    OtherEncoding,
    Profile {
        total: u64,
        only_leaked: bool,
    },
    OtherProfile(&'static str),
    /// Part of a summary by the tool of this name.
    Summary(&'static str),
    /// The start of one of goleak's reports.
    LeakReport,
    /// The number of goroutines in one of Delve's listings.
    ListingTotal(u64),
    Ginkgo(GinkgoLine),
    Lock(LockLine),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header<'a> {
    pub id: u64,
    pub state: &'a [u8],
    pub minutes: u32,
    pub locked_to_thread: bool,
    pub labels: Option<&'a [u8]>,
    /// The tool in whose manner the header is written.
    pub tool: Option<Tool>,
}

impl<'a> Header<'a> {
    /// `status` is what the runtime prints between the brackets.
    pub fn new(id: u64, status: &'a [u8], labels: Option<&'a [u8]>) -> Header<'a> {
        let mut fields = status.split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
        let state = fields.next().unwrap_or_default();
        let mut header = Header { id, state, minutes: 0, locked_to_thread: false, labels, tool: None };
        for field in fields {
            header.locked_to_thread |= field == b"locked to thread";
            if let Ok((unit, minutes)) = u32::<_, ()>(field)
                && unit.starts_with(b" minute")
            {
                header.minutes = minutes;
            }
        }
        header
    }
}

/// A goroutine's line in one of Delve's listings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed<'a> {
    pub id: u64,
    pub function: &'a [u8],
    pub location: Option<Location<'a>>,
    /// The location is the `go` statement that started the goroutine.
    pub shows_creator: bool,
    pub is_on_thread: bool,
    /// The reason and the time of the goroutine's wait, as printed.
    pub wait: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    /// File, line and offset as printed.
    pub text: &'a [u8],
    pub file: &'a [u8],
    pub line: u32,
    pub has_offset: bool,
}

/// How sure it is that a location is the dump's, and not a logger's `caller=main.go:41`.
///
/// From the least sure to the most. Every piece but a location is `Proved`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The location stands amid other text, with no sign of being the dump's.
    Unsupported,
    /// The location is indented, as Go prints it, or follows Delve's `at`.
    SetOff,
    /// The same text precedes the location as preceded the latest call.
    LikeItsCall,
    SetOffLikeItsCall,
    /// The location ends its line, or directly follows another piece of the dump.
    Firm,
    /// The location has a `+0x` offset.
    Proved,
}

impl Certainty {
    /// The certainty of a location with nothing after it.
    pub fn alone(has_offset: bool) -> Certainty {
        if has_offset { Certainty::Proved } else { Certainty::Firm }
    }

    pub fn is_firm(self) -> bool {
        self >= Certainty::Firm
    }
}
