//! What an input yields depends on no short cut, on no file read before it, and on no thread.

use gdiff::model::{Snapshot, Stack};
use gdiff::parse::Parser;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::common::dump::{Crowd, crowd, debug2};
use crate::common::{Folder, array};
use crate::envelopes::RECORDS;
use crate::snapshots;

/// Goroutines that share a few functions and places, with arguments that Go prints and some that it does not.
fn crowds() -> impl Strategy<Value = Vec<Crowd>> {
    let function = select(vec!["main.serve", "main.(*Shop).sell", "main.(_Shop).sell", "a.io/b.Run.func1"]);
    let arguments = select(vec!["", "...", "0xc000012345", "{0x1, 0x2?}, _", "REDACTED", "0x1, <hidden>"]);
    let frame = (function, arguments, 1..3).prop_map(|(name, arguments, line)| format!("{name}({arguments}):{line}"));
    prop::collection::vec(prop::collection::vec(frame, 0..4), 6..16).prop_map(|stacks| {
        let build = |(frames, id): (Vec<String>, u64)| {
            crowd(id, 1, "select", &[&[frames, vec!["main.work:9".to_owned()]].concat().join(" < ")])
        };
        stacks.into_iter().zip(10..).map(build).collect()
    })
}

/// Goroutines whose lines start alike and then differ, in every part that a header and a stack have.
fn look_alikes() -> impl Strategy<Value = String> {
    let state = select(vec!["select", "select (no cases)", "sleep", "sync.Mutex.Lock", "runnable"]);
    let age = select(vec!["", ", 7 minutes", ", 1440 minutes", ", locked to thread", ", 2 minutes, locked to thread"]);
    let function = select(vec!["a.io/b.(*T).Do", "a.io/b.(*T).Done", "time.Sleep"]);
    let long = "0xc000000020, {0xc000000040, 0x10, 0x20}, {0xc000000080, 0x30, 0x40}, 0xc0000000a0";
    let arguments = select(vec!["", "...", "0x1", "0xc000000010, 0x2?", long]);
    let creator = select(vec!["main.go1", "main.go1 in goroutine 1", "main.go12", "main.go12 in goroutine 345"]);
    let goroutine = (2..400u64, state, age, function, arguments, select(vec![1, 12]), creator).prop_map(
        |(id, state, age, function, arguments, line, creator)| {
            let frame = format!("{function}({arguments})\n\t/b/t.go:{line} +0x1d");
            format!("goroutine {id} [{state}{age}]:\n{frame}\ncreated by {creator}\n\t/app/main.go:5 +0x2e\n\n")
        },
    );
    // Some goroutines come in several copies, and an id that comes again starts another dump.
    let copies = |(text, copies): (String, usize)| {
        (0..copies).map(|copy| text.replacen(" [", &format!("{copy} ["), 1)).collect::<String>()
    };
    prop::collection::vec((goroutine, 1..4usize).prop_map(copies), 20..60)
        .prop_map(|all| debug2(0, &[]) + "\n" + &all.concat())
}

fn wrapped(text: &str, record: Option<usize>) -> String {
    record.map_or(text.to_owned(), |record| RECORDS[record](text))
}

fn parse(parser: &mut Parser, text: &str) -> Vec<Snapshot> {
    parser.parse(text.as_bytes(), &mut text.as_bytes()).unwrap().snapshots.unwrap()
}

