//! Recovers the wait that debug=1 hides, from the PCs of the runtime frames that it does not print.
//!
//! A parked goroutine's hidden PCs start in `gopark`. A select has one more, and a channel operation
//! two: `chansend` then `chansend1`, or `chanrecv` then `chanrecv1` or `chanrecv2`. The linker lays
//! those functions out alike in every release from Go 1.17 on, so their distances tell them apart.

use foldhash::HashMap;

use super::wait;
use crate::model::Wait;

/// What is known of one debug=1 record.
pub struct StackAddresses<'a> {
    /// The PCs before that of the first printed frame.
    pub hidden: &'a [u64],
    pub last_pc: u64,
    /// The wait that the printed frames name.
    pub named: Option<Wait>,
}

/// Distances from `chanrecv1` and from `chanrecv2` to the park in `chanrecv`, in known releases.
const PLAIN_RECEIVES: [u64; 13] =
    [0x5d4, 0x503, 0x3fb, 0x3fe, 0x44a, 0x473, 0x4dc, 0x65c, 0x64c, 0x4b8, 0x450, 0x468, 0x4ac];
const RANGE_RECEIVES: [u64; 13] =
    [0x594, 0x4c3, 0x3db, 0x3de, 0x42a, 0x453, 0x4bc, 0x61c, 0x60c, 0x498, 0x430, 0x448, 0x48c];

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
    if gaps().any(|gap| gap == 0x20 || gap == 0x40) {
        return Some(Wait::Receive);
    }
    if gaps().any(|gap| gap == -0x20 || gap == -0x40) {
        return Some(Wait::Range);
    }
    let is_send = match gaps().find(|gap| (0x800..=0x1400).contains(&gap.abs())) {
        Some(gap) => gap > 0,
        None => match (is_x86, wrapper % 16) {
            (true, 0x7 | 0xd) => true,
            (true, 0x2 | 0x8) | (false, 0x4) => false,
            (false, 0x8) if distance < 0x1c0 || (0x300..0x500).contains(&distance) => true,
            _ if PLAIN_RECEIVES.contains(&distance) || RANGE_RECEIVES.contains(&distance) => false,
            _ => return None,
        },
    };
    Some(match is_send {
        true => Wait::Send,
        false if RANGE_RECEIVES.contains(&distance) => Wait::Range,
        false => Wait::Receive,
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
