//! Chooses among the rules of a stack's functions the one that describes its wait.

use std::sync::Arc;

use super::naming::{self, NAMING_DEPTH};
use crate::model::{Frame, Stack, Wait};
use crate::rules::{Knowledge, Rule, RuleKind};

/// A rule, with the depth of the frame that it is about.
type RuleAt<'a> = (usize, &'a Rule);

/// The rules of a stack's functions. The tables call an HTTP response's body both a stream and a transfer, and only one
/// of those fits.
pub fn fitting_rules<'a>(stack: &Stack, known: &[&Knowledge<'a>]) -> Vec<RuleAt<'a>> {
    let all = known.iter().enumerate().flat_map(|(depth, known)| known.rules.iter().map(move |&rule| (depth, rule)));
    let has = |known: &Knowledge, kind| known.rules.iter().any(|rule| rule.kind == kind && !rule.is_project);
    let Some(body) = known.iter().position(|it| has(it, RuleKind::Stream) && has(it, RuleKind::Transfer)) else {
        return all.collect();
    };
    let has_length = has_content_length(stack);
    let is_work = all.clone().any(|(_, rule)| rule.kind == RuleKind::Work);
    let is_stream = !has_length && may_be_stream(stack, body, is_work);
    let fits = |&(depth, rule): &RuleAt| match rule.kind {
        _ if rule.is_project => true,
        RuleKind::Stream => !has_length && (depth != body || is_stream),
        RuleKind::Transfer => !is_stream,
        _ => true,
    };
    all.filter(fits).collect()
}

/// `net/http` reads an HTTP/1 body through a `LimitedReader` only if it has a Content-Length.
pub fn has_content_length(stack: &Stack) -> bool {
    let is_limited = |pair: &[Arc<Frame>]| {
        &*pair[0].function == "io.(*LimitedReader).Read" && pair[1].function.starts_with("net/http.(*body).")
    };
    stack.frames.windows(2).any(is_limited)
}

/// Whether a response of unknown length, which the frame at `body` reads, is read the way that streams are.
fn may_be_stream(stack: &Stack, body: usize, is_work: bool) -> bool {
    let frames = &stack.frames;
    let Some(reader) = (body + 1..frames.len()).find(|&depth| !frames[depth].is_standard) else { return true };
    let mut callers = stack.non_standard_frames().take(if is_work { NAMING_DEPTH } else { frames.len() });
    let is_named = callers.any(|frame| naming::is_streaming(&frame.symbol()));
    let is_by_line = matches!(frames[reader - 1].symbol().name, "Scan" | "ReadString" | "ReadBytes" | "ReadLine");
    let is_relayed = reader == body + 1 || &*frames[body + 1].function == "io.copyBuffer";
    let is_in_loop = naming::is_resting(&frames[reader].symbol())
        || frames[reader + 1..].iter().all(|caller| caller.is_standard || caller.symbol().is_closure);
    naming::stopping_step(stack).is_none() && (is_named || is_by_line || if is_work { is_relayed } else { is_in_loop })
}

/// The rule for the wait at the top of a stack.
pub fn wait_rule<'a>(
    frames: &[Arc<Frame>],
    wait: Wait,
    known: &[&Knowledge],
    all: &[RuleAt<'a>],
) -> Option<RuleAt<'a>> {
    let rules = || all.iter().copied();
    // A rule covers the library frames that its function has called, but stops at the program's own code and at a
    // request.
    let own = (0..frames.len()).find(|&depth| !frames[depth].is_standard && known[depth].library.is_none());
    let work = rules().find(|(_, rule)| rule.kind == RuleKind::Work).map(|(depth, _)| depth);
    let reach = own.into_iter().chain(work).min().unwrap_or(frames.len());
    let is_odd = wait.is_lock() || wait.is_send() || wait == Wait::Write;
    let applies = |&(depth, rule): &(usize, &Rule)| match rule.kind {
        _ if depth > reach || (rule.on_top && depth > 0) => false,
        RuleKind::Work => false,
        RuleKind::Call if &*frames[depth].function == "io.ReadAll" && !rule.is_project => {
            depth > 0 && known[depth - 1].rules.iter().any(|inner| inner.kind == RuleKind::Stream)
        }
        RuleKind::Trouble | RuleKind::Call => true,
        // A project may well declare its generator idle, which waits in a send.
        _ if is_odd && (!rule.is_project || wait.is_lock()) => false,
        RuleKind::Idle if !rule.is_project => {
            (0..depth).all(|above| frames[above].is_standard || known[above].library == known[depth].library)
        }
        _ => true,
    };
    let candidates = || rules().filter(applies);
    // A response's body is read through the same function as a request's, so the outer transfer wins.
    let distance = |depth: usize, kind| if kind == RuleKind::Transfer { frames.len() - depth } else { depth };
    let (depth, best) = candidates()
        .min_by_key(|&(depth, rule)| (!rule.is_project, rule.kind, distance(depth, rule.kind), !rule.on_top))?;
    // The outer function knows what the call is for: a blocking pop, or a server's handshake with a client.
    let knows_better = |&(outer, rule): &(usize, &Rule)| match rule.kind {
        RuleKind::Stream => {
            outer > depth && (best.kind == RuleKind::Transfer || known[outer].library == known[depth].library)
        }
        RuleKind::Idle => outer + 1 == frames.len() && frames.iter().all(|frame| frame.is_standard),
        _ => false,
    };
    let is_generic = matches!(best.kind, RuleKind::Call | RuleKind::Transfer) && !best.is_project;
    candidates().filter(|_| is_generic).find(knows_better).or(Some((depth, best)))
}
