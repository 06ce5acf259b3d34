//! The steps of a finding, and the graph that is drawn from them.

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::common::dump::{Crowd, READ, REQUEST, WRITE_LOCK, crowd, mutex, one, three};
use crate::common::{Folder, array, example, series};

const LOCKING: &str = "sync.Mutex.Lock, 4 minutes";

fn steady(crowds: &[Crowd]) -> Folder {
    series(&three(|_| crowds.to_vec()))
}

fn steps(folder: &Folder) -> Vec<String> {
    let report = folder.json(&["."]);
    let line = |step: &Value| ["who", "what"].map(|key| step[key].as_str().unwrap()).join(" ");
    array(&report["processes"][0]["findings"][0]["steps"]).iter().map(line).collect()
}

/// The nodes of the first Mermaid graph, and its arrows with each node's words in place of its id.
fn graph(folder: &Folder) -> (Vec<String>, Vec<String>) {
    let page = folder.run(&[".", "--format", "md"]).stdout;
    let code = page.split("```").find(|block| block.starts_with("mermaid")).unwrap_or_else(|| panic!("{page}"));
    let letter = |found: &Captures| char::from_u32(found[1].parse().unwrap()).unwrap().to_string();
    let code = Regex::new(r"#(\d+);").unwrap().replace_all(code, letter);
    let nodes: Vec<String> = code.lines().filter_map(|line| Some(line.split('"').nth(1)?.to_owned())).collect();
    let node = |id: &str| &nodes[id.parse::<usize>().unwrap()];
    let arrow = |found: Captures| format!("{} {} {}", node(&found[1]), &found[2], node(&found[3]));
    let arrows = Regex::new(r"n(\d+) (.*) n(\d+)").unwrap().captures_iter(&code).map(arrow).collect();
    (nodes, arrows)
}

fn at_rates(first_id: u64, count: u64, callers: &[&str]) -> Crowd {
    crowd(first_id, count, LOCKING, &[&[&*mutex(0xc0001008)], callers].concat())
}

fn holder() -> Crowd {
    one(90, "IO wait, 4 minutes", &[READ, "main.(*Rates).refresh(0xc0001000):40"])
}

#[test]
fn one_pool_is_one_node() {
    let pool = "database/sql.(*DB).conn:1369 < database/sql.(*DB).QueryContext:1731";
    let folder = steady(&[
        crowd(10, 8, "select, 4 minutes", &[pool, "main.save:20", REQUEST]),
        crowd(20, 4, "select, 4 minutes", &[pool, "main.list:60", REQUEST]),
        crowd(30, 2, "select, 4 minutes", &[pool, "main.expire:33", "main.save:24", REQUEST]),
    ]);
    let (nodes, _) = graph(&folder);
    assert_eq!(nodes[3..], ["a free connection of a database/sql pool"], "{nodes:?}");
}

#[test]
fn the_graph_has_every_party_of_the_table_and_what_the_root_waits_for() {
    let waiters = (0..6).map(|n| at_rates(10 + 10 * n, 8 - n, &[&format!("main.(*Rates).get{n}(0xc0001000):2{n}")]));
    let folder = steady(&waiters.chain([holder()]).collect::<Vec<_>>());
    let (nodes, arrows) = graph(&folder);
    assert!(nodes.contains(&"7 more goroutines are held up at 2 other stacks".to_owned()), "{nodes:?}");
    assert!(arrows.iter().any(|arrow| arrow.ends_with("main.go:40 -->|waits for| the outside")), "{arrows:?}");
}

#[test]
fn a_guess_has_an_arrow_of_its_own() {
    for (object, arrow) in [("(0xc0001000)", "L1 -->|probably depends on|"), ("", "L1 -.->|at a guess, depends on|")] {
        let folder = steady(&[
            at_rates(10, 8, &["main.(*Rates).get(0xc0001000):20", REQUEST]),
            at_rates(20, 4, &["main.(*Rates).list(0xc0001000):28", REQUEST]),
            one(90, "chan send, 4 minutes", &[&format!("main.(*Rates).refresh{object}:40")]),
        ]);
        let (_, arrows) = graph(&folder);
        assert!(arrows.iter().any(|it| it.starts_with(arrow)), "{arrows:?}");
    }
}

#[test]
fn rows_at_one_line_say_what_tells_them_apart() {
    let get = "main.(*Rates).get(0xc0001000):20";
    let by_caller =
        steady(&[at_rates(10, 4, &[get, "main.buy:60"]), at_rates(20, 4, &[get, "main.sell:70"]), holder()]);
    let mut rows = steps(&by_caller)[..2].to_vec();
    rows.sort();
    let row = |caller| format!("4 goroutines wait for lock L1, under main.{caller}");
    assert_eq!(rows, ["buy, line 60", "sell, line 70"].map(row));

    let first = one(20, "sync.RWMutex.Lock, 4 minutes", &[WRITE_LOCK, get]);
    let writers = steps(&steady(&[at_rates(10, 4, &["sync.(*RWMutex).Lock:150", get]), first, holder()]));
    assert_eq!(writers[0], "4 goroutines wait to write-lock L1, behind another writer");
    assert_eq!(writers[1], "goroutine 20 waits to write-lock L1");
}

