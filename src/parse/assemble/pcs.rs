//! Recovers the wait that debug=1 hides, from the PCs of the runtime frames that it does not print.
//!
//! A parked goroutine's hidden PCs start in `gopark`. A select has one more, and a channel operation
//! two: `chansend` then `chansend1`, or `chanrecv` then `chanrecv1` or `chanrecv2`. The linker lays
//! those wrappers out alike in Go 1.18 to 1.26, on amd64 and arm64, so their distances tell them apart.
//!
//! To measure another release, disassemble any program: each PC is the address after a `CALL`.

use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;

use crate::model::Wait;
use crate::parse::wait;

/// What is known of one debug=1 record.
pub struct StackAddresses<'a> {
    /// The PCs before that of the first printed frame.
    pub hidden: &'a [u64],
    pub last_pc: u64,
    /// The wait that the printed frames name.
    pub named: Option<Wait>,
}

/// From `chanrecv1` to `chanrecv2`: 0x40 on amd64 up to Go 1.20, else 0x20.
const RECEIVE_TO_RANGE: [i128; 2] = [0x20, 0x40];
/// From `chansend1` to `chanrecv1` or `chanrecv2`: 0xd0c to 0xf3b in these releases.
const SEND_TO_RECEIVE: RangeInclusive<i128> = 0x800..=0x1400;
/// From `chansend1` to the parks in `chansend` on arm64: up to 0x134 for a nil channel, else 0x3ac to 0x468.
const ARM_SENDS: [Range<u64>; 2] = [0..0x1c0, 0x300..0x500];

/// From `chanrecv1` and from `chanrecv2` to the park in `chanrecv`. In a build that is not listed, a
/// `range` reads as a plain receive unless the profile also has a plain receive to compare it with.
const RECEIVES_AND_RANGES: [(u64, u64); 20] = [
    (0x5d4, 0x594), // 1.18.5, amd64
    (0x503, 0x4c3), // 1.19.8, amd64
    (0x505, 0x4c5), // 1.20.14, amd64
    (0x3fb, 0x3db), // 1.21.13, amd64
    (0x3fe, 0x3de), // 1.21, amd64 on Windows
    (0x3ed, 0x3cd), // 1.22.12, amd64
    (0x44a, 0x42a), // 1.23.12, amd64
    (0x473, 0x453), // 1.24.13, amd64
    (0x4a1, 0x481), // 1.25.10, amd64
    (0x4dc, 0x4bc), // 1.26.3, amd64
    (0x65c, 0x61c), // 1.17, arm64
    (0x64c, 0x60c), // 1.17, arm64 on macOS
    (0x5cc, 0x5ac), // 1.18.5, arm64
    (0x4b8, 0x498), // 1.19, arm64
    (0x4a4, 0x484), // 1.20.14, arm64
    (0x450, 0x430), // 1.21.13 and 1.23.12, arm64
    (0x440, 0x420), // 1.22.12, arm64
    (0x468, 0x448), // 1.24.13, arm64
    (0x464, 0x444), // 1.25.10, arm64
    (0x4ac, 0x48c), // 1.26.3, arm64
];

/// The wait of each record of one profile.
pub fn waits(records: &[StackAddresses]) -> Vec<Wait> {
    let parks_by_name =
        |record: &&StackAddresses| record.named.is_some_and(|wait| !matches!(wait, Wait::Syscall | Wait::Write));
    let channel_shapes = || records.iter().filter(|record| channel_wrapper(record.hidden).is_some());
    let gopark = commonest(records.iter().filter(parks_by_name).filter_map(|record| record.hidden.first().copied()))
        .or_else(|| commonest(channel_shapes().map(|record| record.hidden[0])));
    let is_x86 = commonest(records.iter().map(|record| record.last_pc)).is_some_and(|goexit| goexit % 2 == 1);
    let is_channel_wait = |record: &&StackAddresses| record.named.is_none() && Some(record.hidden[0]) == gopark;
    let mut wrappers: Vec<u64> = channel_shapes().filter(is_channel_wait).map(|record| record.hidden[2]).collect();
    wrappers.sort_unstable();
    wrappers.dedup();
    // A real program has three: one send and two receives.
    wrappers.truncate(16);

    let wait_of = |record: &StackAddresses| match (record.hidden, gopark) {
        ([], _) => wait::unparked(record.named),
        (_, None) => record.named.unwrap_or(Wait::Unknown),
        ([first, ..], Some(gopark)) if *first != gopark => wait::unparked(record.named),
        ([_, _], _) => record.named.unwrap_or(Wait::Select),
        (hidden, _) => record.named.or_else(|| channel_wait(hidden, &wrappers, is_x86)).unwrap_or(Wait::Unknown),
    };
    records.iter().map(wait_of).collect()
}

