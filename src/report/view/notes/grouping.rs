//! Says how dumps were grouped and ordered, and what is in doubt about that.

use crate::model::Snapshot;
use crate::report::view::privacy::InputNames;
use crate::series::{Ambiguity, Order, Process};

/// With more files than this, only the first two and the last are named.
const FILES_NAMED: usize = 5;

pub fn describe(process: &Process, mut names: Vec<String>) -> String {
    let dumps = process.run.snapshots.len();
    let is_one_file = names.len() == 1;
    if names.len() > FILES_NAMED {
        names.splice(2..names.len() - 1, ["…".to_owned()]);
    }
    let names = names.join(", ");
    let span = process.seconds().map_or(String::new(), |seconds| format!(", over {seconds:.0} s"));
    let order = match process.run.order {
        _ if dumps == 1 => String::new(),
        Order::Given if is_one_file => format!(" ({dumps} dumps, in the order of the file)"),
        Order::Time => format!(" (in order of time{span})"),
        Order::Name => " (in the order of their names)".to_owned(),
        Order::Ages => " (in the order that ids and ages show)".to_owned(),
        Order::Given | Order::GivenAlone | Order::GivenAgainstNames => " (in the order given)".to_owned(),
        Order::Reversed => " (in the reverse of the order given)".to_owned(),
        Order::Listed => " (in the order listed)".to_owned(),
    };
    names + &order
}

pub fn doubts(process: &Process, inputs: &InputNames) -> Vec<String> {
    let snapshots = &process.run.snapshots;
    let first = inputs.name(&snapshots[0].source);
    let mut doubts = Vec::new();
    if process.run.follows_restart {
        doubts.push(format!(
            "A dump in {first} is of another run of the program (a restart, or another instance, as behind a load \
             balancer), so it starts a new series. --group overrules this."
        ));
    }
    let dumps = format!("The {} dumps that start with {first}", snapshots.len());
    if process.run.order == Order::GivenAgainstNames && process.run.ambiguity != Some(Ambiguity::NewestFirst) {
        doubts
            .push(format!("{dumps} are read as given, though their names count down. --order name turns them round."));
    }
    let are_identical = || Snapshot::are_identical(snapshots.iter());
    match process.run.ambiguity {
        Some(ambiguity) => doubts.push(format!("{dumps} {}", explain(ambiguity))),
        None if snapshots.len() > 1 && process.seconds().is_none() && are_identical() => doubts
            .push(format!("{dumps} are identical: either the program is quite still, or they are copies of one dump.")),
        None => {}
    }
    doubts
}

fn explain(ambiguity: Ambiguity) -> &'static str {
    match ambiguity {
        Ambiguity::NumberedNames => {
            "are read as one process, but their names may as well number replicas. \
             Say which with --group one, or --group file."
        }
        Ambiguity::Labels => {
            "are read as one process, but their profiler labels name different instances. \
             Take dumps of one instance, or sort them with --group."
        }
        Ambiguity::Alternation => {
            "are read as one process, but goroutines vanish and come back, as when replicas take turns behind a \
             load balancer. Take dumps of one instance, or confirm with --group one."
        }
        Ambiguity::Identical => {
            "are identical: either nothing moved at all, or they are copies of one dump. \
             If they were taken at different times, confirm with --order given."
        }
        Ambiguity::NewestFirst => {
            "are read as given, but their names or their falling counts suggest that the newest came first, which \
             would hide a leak. Confirm with --order given, or turn them round with --order reversed or --order name."
        }
        Ambiguity::Shuffled => {
            "are read as given, but their names count in another order, which could show a leak. Confirm with \
             --order given, or sort them with --order name."
        }
        Ambiguity::Repeated => {
            "end with a dump that is identical to an earlier one. If that is a copy, it hides a rising count: remove \
             it. If it was taken later, confirm with --order given."
        }
        Ambiguity::UnknownOrder => {
            "have no times, ids or names that show their order. Name them oldest first, with --order given; \
             or, if they are of different processes, use --group file."
        }
    }
}
