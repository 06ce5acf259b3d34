//! Seeded property tests: what must not change a judgement, on generated programs.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::common::dump::{Crowd, debug1, debug2, one};
use crate::common::{Folder, array, series};
use crate::programs::{Fault, Healthy, Program, programs, written};
use crate::{findings, findings_in};

/// Names that sound as if they were meant to last, rest, send, start or stop.
const TELLING_NAMES: [&str; 9] =
    ["Watch", "Drain", "Run", "fetchSession", "stream", "poll", "Close", "produce", "Start"];

const WAITS: [&str; 4] = ["<-t.C", "t.C <- 1", "select { case <-t.C: case t.C <- 1: }", "for range t.C {}"];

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
        // A call may be a watch and a receive may be a stream, and only a name can say so.
        if matches!(program.fault, Fault::UnansweredCall | Fault::LostReply) {
            prop_assert_ne!(&report["verdict"], "clear");
        } else {
            // Requests that pile up are a hang, and streams that pile up are a leak.
            let renamed = |found: &String| found.replace(method, program.method).replace("leak ", "hang ");
            prop_assert!(findings_in(&report).iter().map(renamed).eq(expected(&program).iter().map(renamed)));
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
    fn a_healthy_twin_of_the_stuck_object_changes_no_finding(program in programs()) {
        prop_assert_eq!(findings(&Program { has_twin: true, ..program.clone() }.dumps()), expected(&program));
    }

    #[test]
    fn no_baseline_hides_a_fault(program in programs(), moment in 0..4usize) {
        let folder = series(&program.dumps());
        let earlier = [written(debug2, &program.moments(1, 1)), program.dumps()].concat();
        folder.write("baseline", &earlier[moment]);
        let report = folder.json(&["dump1", "dump2", "dump3", "--baseline", "baseline"]);
        prop_assert_eq!(findings_in(&report), expected(&program));
    }

    /// Whatever the source says around the wait, it does not show the wait to be served.
    #[test]
    fn no_source_hides_a_fault(program in programs(), wait in select(&WAITS[..]), is_in_loop: bool) {
        let (open, close) = if is_in_loop { ("for {", "}") } else { ("{", "}") };
        let body = format!("func (t *Till) settle() {{ {open}\n{wait}\n{close}\n}}\n");
        let folder = series(&program.dumps());
        folder.write("code/go.mod", "module example.com/shop\n");
        folder.write("code/till/till.go", format!("package till\ntype Till struct {{ C chan int }}{}{body}", "\n".repeat(17)));
        prop_assert_ne!(&folder.json(&["dump1", "dump2", "dump3", "--source", "code"])["verdict"], "clear");
    }

    #[test]
    fn the_running_process_hides_no_fault(program in programs(), has_deadline: bool) {
        let alarm = if has_deadline { r#"{"context":{"in_ms":60000}}"# } else { r#""never""# };
        let read = |crowds: Vec<Crowd>| {
            let ids: Vec<u64> = crowds.iter().flat_map(|crowd| crowd.first_id..crowd.first_id + crowd.count).collect();
            let runs: String = ids.iter().map(|id| format!("gdiff g {id} runs=0\n")).collect();
            let stacks: String = [one(1, "chan receive", &["main.main:50"])].iter().chain(&crowds).map(Crowd::records).collect();
            let alarms = format!(r#"gdiff fact {{"alarm":{{"alarm":{alarm},"ids":{ids:?}}}}}"#);
            format!("{stacks}gdiff build go=go1.26.3 module= version= revision= modified=false\ngdiff g 1 runs=0\n{runs}{alarms}\ngdiff end\n")
        };
        // A part that moves keeps the three dumps from being copies of one.
        let program = Program { healthy: vec![(Healthy::Requests, 3)], ..program };
        let dumps: Vec<String> = program.moments(0, 3).into_iter().map(read).collect();
        prop_assert_eq!(findings(&dumps), expected(&program));
    }

    #[test]
    fn the_counts_of_a_finding_agree_with_its_stacks(program in programs(), passers in 0..9u64, is_counted: bool) {
        let passers = if program.can_be_passed() { passers } else { 0 };
        let dumps = written(if is_counted { debug1 } else { debug2 }, &Program { passers, ..program }.moments(0, 3));
        let report = series(&dumps).json(&["."]);
        let process = &report["processes"][0];
        for finding in array(&process["findings"]) {
            let peak = |id: &Value| {
                let bucket = array(&process["buckets"]).iter().find(|bucket| bucket["id"] == *id).unwrap();
                array(&bucket["counts"]).iter().filter_map(Value::as_u64).max().unwrap()
            };
            let steps = || array(&finding["steps"]).iter().filter(|step| !step["bucket"].is_null());
            prop_assert!(steps().all(|step| (1..=peak(&step["bucket"])).contains(&step["goroutines"].as_u64().unwrap())));
            let lost = finding["loss"].as_str().unwrap().split(' ').next().unwrap().parse::<u64>();
            let total: u64 = steps().filter_map(|step| step["goroutines"].as_u64()).sum();
            prop_assert!(lost.is_err() || lost.is_ok_and(|lost| lost <= total), "{finding:#}");
        }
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
