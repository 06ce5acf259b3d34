//! Reports of several processes, and comparisons.

use crate::common::Folder;
use crate::common::dump::{Crowd, READ, REQUEST, crowd, debug2, mutex, one};

/// Requests behind a holder, and `others` who wait for the same lock elsewhere.
fn hang(requests: u64, others: u64) -> Vec<Crowd> {
    let (state, lock) = ("sync.Mutex.Lock, 4 minutes", mutex(0xc0001008));
    vec![
        crowd(10, requests, state, &[&lock, "main.(*Rates).get(0xc0001000):20", REQUEST]),
        crowd(40, others, state, &[&lock, "main.(*Rates).list(0xc0001000):28"]),
        one(50, "IO wait, 4 minutes", &[READ, "main.(*Rates).refresh(0xc0001000):40"]),
    ]
}

fn processes(named: [(&str, Vec<Crowd>); 2]) -> Folder {
    let folder = Folder::new();
    for (name, crowds) in named {
        (0..3).for_each(|moment| _ = folder.write(&format!("{name}/dump{moment}"), debug2(moment, &crowds)));
    }
    folder
}

#[track_caller]
fn assert_every_form(folder: &Folder, arguments: &[&str], wanted: &str) {
    for form in ["terminal", "markdown", "html"] {
        let report = folder.run(&[arguments, &["--format", form]].concat()).stdout.replace('`', "");
        assert!(report.split_whitespace().collect::<Vec<_>>().join(" ").contains(wanted), "{form}: {report}");
    }
}

#[test]
fn a_shared_finding_says_whose_figures_it_shows_and_what_only_others_have() {
    let folder = processes([("node1", hang(6, 2)), ("node2", hang(12, 0))]);
    let scope = "node1 and node2. The figures and stacks are those of node2. \
        Other processes have more stacks in it: main.(*Rates).list at main.go:28 (2 goroutines in node1).";
    assert_every_form(&folder, &["."], scope);
}

#[test]
fn a_new_function_whose_goroutines_are_in_a_finding_does_not_sound_harmless() {
    let folder = processes([("old", hang(12, 0)), ("new", hang(12, 5))]);
    assert_every_form(&folder, &["new", "--baseline", "old"], "absent before, 5 goroutines (part of a hang) after");
}
