//! Which HTTP handlers have taken their connection over, as for a WebSocket or a tunnel, and left another goroutine to
//! read it.

use foldhash::HashSet;

use super::parking::{argument, owner};
use super::{DumpedProcess, Goroutine};
use crate::live::error::Mismatch;
use crate::live::types::{Field, Types};
use crate::model::live::proof::Outside;

/// Each request takes a read of the heap, so later ones in a dump are left out.
const MAX_REQUESTS: usize = 1 << 15;
/// An IPv6 address with its zone and port is shorter.
const MAX_ADDRESS: u64 = 80;
/// Below `serve` there are only `goexit` and the wrapper of the `go` statement.
const OUTER_FRAMES: usize = 3;

/// Of net/http's `conn`, the server's record of one HTTP/1 connection.
pub struct ConnectionLayout {
    size: usize,
    is_hijacked: Field,
    /// The start and the length of a string.
    peer: [Field; 2],
}

impl ConnectionLayout {
    pub fn read(types: &Types) -> Result<Self, Mismatch> {
        let conn = types.find("http.conn", "hijackedv")?;
        Ok(Self { size: conn.size, is_hijacked: conn.field("hijackedv")?, peer: conn.two_words("remoteAddr")? })
    }
}

/// The id of each parked handler, and the address of its connection's record.
#[derive(Default)]
pub struct Handlers(Vec<(u64, u64)>);

impl Handlers {
    pub fn see(&mut self, goroutine: &Goroutine) {
        let mut outer = goroutine.frames().iter().rev().take(OUTER_FRAMES);
        let serve =
            outer.find(|frame| owner(frame) == "net/http.(*conn).serve").filter(|_| self.0.len() < MAX_REQUESTS);
        let connection = serve.and_then(|frame| argument(frame, &goroutine.sample.stack, 0));
        self.0.extend(connection.map(|connection| (goroutine.sample.g.id, connection)));
    }

    /// `outsides` has what each goroutine waits for outside the process.
    pub fn hijackers(
        &self,
        process: &DumpedProcess,
        layout: &ConnectionLayout,
        outsides: &[(Outside, u64)],
    ) -> Vec<u64> {
        let inbound = outsides.iter().filter(|(outside, _)| outside.is_inbound);
        let peers: HashSet<&[u8]> = inbound.map(|(outside, _)| outside.name.as_bytes()).collect();
        let is_in_use = |_, record: &[u8]| {
            let [start, length] = layout.peer.map(|field| field.of(record));
            let is_hijacked = layout.is_hijacked.of(record) == 1 && length <= MAX_ADDRESS;
            is_hijacked && process.memory.bytes(start, length as usize).is_some_and(|peer| peers.contains(&*peer))
        };
        let connections: Vec<u64> = self.0.iter().map(|&(_, connection)| connection).collect();
        let found = self.0.iter().zip(super::read_each(process.memory, &connections, layout.size, is_in_use));
        found.filter(|(_, is_in_use)| *is_in_use == Some(true)).map(|(&(id, _), _)| id).collect()
    }
}
