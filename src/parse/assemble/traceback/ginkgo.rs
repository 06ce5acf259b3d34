//! Ginkgo's progress reports, which show a spec's goroutine when the spec is slow or has timed out.

use std::time::Duration;

use foldhash::HashSet;

use super::dump::Dump;
use crate::model::{Ending, Group, Snapshot, Tool};
use crate::parse::assemble::{Assembly, Position};
use crate::parse::grammar::ginkgo::{Deadline, GinkgoLine};

#[derive(Default)]
pub struct ProgressReports {
    /// The goroutines of the report that is being read.
    pub dump: Option<Dump>,
    deadline: Option<Deadline>,
    runtime: Option<Duration>,
    /// The goroutines of the specs that timed out earlier.
    timed_out: HashSet<u64>,
}

impl ProgressReports {
    pub fn push(&mut self, line: GinkgoLine, position: Position, assembly: &mut Assembly) {
        if matches!(line, GinkgoLine::Timeout(_)) || self.dump.as_ref().is_some_and(|dump| !dump.is_empty()) {
            self.close(assembly);
        }
        self.dump.get_or_insert_with(|| Dump::at(position));
        match line {
            GinkgoLine::Timeout(deadline) => self.deadline = Some(deadline),
            GinkgoLine::NodeRuntime(_) if self.runtime.is_some() && self.deadline != Some(Deadline::Node) => {}
            GinkgoLine::SpecRuntime(runtime) | GinkgoLine::NodeRuntime(runtime) => self.runtime = Some(runtime),
        }
    }

    pub fn close(&mut self, assembly: &mut Assembly) {
        let (deadline, runtime) = (self.deadline.take(), self.runtime.take());
        let Some(dump) = self.dump.take().filter(|dump| !dump.is_empty()) else { return };
        let position = dump.start.position;
        let mut groups = dump.into_builder().finish();
        if deadline.is_some() {
            self.put_spec_first(&mut groups);
        }
        let ending = deadline.map(|deadline| Ending::Crash(message(deadline, runtime)));
        assembly.found.add(position, Snapshot { ending, ..Snapshot::excerpt(Tool::Ginkgo, groups) });
    }

    /// Ginkgo calls the first goroutine that runs a node the spec's, even one left behind by an earlier timeout.
    fn put_spec_first(&mut self, groups: &mut [Group]) {
        let is_new_node = |group: &Group| {
            let runs_node = group.stack.frames.iter().any(|frame| frame.function.contains(".(*Suite).runNode."));
            runs_node && group.goroutines.iter().any(|goroutine| self.timed_out.insert(goroutine.id))
        };
        if let Some(spec) = groups.iter().position(is_new_node) {
            groups[..=spec].rotate_right(1);
        }
    }
}

/// Worded like the message of `go test -timeout`, which is the same event.
fn message(deadline: Deadline, runtime: Option<Duration>) -> String {
    match (deadline, runtime.map(go_duration)) {
        (_, None) => "test timed out".to_owned(),
        (Deadline::Suite, Some(runtime)) => format!("test timed out with its suite, having run for {runtime}"),
        (_, Some(runtime)) => format!("test timed out after {runtime}"),
    }
}

/// As Go prints a duration, without the fraction by which a timer is late.
fn go_duration(duration: Duration) -> String {
    match duration.as_secs() {
        0 => format!("{}ms", duration.as_millis()),
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{}m{}s", seconds / 3600, seconds / 60 % 60, seconds % 60),
    }
}
