//! Says how dumps were grouped and ordered, and what is in doubt about that.

use super::sources::Sources;
use crate::model::Form;
use crate::series::{Order, Process};

pub fn describe(process: &Process, mut names: Vec<String>) -> String {
    let dumps = process.run.snapshots.len();
    let is_one_file = names.len() == 1;
    if names.len() > 5 {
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
        Order::Given => " (in the order given)".to_owned(),
    };
    names + &order
}

pub fn doubts(process: &Process, sources: &Sources) -> Vec<String> {
    let snapshots = &process.run.snapshots;
    let first = sources.name(&snapshots[0].source);
    let mut doubts = Vec::new();
    if process.run.follows_restart {
        doubts.push(format!("A dump in {first} is of another run of the program (a restart or another instance), so it starts a new series."));
    }
    if snapshots.len() > 1
        && process.seconds().is_none()
        && snapshots.iter().all(|snapshot| snapshot.groups == snapshots[0].groups)
    {
        let why =
            if snapshots[0].form == Form::Traceback { "nothing moved at all" } else { "the program is quite still" };
        doubts.push(format!(
            "The {} dumps that start with {first} are identical: either {why}, or they are copies of one dump.",
            snapshots.len()
        ));
    }
    doubts
}