fn channel_wrapper(hidden: &[u64]) -> Option<u64> {
    let &[park, operation, wrapper] = hidden else { return None };
    (operation > wrapper && operation - wrapper < 0x1000 && park.abs_diff(operation) > 0x8000).then_some(wrapper)
}

fn channel_wait(hidden: &[u64], wrappers: &[u64], is_x86: bool) -> Option<Wait> {
    let wrapper = channel_wrapper(hidden)?;
    let gaps = || wrappers.iter().map(|&other| i128::from(other) - i128::from(wrapper));
    let distance = hidden[1] - wrapper;
    if gaps().any(|gap| RECEIVE_TO_RANGE.contains(&gap)) {
        return Some(Wait::Receive);
    }
    if gaps().any(|gap| RECEIVE_TO_RANGE.contains(&-gap)) {
        return Some(Wait::Range);
    }
    let is_send = match gaps().find(|gap| SEND_TO_RECEIVE.contains(&gap.abs())) {
        Some(gap) => gap > 0,
        None => is_lone_send(wrapper, distance, is_x86)?,
    };
    Some(if is_send { Wait::Send } else { known_receive(distance).unwrap_or(Wait::Receive) })
}

/// Functions start at multiples of 16, so a PC's last digit tells how far into its wrapper the call is.
fn is_lone_send(wrapper: u64, distance: u64, is_x86: bool) -> Option<bool> {
    match (is_x86, wrapper % 16) {
        // On amd64, 0xd and 0x8 are those of Go 1.18 to 1.20, and 0x7 and 0x2 those of 1.21 to 1.26.
        (true, 0xd | 0x7) => Some(true),
        (true, 0x8 | 0x2) | (false, 0x4) => Some(false),
        (false, 0x8) if ARM_SENDS.iter().any(|sends| sends.contains(&distance)) => Some(true),
        _ => known_receive(distance).map(|_| false),
    }
}

fn known_receive(distance: u64) -> Option<Wait> {
    RECEIVES_AND_RANGES.iter().find_map(|&(receive, range)| match distance {
        _ if distance == receive => Some(Wait::Receive),
        _ if distance == range => Some(Wait::Range),
        _ => None,
    })
}

fn commonest(values: impl Iterator<Item = u64>) -> Option<u64> {
    let mut counts = HashMap::<u64, usize>::default();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().max_by_key(|&(value, count)| (count, value)).map(|(value, _)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEND: &[u64] = &[0x488bae, 0x41797c, 0x417577];
    const RECEIVE: &[u64] = &[0x488bae, 0x41896e, 0x418492];
    const RANGE: &[u64] = &[0x488bae, 0x41896e, 0x4184b2];
    const SELECT: &[u64] = &[0x488bae, 0x4659a5];
    const PREEMPTED: &[u64] = &[0x4915aa, 0x44f0b3];

    fn waits_of(hidden: &[&[u64]]) -> Vec<Wait> {
        waits(
            &hidden.iter().map(|hidden| StackAddresses { hidden, last_pc: 0x4907a1, named: None }).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn tells_the_waits_of_go_1_26_apart() {
        let expected = [Wait::Send, Wait::Receive, Wait::Range, Wait::Select, Wait::Running];
        assert_eq!(waits_of(&[SEND, RECEIVE, RANGE, SELECT, PREEMPTED]), expected);
    }

    #[test]
    fn a_lone_channel_wait_is_told_by_its_alignment() {
        assert_eq!([SEND, RECEIVE, RANGE].map(|one| waits_of(&[one])[0]), [Wait::Send, Wait::Receive, Wait::Range]);
    }

    #[test]
    fn without_gopark_two_pcs_prove_nothing() {
        assert_eq!(waits_of(&[SELECT]), [Wait::Unknown]);
    }
}
