use crate::common::dump::*;
use crate::common::{Folder, has_note, series};
use crate::findings_in;

const DUMPS: [&str; 3] = ["dump1", "dump2", "dump3"];

fn feeder(line: u32, count: u64) -> Crowd {
    crowd(10, count, "chan send", &[&format!("main.hand:{line}"), &format!("main.supply:{}", line + 10)])
}

fn stuck_feeder() -> Folder {
    series(&three(|_| vec![feeder(20, 1)]))
}

fn findings(folder: &Folder, options: &[&str]) -> Vec<String> {
    findings_in(&folder.json(&[options, &DUMPS].concat()))
}

#[test]
fn a_baseline_settles_a_doubt_about_a_stack_whose_lines_have_moved() {
    let generator = |line: u32| one(10, "chan send", &[&format!("main.supply:{line}")]);
    let folder = series(&three(|_| vec![generator(20)]));
    folder.write("healthy", debug1(0, &[generator(25)]));
    assert_eq!(folder.json(&DUMPS)["verdict"], "inconclusive");
    let report = folder.json(&["--baseline", "healthy", "dump1", "dump2", "dump3"]);
    assert_eq!(report["verdict"], "clear");
    assert!(has_note(&report, "--baseline hid 1 goroutine in 1 stack, 1 of them suspect."));
    // One of the very dumps in doubt shows nothing about health.
    assert_eq!(folder.json(&["--baseline", "dump1", "dump1", "dump2", "dump3"])["verdict"], "inconclusive");
}

#[test]
fn a_baseline_that_holds_the_fault_excuses_nothing_and_is_said_to_hold_it() {
    let folder = stuck_feeder();
    folder.write("earlier", debug1(0, &[feeder(25, 1)]));
    for baseline in ["earlier", "dump1"] {
        let report = folder.json(&["--baseline", baseline, "dump1", "dump2", "dump3"]);
        assert_eq!(findings_in(&report), ["hang main.hand"]);
        assert!(report["processes"][0]["findings"][0]["evidence"].to_string().contains("there before"));
    }
}

#[test]
fn a_baseline_excuses_neither_growth_nor_a_lock() {
    let waiter = one(500, "sync.Mutex.Lock", &[&mutex(0xc0001000), "main.save:20"]);
    let workers = |count| crowd(10, count, "select", &["main.work:30"]);
    let folder = series(&three(|moment| vec![workers(10 + 20 * moment), waiter.clone()]));
    folder.write("healthy", debug2(0, &[workers(10), waiter.clone()]));
    assert_eq!(findings(&folder, &["--baseline", "healthy"]), ["hang main.save", "leak main.work"]);
}

#[test]
fn focus_and_ignore_say_what_they_hid() {
    let folder = stuck_feeder();
    assert_eq!(findings(&folder, &["--focus", "supply"]), ["hang main.hand"]);
    for (option, pattern, note) in
        [("--ignore", "supp.y", "--ignore hid 1 goroutine"), ("--focus", "pprof", "--focus hid 2 goroutines")]
    {
        let report = folder.json(&[option, pattern, "."]);
        assert_eq!(findings_in(&report), [""; 0]);
        assert!(has_note(&report, note), "{}", report["notes"]);
    }
}

#[test]
fn a_filter_that_leaves_nothing_is_an_error_and_no_all_clear() {
    assert_eq!(stuck_feeder().run(&["--focus", "typo", "."]).code, 2);
    assert_eq!(stuck_feeder().run(&["--ignore", ".*", "."]).code, 2);
}

#[test]
fn the_rules_file_is_read_as_editors_save_it() {
    let rules = "[[idle]]\nfunctions = [\"main.hand\"]\nreason = \"the supply waits for a taker\"\n";
    let utf16 = format!("\u{feff}{rules}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [rules.into(), format!("\u{feff}{}", rules.replace('\n', "\r\n")).into_bytes(), utf16] {
        assert_eq!(findings(stuck_feeder().write(".gdiff.toml", bytes), &[]), [""; 0]);
    }
}

#[test]
fn a_project_can_name_its_own_unit_of_work() {
    let folder = series(&three(|_| vec![one(10, "select", &["main.bill:20", "main.(*Worker).handle:30"])]));
    folder
        .write("rules.toml", "[[work]]\nfunctions = [\"main.(*Worker).handle\"]\nreason = \"order\"\nbounded = true\n");
    assert_eq!(findings(&folder, &[]), [""; 0]);
    assert_eq!(findings(&folder, &["--rules", "rules.toml"]), ["hang main.bill"]);
}

#[test]
fn a_mistake_in_the_rules_is_an_error_with_its_line() {
    for (rules, message) in [
        ("[[idle]]\nfunctions = [\"main.f\"]\nreasn = \"x\"\n", "line 3: unknown field `reasn`"),
        ("\n[[idel]]\n", "line 2: unknown field `idel`"),
        (
            "[[idle]]\nreason = \"x\"\nfunctions = [\n  \"main.*.run\",\n]\n",
            "line 4: \"main.*.run\" is not a function name",
        ),
        ("[[idle]]\nreason = \"x\"\nfunctions = []\n", "line 3: `functions` is empty"),
    ] {
        let outcome = stuck_feeder().write(".gdiff.toml", rules).run(&DUMPS);
        assert_eq!(outcome.code, 2);
        assert!(outcome.stderr.contains(&format!(".gdiff.toml, {message}")), "{}", outcome.stderr);
    }
}

const BOUNDED_ORDERS: &str = "[[work]]\nfunctions = [\"main.handle\"]\nreason = \"order\"\nbounded = true\n";

fn retrying(is_asleep: bool) -> Vec<Crowd> {
    vec![match is_asleep {
        true => one(10, "sleep", &[SLEEP, "main.bill:24", "main.handle:30"]),
        false => one(10, "select", &[ROUND_TRIP, "main.bill:20", "main.handle:30"]),
    }]
}

#[test]
fn a_bounded_rule_catches_a_retry_loop_that_sleeps() {
    let folder = series(&three(|_| retrying(true)));
    assert_eq!(findings(&folder, &[]), [""; 0]);
    assert_eq!(findings(folder.write(".gdiff.toml", BOUNDED_ORDERS), &[]), ["hang main.bill"]);
}

#[test]
fn a_retry_loop_caught_in_turn_in_its_sleep_and_its_call_is_not_clear() {
    let folder = series(&three(|moment| retrying(moment != 1)));
    assert_eq!(folder.json(&DUMPS)["verdict"], "clear");
    assert_ne!(folder.write(".gdiff.toml", BOUNDED_ORDERS).json(&DUMPS)["verdict"], "clear");
}

#[test]
fn an_empty_name_is_refused_before_it_hides_everything() {
    let outcome = series(&three(|_| lock_cycle())).run(&[".", "--check", "--ignore", ""]);
    assert!(outcome.code == 2 && outcome.stderr.contains("name or a regex"), "{}", outcome.stderr);
}

#[test]
fn an_idle_rule_does_not_hide_the_holder_of_a_lock() {
    let folder = series(&three(|_| {
        vec![
            crowd(10, 8, "sync.Mutex.Lock", &[&mutex(0xc0001008), "main.(*Rates).get(0xc0001000):20", REQUEST]),
            one(90, "IO wait", &[READ, "main.(*Rates).follow(0xc0001000):40"]),
        ]
    }));
    folder.write(".gdiff.toml", "[[idle]]\nfunctions = [\"main.(*Rates).follow\"]\nreason = \"the feed is quiet\"\n");
    assert_eq!(findings(&folder, &[]), ["hang main.(*Rates).get <- main.(*Rates).follow"]);
}
