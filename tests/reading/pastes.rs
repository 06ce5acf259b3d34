//! Dumps that were edited or rendered on their way, and whole ones that only look cut.

use gdiff::model::{Extent, Wait};

use crate::common::dump::{debug2, lock_cycle, one};
use crate::common::fixture;
use crate::envelopes::RECORDS;
use crate::snapshots;

#[test]
fn stacks_without_file_lines_keep_their_functions_locks_and_creators() {
    let outline = |text: &str| {
        let snapshot = snapshots(text).remove(0);
        let groups = snapshot.groups.iter().map(|group| {
            let creator = group.stack.creator.as_ref().map(|creator| creator.function.clone());
            let goroutine = &group.goroutines[0];
            (group.stack.shape, group.wait, creator, goroutine.id, goroutine.parent, goroutine.operand)
        });
        (snapshot.extent, groups.collect::<Vec<_>>())
    };
    let clean = debug2(0, &lock_cycle());
    for kept in ["nothing", "main.go:20"] {
        let is_kept = |line: &&str| !line.starts_with('\t') || line.contains(kept);
        let short: String = clean.lines().filter(is_kept).map(|line| format!("{line}\n")).collect();
        for text in RECORDS.iter().map(|record| record(&short)).chain([short.clone()]) {
            assert_eq!(outline(&text), outline(&clean), "{text}");
        }
    }
}

#[test]
fn stars_that_markdown_ate_are_put_back() {
    let clean = debug2(0, &[one(5, "select", &["main.(*feed).run:7"]).started_by("main.(*Shop).Open", 1)]);
    for star in ["(_", "(", r"(\*", "(<em>"] {
        assert_eq!(snapshots(clean.replace("(*", star)), snapshots(&clean), "{star}");
    }
}

#[test]
fn a_goroutine_that_the_runtime_started_needs_no_creator() {
    let start = debug2(0, &[]) + "goroutine 5 [select]:\nmain.release()\n\tmain.go:11 +0x34\n";
    assert_eq!(snapshots(&start)[0].extent, Extent::Cut);
    let whole = start + "runtime.runCleanups()\n\truntime/mcleanup.go:745 +0xd9\n";
    assert_eq!(snapshots(whole)[0].extent, Extent::Whole);
}

#[test]
fn a_parked_coroutine_is_not_running() {
    for name in ["go1.26.pb.gz", "go1.26-debug1.txt"] {
        let groups = snapshots(fixture(name)).remove(0).groups;
        let coroutine = groups.iter().find(|group| group.stack.frames[0].function.starts_with("iter.Pull"));
        assert_eq!(coroutine.unwrap().wait, Wait::Unknown, "{name}");
    }
}
