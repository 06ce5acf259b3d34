use std::path::Path;

use crate::FORMS;
use crate::common::dump::{debug2, lock_cycle, map_crash, three};
use crate::common::{Folder, series};

fn cases() -> [(&'static str, Folder); 7] {
    use crate::common::dump::{READ, REQUEST, crowd, mutex, one};
    let waiters =
        crowd(10, 12, "sync.Mutex.Lock, 4 minutes", &[&mutex(0xc0001008), "main.(*Rates).get(0xc0001000):20", REQUEST]);
    let holder = one(30, "IO wait, 4 minutes", &[READ, "main.(*Rates).refresh(0xc0001000):40"]);
    let senders =
        |moment| crowd(10, 5 + 20 * moment, "chan send", &["main.search.func1:24"]).started_by("main.search", 7);
    let healthy = |moment| {
        let mover = if moment == 1 {
            one(30, "sleep", &["time.Sleep:363", "main.resize:44", "main.work:41"])
        } else {
            one(30, "chan receive", &["main.work:40"])
        };
        vec![
            crowd(10, 4, "chan receive", &["main.work:40"]),
            crowd(20, 3, "select", &["net/http.(*persistConn).writeLoop:2600"]),
            mover,
        ]
    };
    let fleet = Folder::new();
    for (node, moment) in (1..=3).flat_map(|node| (0..3).map(move |moment| (node, moment))) {
        fleet
            .write(&format!("node{node}/dump{moment}"), debug2(moment, &if node == 2 { lock_cycle() } else { vec![] }));
    }
    [
        ("hang", series(&three(|_| vec![waiters.clone(), holder.clone()]))),
        ("deadlock", series(&three(|_| lock_cycle()))),
        ("leak", series(&three(|moment| vec![senders(moment)]))),
        ("crash", series(&[map_crash()])),
        ("healthy", series(&three(healthy))),
        ("one_dump", series(&three(healthy)[..1])),
        ("fleet", fleet),
    ]
}

/// The page's code is the same in every report, and the browser tests cover it.
fn without_assets(page: &str) -> String {
    let assets =
        regex::Regex::new(r#"(?s)<style>.*?</style>|<script type="module">.*?</script>|sha256-[^']+"#).unwrap();
    assets.replace_all(page, "[asset]").into_owned()
}

fn assert_snapshot(name: &str, text: &str) {
    let text = text.replace(env!("CARGO_PKG_VERSION"), "[version]");
    insta::with_settings!({ snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn every_form_of_every_kind_of_report() {
    for (case, folder) in cases() {
        for form in FORMS {
            let [text, again] = [(); 2].map(|()| folder.run(&["--format", form, "."]).stdout);
            assert_eq!(text, again, "the same input gives the same bytes");
            assert_snapshot(
                &format!("{case}.{form}"),
                &if form == "json" { format!("{:#}", folder.json(&["."])) } else { without_assets(&text) },
            );
        }
    }
}

#[test]
fn all_lists_idle_stacks_and_diffs_the_moves() {
    let (_, healthy) = cases().into_iter().find(|(case, _)| *case == "healthy").unwrap();
    assert_snapshot("healthy.all", &healthy.run(&["--all", "."]).stdout);
}

#[test]
fn the_published_schema_is_current_and_fits_every_report() {
    let published =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/report.schema.json")).unwrap();
    assert_eq!(
        published,
        Folder::new().run(&["--generate", "schema"]).stdout,
        "run gdiff --generate schema > docs/report.schema.json"
    );
    let validator = jsonschema::validator_for(&serde_json::from_str(&published).unwrap()).unwrap();
    for (case, folder) in cases() {
        assert!(validator.is_valid(&folder.json(&["."])), "{case}");
    }
    assert!(!validator.is_valid(&serde_json::json!({ "schema": 1 })));
}

#[test]
fn the_readme_shows_a_real_report() {
    let readme = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("README.md")).unwrap();
    let report = Folder::new().run(&[crate::common::example("hang").to_str().unwrap()]).stdout;
    assert!(readme.contains(&format!("```text\n{report}```")), "{report}");
}
