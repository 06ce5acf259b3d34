//! The tables of sockets in /proc/PID/net, as `proc_net(5)` describes them.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use foldhash::{HashMap, HashSet};

use crate::live::memory::without_controls;
use crate::live::process::read_text;
use crate::model::live::proof::{Outside, OutsideKind};

/// The kernel's TCP states, numbered from 1, as `ss` names them.
const STATES: [&str; 11] = [
    "established",
    "syn-sent",
    "syn-recv",
    "fin-wait-1",
    "fin-wait-2",
    "time-wait",
    "unconn",
    "close-wait",
    "last-ack",
    "listen",
    "closing",
];
/// `__SO_ACCEPTCON`, the flag of a Unix socket that listens.
const ACCEPTS: u64 = 1 << 16;
/// The default start of `ip_local_port_range`, from which a client's port is drawn.
const FIRST_CLIENT_PORT: u16 = 32768;

struct Row {
    local: SocketAddr,
    peer: SocketAddr,
    state: &'static str,
    unsent: u64,
    /// Bytes that have not been read or, for a listener, connections that have not been accepted.
    untaken: u64,
    inode: u64,
}

/// The sockets of a network namespace, by inode.
pub fn read(folder: &Path) -> HashMap<u64, Outside> {
    let table = |name| read_text(folder.join(name)).unwrap_or_default();
    parse(&(table("tcp") + &table("tcp6")), &(table("udp") + &table("udp6")), &table("unix"))
}

/// How many connections wait to be accepted, by the inode of each TCP listener that has any.
pub fn backlogs(folder: &Path) -> HashMap<u64, u64> {
    // The kernel lists listeners first, so the rest of a long table need not be read.
    let listeners = |table: File| {
        let rows = BufReader::new(table).lines().map_while(Result::ok).filter_map(|line| row(&line));
        rows.take_while(|row| row.state == "listen")
    };
    let tables = ["tcp", "tcp6"].into_iter().filter_map(|name| File::open(folder.join(name)).ok());
    tables.flat_map(listeners).filter(|row| row.untaken > 0).map(|row| (row.inode, row.untaken)).collect()
}

pub fn parse(tcp: &str, udp: &str, unix: &str) -> HashMap<u64, Outside> {
    let tcp: Vec<Row> = tcp.lines().filter_map(row).collect();
    let listening: HashSet<_> = tcp.iter().filter(|row| row.state == "listen").map(|row| row.local).collect();
    let any_host: HashSet<_> = listening.iter().filter(|at| at.ip().is_unspecified()).map(SocketAddr::port).collect();
    let tcp = tcp.iter().map(|row| {
        let has_listener = listening.contains(&row.local) || any_host.contains(&row.local.port());
        // A server that is shutting down has closed its listener, and then only the ports tell.
        let is_inbound = has_listener || (row.local.port() < FIRST_CLIENT_PORT && row.peer.port() >= FIRST_CLIENT_PORT);
        let outside = match row.state {
            "listen" => row.bound(OutsideKind::Listener),
            state => Outside { state: Some(state.to_owned()), ..row.connected(OutsideKind::Tcp, is_inbound) },
        };
        (row.inode, outside)
    });
    let udp = udp.lines().filter_map(row).map(|row| match row.peer.port() {
        0 => (row.inode, Outside { is_inbound: true, ..row.bound(OutsideKind::Udp) }),
        _ => (row.inode, row.connected(OutsideKind::Udp, false)),
    });
    tcp.chain(udp).chain(unix.lines().filter_map(unix_row)).collect()
}

impl Row {
    fn bound(&self, kind: OutsideKind) -> Outside {
        Outside { kind, name: self.local.to_string(), port: Some(self.local.port()), ..Outside::default() }
    }

    fn connected(&self, kind: OutsideKind, is_inbound: bool) -> Outside {
        let port = Some(if is_inbound { self.local.port() } else { self.peer.port() });
        // The kernel counts a SYN or FIN as a byte, so in other states the queue would be one too long.
        let unsent = (self.state == "established").then_some(self.unsent);
        Outside { kind, name: self.peer.to_string(), port, is_inbound, state: None, unsent }
    }
}

/// `0: 0100007F:1F90 0100007F:C350 01 00000000:00000000 00:00000000 00000000 1000 0 48213 1 ...`
fn row(line: &str) -> Option<Row> {
    let fields: Vec<_> = line.split_ascii_whitespace().collect();
    let &[_, local, peer, state, queues, _, _, _, _, inode, ..] = &*fields else { return None };
    let (unsent, untaken) = queues.split_once(':')?;
    Some(Row {
        local: address(local)?,
        peer: address(peer)?,
        state: STATES.get((hex(state)? as usize).checked_sub(1)?)?,
        unsent: hex(unsent)?,
        untaken: hex(untaken)?,
        inode: inode.parse().ok()?,
    })
}

/// Each four bytes of the host are printed as one number of the machine's byte order.
fn address(text: &str) -> Option<SocketAddr> {
    let (host, port) = text.split_once(':')?;
    let quad = |index: usize| Some((hex(host.get(8 * index..8 * index + 8)?)? as u32).to_le_bytes());
    let host = match host.len() {
        8 => IpAddr::from(quad(0)?),
        _ => IpAddr::from(<[u8; 16]>::try_from([quad(0)?, quad(1)?, quad(2)?, quad(3)?].as_flattened()).ok()?),
    };
    Some(SocketAddr::new(host.to_canonical(), hex(port)?.try_into().ok()?))
}

/// `0000000000000000: 00000002 00000000 00010000 0001 01 48214 /run/shop.sock`
///
/// Only the end that listens or accepted has the path.
fn unix_row(line: &str) -> Option<(u64, Outside)> {
    let fields: Vec<_> = line.split_ascii_whitespace().collect();
    let [_, _, _, flags, _, _, inode, path @ ..] = &*fields else { return None };
    let kind = if hex(flags)? & ACCEPTS != 0 { OutsideKind::Listener } else { OutsideKind::UnixSocket };
    let name = if path.is_empty() { (*inode).to_owned() } else { without_controls(path.join(" ").as_bytes()) };
    let is_inbound = kind == OutsideKind::UnixSocket && !path.is_empty();
    Some((inode.parse().ok()?, Outside { kind, name, is_inbound, ..Outside::default() }))
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}