fn stack_of(snapshot: &Snapshot, id: u64) -> (&Stack, u32) {
    let (group, goroutine) = snapshot.at(snapshot.find(id).unwrap());
    (&group.stack, goroutine.arguments)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// A goroutine by itself is too short for the fast path, so only the grammar reads it.
    #[test]
    fn the_fast_path_agrees_with_the_grammar(crowds in crowds(), record in prop::option::of(0..RECORDS.len())) {
        let text = wrapped(&debug2(0, &crowds), record);
        let whole = snapshots(&text);
        for crowd in &crowds {
            let alone = snapshots(wrapped(&crowd.records(), record));
            prop_assert_eq!(stack_of(&whole[0], crowd.first_id), stack_of(&alone[0], crowd.first_id), "{}", text);
        }
    }

    /// Behind a log's prefix, every line is read by itself.
    #[test]
    fn whole_goroutines_agree_with_single_lines(text in look_alikes(), line_break in select(vec!["\n", "\r\n"])) {
        let contents = |text: String| snapshots(text).into_iter().map(|it| (it.extent, it.groups)).collect::<Vec<_>>();
        prop_assert!(contents(text.replace('\n', line_break)) == contents(RECORDS[0](&text)), "{}", text);
    }

    #[test]
    fn one_parser_for_all_files_agrees_with_one_for_each(
        files in prop::collection::vec((crowds(), prop::option::of(0..RECORDS.len())), 2..5),
    ) {
        let texts: Vec<_> = files.iter().map(|(crowds, record)| wrapped(&debug2(0, crowds), *record)).collect();
        let mut shared = Parser::default();
        for text in texts.iter().chain(texts.iter().rev()) {
            prop_assert!(parse(&mut shared, text) == parse(&mut Parser::default(), text), "{}", text);
        }
    }
}

/// The text is large enough for two threads, and has more distinct stacks than the fast path keeps.
#[test]
fn whole_stacks_agree_with_single_lines_in_a_large_crash_dump() {
    let package = format!("example.com/{}shop", "nested/".repeat(60));
    let goroutine = |id: u64| {
        // Every other goroutine has one of a few stacks, which are told apart only by their outer frames.
        let line = if id.is_multiple_of(2) { id } else { id % 7 };
        let frames = format!("main.wait({id:#x}):9 < {package}.(*Till).ring({id:#x}):{line} < main.work:9");
        crowd(id, 1, "select", &[&frames])
    };
    let text = debug2(0, &(10..8000).map(goroutine).collect::<Vec<_>>());
    let with_registers = |(index, line): (usize, &str)| match line.contains(" +0x") {
        true => format!("{line} fp={index:#x} sp={index:#x} pc=0x4a\r\n"),
        false => format!("{line}\r\n"),
    };
    let by_line = snapshots(RECORDS[0](&text)).remove(0);
    let crash: String = text.lines().enumerate().map(with_registers).collect();
    for (text, has_spare_core) in [(&text, false), (&text, true), (&crash, true)] {
        let mut parser = Parser::default();
        parser.has_spare_core = has_spare_core;
        assert!(parse(&mut parser, text)[0].groups == by_line.groups);
    }
}

#[test]
fn a_stack_that_two_processes_share_has_the_origins_of_each() {
    let workers = [crowd(10, 20, "select", &["example.com/shop/batch.flush:20"])];
    let in_module = |text: String| text.replace("\texample.com/shop/", "\t/go/pkg/mod/example.com/shop@v1.0.0/");
    let (whole, headless) = (in_module(debug2(0, &workers)), in_module(workers[0].records()));
    let origins = |report: &serde_json::Value| -> Vec<_> {
        let of_workers = |process: &serde_json::Value| {
            let bucket = array(&process["buckets"]).iter().find(|bucket| bucket["counts"][0] == 20).unwrap();
            bucket["frames"][0]["origin"].clone()
        };
        array(&report["processes"]).iter().map(of_workers).collect()
    };
    // One archive is read by one thread, and two files by two.
    let folder = Folder::new();
    folder.write("node1", &whole).write("node2", &headless);
    folder.write("both.tar", crate::tar(&[("node1", whole.as_bytes()), ("node2", headless.as_bytes())]));
    assert_eq!(origins(&folder.json(&["both.tar"])), ["own", "library"]);
    assert_eq!(origins(&folder.json(&["node1", "node2"])), ["own", "library"]);
}
