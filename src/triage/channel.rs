//! Looks in the dumps for the other side of a channel, which the source names.

use super::cohort::{Cohort, Oddness};
use super::scene::{RELATIVES, Scene};
use crate::model::Wait;
use crate::model::code::{Case, ChannelKind, Direction, Part, Peer};

/// What has become of those who could end a wait.
#[derive(Clone, Copy)]
pub enum OtherSide<'s, 'a> {
    /// No goroutine is there, and none can come.
    Gone,
    /// No goroutine is there, but the function can be called at any time.
    Absent,
    /// Some get work done.
    AtWork,
    /// They are in a wait of their own that a loop rests in.
    Idle,
    /// Every one of them is held up. This is the likeliest.
    HeldUp(&'s Cohort<'a>, &'a Peer),
}

/// The cases for whose sake a cohort waits. Beside a value, a channel that is only closed is a way out.
pub fn awaited_cases<'a>(cohort: &Cohort<'a>) -> impl Iterator<Item = &'a Case> + Clone + use<'a> {
    let cases = cohort.cases();
    let has_data = cases.iter().any(|case| case.kind == ChannelKind::Data);
    let awaited = if has_data { ChannelKind::Data } else { ChannelKind::Closed };
    cases.iter().filter(move |case| case.kind == awaited)
}

/// Nothing unless every awaited channel could be followed.
pub fn other_side<'s, 'a>(scene: &'s Scene<'a>, waiter: &Cohort<'a>) -> Option<OtherSide<'s, 'a>> {
    let mut cases = awaited_cases(waiter).peekable();
    cases.peek()?;
    let (mut found, mut can_come) = (Vec::new(), false);
    for case in cases {
        for peer in case.peers.as_ref()? {
            let near = scene.in_file(&peer.at).filter(|other| peer.is_on(other.stack));
            // A waiter is its own other side only in a loop, as when an actor sends to its own inbox.
            let others = near.filter(|other| other.index != waiter.index || is_own_server(waiter, case, peer));
            found.extend(others.take(RELATIVES).map(|other| (other, peer)));
            can_come |= can_still_come(scene, waiter, case, peer);
        }
    }
    let is_at_intake = |(other, peer): &(&Cohort, &Peer)| {
        let is_at_peer = other.site().is_some_and(|site| peer.contains(site));
        is_at_peer && other.line.is_some_and(|line| line.part == Part::Intake) && !other.is_sending()
    };
    Some(match found.iter().max_by_key(|(other, _)| other.oddness()) {
        None if can_come || !scene.process.is_whole() => OtherSide::Absent,
        None => OtherSide::Gone,
        Some(_) if found.iter().any(|(other, _)| (other.is_at_work() && !other.is_retrying()) || !other.persists()) => {
            OtherSide::AtWork
        }
        Some(_) if found.iter().any(is_at_intake) => OtherSide::Idle,
        Some((other, _)) if other.oddness() <= Oddness::InOwnLoop && other.wait != Wait::Receive => OtherSide::Idle,
        Some(&(other, peer)) => OtherSide::HeldUp(other, peer),
    })
}

/// Whether a running goroutine has just handed a value on, or serves a channel whose senders get on.
pub fn is_in_pipeline<'a>(scene: &Scene<'a>, runner: &Cohort<'a>) -> bool {
    let sends = |cohort: &Cohort<'a>| {
        cohort.line.into_iter().flat_map(|line| &line.cases).filter(|case| case.direction == Direction::Send)
    };
    let feeds_runner = |other: &Cohort<'a>| {
        let mut receivers = sends(other).flat_map(|case| case.peers.iter().flatten());
        other.is_at_work() && receivers.any(|peer| peer.is_on(runner.stack))
    };
    let mut near = runner.site().into_iter().flat_map(|site| scene.in_unit(site).take(RELATIVES));
    (runner.line.is_some_and(|line| line.cases.len() == 1) && sends(runner).any(|case| case.peers.is_some()))
        || near.any(feeds_runner)
}

fn is_own_server(waiter: &Cohort, case: &Case, peer: &Peer) -> bool {
    let is_one_select = waiter.cases().iter().any(|other| other.name == case.name && other.direction != case.direction);
    case.direction == Direction::Send && peer.part == Part::Intake && !is_one_select
}

/// Whether a goroutine that is not in the peer's function now could yet get there.
fn can_still_come<'a>(scene: &Scene<'a>, waiter: &Cohort<'a>, case: &Case, peer: &'a Peer) -> bool {
    let symbol = peer.at.symbol();
    if peer.is_goroutine && peer.part == Part::Intake {
        return false;
    }
    // A step may lie ahead of a goroutine that is elsewhere in the same code, as a deferred release does.
    let is_on_its_way = |other: &Cohort| {
        let is_in_function = other.stack.frames.iter().any(|frame| frame.symbol().name == symbol.name);
        other.index != waiter.index && (is_in_function || (!case.is_local && other.role.work.is_none()))
    };
    let is_callable = !peer.is_goroutine && (!case.is_local || symbol.is_closure);
    is_callable || scene.of_owner(symbol.owner()).take(RELATIVES).any(is_on_its_way)
}
