//! Grades an HTTP handler that has taken its connection over, as for a WebSocket or a tunnel. Such a handler often
//! starts goroutines for the connection, and then waits for as long as the client stays.

use super::assessment::Level::{Doubt, Quiet};
use super::assessment::{Assessment, Ground, Witness};
use crate::model::Wait;
use crate::rules::RuleKind;
use crate::triage::cohort::Cohort;
use crate::triage::scene::Scene;

/// The highest grade that the wait deserves, if the cohort is or may be such a handler.
pub fn assess<'a>(scene: &Scene<'a>, handler: &Cohort<'a>) -> Option<Assessment> {
    let is_plain_wait = handler.wait.is_receive() || matches!(handler.wait, Wait::Select | Wait::WaitGroup);
    let is_plain_wait = is_plain_wait && !handler.is_sending && !handler.role.is_calling();
    // A terminal's handler waits for the shell that it has started.
    if !handler.is_request() || !(is_plain_wait || handler.awaits_child()) {
        return None;
    }
    let readers: Vec<&Cohort> = scene.children(handler).filter(|child| reads_connection(child)).collect();
    if handler.probed(|probe| probe.has_hijacked) {
        // A tunnel with only one direction left may be waiting for a client that waits for it in turn.
        let is_whole = readers.iter().any(|reader| reader.role.has_rule(RuleKind::Stream))
            || readers.iter().map(|reader| reader.present()).sum::<u64>() >= 2 * handler.present();
        let is_due = handler.probed(|probe| !probe.releasers.is_empty());
        let awaits_readers = is_whole && (is_due || readers.iter().any(|reader| handler.has_started(reader)));
        let awaits_signal = handler.probed(|probe| !probe.cases.is_empty() && probe.values().next().is_none());
        let is_told_to_end = awaits_signal && !handler.role.is_in_helper && (is_whole || readers.is_empty());
        let awaits_end = is_plain_wait && (awaits_readers || is_told_to_end);
        return Some(if awaits_end { Quiet } else { Doubt }.because(Ground::Session(Witness::Live)));
    }
    // Once it has read a request's body, net/http watches for the client to leave. A hijack stops that.
    let is_watched = scene.children(handler).any(|it| it.stack.find("net/http.(*connReader).backgroundRead").is_some());
    let may_be_client = |reader: &&Cohort| !reader.probed(|probe| probe.outside.is_some_and(|it| !it.is_inbound));
    let is_http1 = handler.stack.find("net/http.(*conn).serve").is_some();
    let may_be_session = is_http1 && !is_watched && readers.iter().any(may_be_client);
    may_be_session.then_some(Doubt.because(Ground::Session(Witness::Series)))
}

/// Whether a cohort waits for a WebSocket's next message, or copies from a bare connection.
fn reads_connection(cohort: &Cohort) -> bool {
    let is_relay = cohort.role.rule.is_none() && cohort.stack.find("io.copyBuffer").is_some();
    cohort.wait == Wait::Read && (cohort.role.has_rule(RuleKind::Stream) || (is_relay && cohort.is_in_package("net")))
}
