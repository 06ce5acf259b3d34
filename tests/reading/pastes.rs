//! Dumps that were edited or rendered on their way, and whole ones that only look cut.

use std::sync::Arc;

use gdiff::model::{Extent, Frame, Wait};

use crate::common::dump::{READ, debug2, lock_cycle, one};
use crate::common::fixture;
use crate::envelopes::RECORDS;
use crate::snapshots;

#[test]
fn stacks_without_file_lines_keep_their_functions_locks_and_creators() {
    let outline = |text: &str| {
        let snapshot = snapshots(text).remove(0);
        let groups = snapshot.groups.iter().map(|group| {
            let creator = group.stack.creator.as_ref().map(|creator| creator.function.clone());
            let goroutine = group.goroutines.iter().next().unwrap();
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

/// The frames of each goroutine, as `function:line`.
fn frames(text: &str) -> Vec<Vec<String>> {
    let groups = snapshots(text).into_iter().flat_map(|snapshot| snapshot.groups);
    let named = |frame: &Arc<Frame>| format!("{}:{}", frame.function, frame.line);
    groups.map(|group| group.stack.frames.iter().map(named).collect()).collect()
}

#[test]
fn frames_that_were_shortened_by_hand_keep_their_names_and_places() {
    let styles: [fn(&str, u32) -> String; 9] = [
        |name, line| format!("{line}. {name}, kiln.go:{line}"),
        |name, line| format!("  {name}    kiln.go:{line}"),
        |name, line| format!("{name} (/src/pot/kiln.go:{line}) <- here"),
        |name, line| format!("  -> {name}(ctx, shelf) at kiln.go:{line} // holds k.mu"),
        |name, line| format!("- `{name}` `kiln.go:{line}`"),
        |name, line| format!("\tkiln.go:{line} {name}"),
        |name, line| format!("{name}\n\t/src/pot/kiln.go:{line} +0x1d"),
        |name, line| format!("{name}\n    kiln.go:{line}"),
        |name, line| format!("  ...\n  {name} kiln.go:{line}"),
    ];
    for style in styles {
        let [heat, fire, cool] = [("pot.(*Kiln).heat", 7), ("a.io/pot.Fire.func1", 30), ("pot.cool", 51)]
            .map(|(name, line)| style(name, line));
        let text =
            format!("```\ngoroutine 5 [select, 9 minutes]:\n{heat}\n{fire}\ngoroutine 6 [chan send]:\n{cool}\n```\n");
        assert_eq!(frames(&text), [&["pot.(*Kiln).heat:7", "a.io/pot.Fire.func1:30"][..], &["pot.cool:51"]], "{text}");
    }
    let remarks = "goroutine 5 [select]:\n  pot.(*Kiln).heat  <- stuck\n  pot.fire kiln.go:30\n  pot.run # the loop\n";
    assert_eq!(frames(remarks), [["pot.(*Kiln).heat:0", "pot.fire:30", "pot.run:0"]]);
}

#[test]
fn code_and_prose_below_a_stack_are_no_part_of_it() {
    for stack in
        ["pot.heat() <- stuck\npot.fire()\n", "pot.heat(0x1)\n\tkiln.go:7 +0x1d\npot.fire()\n\tkiln.go:9 +0x2\n"]
    {
        let expected = frames(&format!("goroutine 5 [select]:\n{stack}"));
        assert_eq!(expected[0].len(), 2);
        for below in [
            "\nclock.Stamp()\nclock.Offset()\nclock.Zone()\n",
            "```\nclock.Stamp() is what hangs\n",
            "```\n\nIt is built as:\n\n```go\n\tk.mu.Lock() // kiln.go:88\n\tk.cool(shelf)\n```\n",
            "one\ntwo\nthree\nwe call pot.load(0xc000012345) and pot.Close()\n",
            "\npot.load kiln.go:3\n",
        ] {
            assert_eq!(frames(&format!("```\ngoroutine 5 [select]:\n{stack}{below}")), expected, "{below}");
        }
    }
}

#[test]
fn a_logs_line_that_looks_like_a_name_is_no_frame() {
    let clean = debug2(0, &lock_cycle());
    for line in ["http.server started", "10:15:07 db.Query store.go:12 was slow", "panic in jobs.run in goroutine 5"] {
        for after in [")\n", "+0x2a\n"] {
            assert_eq!(frames(&clean.replace(after, &format!("{after}{line}\n"))), frames(&clean), "{line}");
        }
    }
}

#[test]
fn a_cut_anywhere_in_a_record_is_noticed_and_a_lost_line_break_is_no_cut() {
    let main = |entry| one(1, "IO wait", &[READ, "main.serve:20", entry]);
    for (last, crowds) in [
        ("goroutine 1 ", vec![main("main.main:50")]),
        ("goroutine 1 ", vec![main("example.com/db.init.0:50")]),
        ("goroutine 7 ", vec![one(7, "select", &["main.work:40"])]),
    ] {
        let dump = debug2(0, &crowds);
        let extent = |end: usize| snapshots(&dump[..end])[0].extent;
        // A shorter offset is still an offset.
        for end in dump.find(last).unwrap() + last.len()..dump.rfind("+0x").unwrap() + "+0x1".len() {
            assert_ne!(extent(end), Extent::Whole, "{}", &dump[..end]);
        }
        assert_eq!(extent(dump.trim_end().len()), Extent::Whole, "{dump}");
    }
}

#[test]
fn a_dump_with_its_offsets_taken_off_is_whole_without_a_last_line_break() {
    let dump = debug2(0, &[one(7, "select", &["main.work:40"])]);
    let bare = regex::Regex::new(r" \+0x[0-9a-f]+").unwrap().replace_all(&dump, "");
    assert_eq!(snapshots(bare.trim_end())[0].extent, Extent::Whole, "{bare}");
}
