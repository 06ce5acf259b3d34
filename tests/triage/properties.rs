//! Seeded property tests: what must not change a judgement, on generated programs.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::common::dump::{debug1, debug2};
use crate::common::{Folder, array, series};
use crate::programs::{Fault, Program, programs, written};
use crate::{findings, findings_in};

/// Names that sound as if they were meant to last, rest, send, start or stop.
const TELLING_NAMES: [&str; 9] =
    ["Watch", "Drain", "Run", "fetchSession", "stream", "poll", "Close", "produce", "Start"];

/// The findings on the plain three dumps, which must be the one fault.
fn expected(program: &Program) -> Vec<String> {
    let found = findings(&program.dumps());
    assert!(matches!(found.as_slice(), [only] if only.contains("(*Till)")), "{found:?}");
    found
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_faulty_program_is_never_clear(program in programs(), is_counted: bool, before in 0..4u64, since in 3..6u64) {
        let dumps = written(if is_counted { debug1 } else { debug2 }, &program.moments(before, before + since));
        prop_assert_ne!(&series(&dumps).json(&["."])["verdict"], "clear");
    }

    #[test]
    fn its_healthy_parts_alone_are_clear(program in programs(), length in 3..7u64) {
        let report = series(&written(debug2, &program.moments(length, length))).json(&["."]);
        prop_assert_eq!(&report["verdict"], "clear", "{}", report["headline"]);
    }

    #[test]
    fn a_name_changes_no_finding_but_a_weak_one(program in programs(), method in select(&TELLING_NAMES[..])) {
        let report = series(&Program { method, ..program.clone() }.dumps()).json(&["."]);
        // A young call may be a long poll, and only its name can say so.
        if program.fault == Fault::UnansweredCall && program.minutes == 0 {
            prop_assert_ne!(&report["verdict"], "clear");
        } else {
            let renamed: Vec<_> = expected(&program).iter().map(|found| found.replace(program.method, method)).collect();
            prop_assert_eq!(findings_in(&report), renamed);
        }
    }

    #[test]
    fn passing_goroutines_change_no_finding(
        program in programs().prop_filter("nobody passes", Program::can_be_passed),
        passers in 1..60u64,
    ) {
        prop_assert_eq!(findings(&Program { passers, ..program.clone() }.dumps()), expected(&program));
    }

    #[test]
    fn healthy_dumps_before_the_fault_change_no_finding(program in programs(), before in 1..12u64) {
        let program = Program { minutes: 0, ..program };
        prop_assert_eq!(findings(&written(debug2, &program.moments(before, before + 3))), expected(&program));
    }

    #[test]
    fn a_lost_record_changes_no_finding(program in programs(), dump in 0..3usize, record: Index) {
        let mut dumps = program.dumps();
        let mut records: Vec<&str> = dumps[dump].split_inclusive("\n\n").collect();
        // The first two, of the dump's writer and of `main`, show that it is whole. The last may be the only holder.
        records.remove(2 + record.index(records.len() - 3));
        dumps[dump] = records.concat();
        prop_assert_eq!(findings(&dumps), expected(&program));
    }

    #[test]
    fn the_folder_changes_no_finding(program in programs(), path in select(vec!["a/b", "leak 2", "healthy/pod-7"])) {
        let folder = Folder::new();
        for (dump, number) in program.dumps().iter().zip(1..) {
            folder.write(&format!("{path}/dump{number}"), dump.replace("\texample.com/", "\t/home/ci/build/"));
        }
        prop_assert_eq!(findings_in(&folder.json(&[path])), expected(&program));
    }

    /// Each file is read on a thread of its own.
    #[test]
    fn one_file_is_judged_as_many_are(program in programs()) {
        prop_assert_eq!(findings(&[program.dumps().concat()]), expected(&program));
    }

    #[test]
    fn more_dumps_never_say_less_than_the_last_alone(program in programs(), before in 0..4u64, since in 1..4u64) {
        let dumps = written(debug2, &Program { minutes: 45, ..program }.moments(before, before + since));
        let verdict = |dumps: &[String]| series(dumps).json(&["--group", "one", "."])["verdict"].clone();
        let (alone, together) = (verdict(&dumps[dumps.len() - 1..]), verdict(&dumps));
        prop_assert!(together == "suspect" || together == alone, "{alone} became {together}");
    }

    #[test]
    fn any_mix_of_forms_and_cuts_is_judged_and_loses_no_goroutine(
        program in programs(),
        before in 0..3u64,
        shapes in prop::collection::vec((any::<bool>(), prop::option::weighted(0.4, any::<Index>())), 1..12),
    ) {
        let moments = program.moments(before, shapes.len() as u64);
        let write = |(moment, (is_counted, cut)): (usize, &(bool, Option<Index>))| {
            let dump = if *is_counted { debug1 } else { debug2 }(moment as u64, &moments[moment]);
            let half = dump.len() / 2;
            dump[..cut.map_or(dump.len(), |cut| half + cut.index(half))].to_owned()
        };
        let dumps: Vec<String> = shapes.iter().enumerate().map(write).collect();
        let report = series(&dumps).json(&["--group", "one", "."]);
        for process in array(&report["processes"]) {
            for (dump, snapshot) in array(&process["snapshots"]).iter().enumerate() {
                let counts = array(&process["buckets"]).iter().map(|bucket| bucket["counts"][dump].as_u64().unwrap());
                prop_assert_eq!(&snapshot["goroutines"], counts.sum::<u64>());
            }
        }
    }
}