/// Two goroutines that each wait for the other's account.
fn transfers(callers: &[&str]) -> Vec<Crowd> {
    let transfer = |id, wanted, own: u64| {
        let call = format!("main.(*Acct).Transfer({own:#x}, {wanted:#x}):42");
        one(id, LOCKING, &[&[&*mutex(wanted), &call], callers].concat())
    };
    vec![transfer(10, 0xc0001000, 0xc0002000), transfer(11, 0xc0002000, 0xc0001000)]
}

#[test]
fn a_stack_is_said_to_wait_only_for_its_own_locks() {
    let behind = crowd(20, 5, LOCKING, &[&mutex(0xc0002000), "main.(*Acct).Balance:50"]);
    let folder = steady(&[transfers(&[]), vec![behind]].concat());
    let rows = steps(&folder);
    assert_eq!(rows[..2], ["5 goroutines wait for lock L2", "2 goroutines wait to lock one of L1 and L2"]);
    assert!(rows[2].starts_with("each of L1 and L2 has no"), "{rows:?}");
    assert!(folder.run(&["."]).stdout.contains("5 goroutines, sync.Mutex.Lock on L2,"));
    let page = folder.run(&[".", "--format", "html"]).stdout;
    assert!(page.contains(r#""resources":["L2","L1"]"#), "{page}");
}

#[test]
fn a_ring_of_holders_is_said_to_wait_for_each_other() {
    let row =
        "2 goroutines probably hold one of L1 and L2, and each waits for a lock that another of them probably holds";
    assert_eq!(steps(&steady(&transfers(&["main.pay:60"]))), [row]);
}

#[test]
fn proved_holders_wait_for_each_other_only_if_none_waits_for_its_own_lock() {
    for (holders, who) in [([11, 10], "another"), ([10, 11], "one")] {
        let locks = [0xc0001000_u64, 0xc0002000].into_iter().zip([10, 11]).zip(holders);
        let facts = locks.flat_map(|((address, waiter), holder)| {
            let holding = json!({"holders": [holder], "candidates": [], "readers": 0});
            [
                json!({"object": {"address": address, "ids": [waiter]}}),
                json!({"holding": {"address": address, "holding": holding}}),
            ]
        });
        let facts: String = facts.map(|fact| format!("gdiff fact {fact}\n")).collect();
        let trailer = format!("gdiff build go=go1.26.3\ngdiff g 10 runs=0\ngdiff g 11 runs=0\n{facts}gdiff end\n");
        let dumps: Vec<_> = three(|_| transfers(&[])).into_iter().map(|dump| dump + &trailer).collect();
        let row = format!("2 goroutines hold one of L1 and L2, and each waits for a lock that {who} of them holds");
        assert_eq!(steps(&series(&dumps)), [row]);
    }
}

#[test]
fn a_lock_has_its_address_and_its_declaration_in_one_bracket() {
    let (dumps, source) = (example("hang"), example("hang").join("../.."));
    let report = Folder::new().json(&[dumps.to_str().unwrap(), "--source", source.to_str().unwrap(), "--unredacted"]);
    let what = report["processes"][0]["findings"][0]["steps"][0]["what"].as_str().unwrap();
    assert!(Regex::new(r"^wait for lock L1 \(0x[0-9a-f]+, Catalog\.mu\)$").unwrap().is_match(what), "{what}");
}

#[test]
fn one_goroutine_is_not_drawn_or_named_as_the_holder_of_two_locks() {
    let waiters = |first_id, name, object: u64| {
        crowd(first_id, 4, LOCKING, &[&mutex(object + 8), &format!("main.(*Rates).{name}({object:#x}):20"), REQUEST])
    };
    let at_both = [waiters(10, "get", 0xc0001000), waiters(20, "get", 0xc0002000)];
    let folder = steady(&[&at_both[..], &[waiters(30, "list", 0xc0002000), holder()]].concat());
    let (_, arrows) = graph(&folder);
    let to_holder: Vec<_> = arrows.iter().filter(|arrow| arrow.contains("depends on")).collect();
    assert!(!to_holder.is_empty() && to_holder.iter().all(|arrow| arrow.starts_with("one of L1 and L2")), "{arrows:?}");
    let role = folder.json(&["."])["processes"][0]["findings"][0]["chain"][0]["role"].to_string();
    assert!(role.contains("holder of one of L1 and L2"), "{role}");
}
