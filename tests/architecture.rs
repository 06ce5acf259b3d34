//! The invariants of `docs/architecture.md` that can be read off the source.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

/// What every stage may use.
const SHARED: [&str; 4] = ["clock", "limits", "model", "words"];
/// Each stage, and the others that it may use.
const STAGES: [(&str, &[&str]); 10] = [
    ("model", &[]),
    ("live", &[]),
    ("input", &[]),
    ("rules", &[]),
    ("series", &[]),
    ("source", &[]),
    ("parse", &["input"]),
    ("capture", &["live"]),
    ("triage", &["rules", "series"]),
    ("report", &["load", "parse", "rules", "series", "triage"]),
];

/// The path below `src` and the code of each Rust file in a folder, without its comments and unit tests.
fn files(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = walkdir::WalkDir::new(root.join(folder)).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        (path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/"), code.join("\n"))
    };
    let files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(read).collect();
    assert!(!files.is_empty(), "{folder}");
    files.into_iter().filter(|(path, _)| !path.contains("tests")).collect()
}

/// The modules that code names directly below `parent`, which is `crate` or `super`.
fn modules_named(code: &str, parent: &str) -> BTreeSet<String> {
    let paths = Regex::new(&format!(r"(?:^|[^:\w]){parent}::(\w+|\{{[^;]*\}})")).unwrap();
    let names = paths.captures_iter(code).flat_map(|found| found.get(1).unwrap().as_str().split(','));
    let first_word = |name: &str| name.trim_matches(['{', '}', ' ', '\n']).split("::").next().unwrap().to_owned();
    names.map(first_word).filter(|name| name.starts_with(char::is_lowercase) && name != "self").collect()
}

#[track_caller]
fn assert_absent(folder: &str, pattern: &str) {
    let pattern = Regex::new(pattern).unwrap();
    for (path, code) in files(folder) {
        assert_eq!(pattern.find(&code).map(|found| found.as_str()), None, "{path}");
    }
}

#[test]
fn a_stage_uses_only_those_before_it() {
    for (stage, earlier) in STAGES {
        for (path, code) in files(stage) {
            let is_allowed = |name: &str| name == stage || SHARED.contains(&name) || earlier.contains(&name);
            let others: Vec<_> = modules_named(&code, "crate").into_iter().filter(|name| !is_allowed(name)).collect();
            assert_eq!(others, [""; 0], "{path}");
        }
    }
}

#[test]
fn no_two_files_import_each_other() {
    let mut imports = BTreeSet::new();
    for (path, code) in files("") {
        let Some((folder, _)) = path.rsplit_once('/').filter(|(_, name)| *name != "mod.rs") else { continue };
        imports.extend(modules_named(&code, "super").iter().map(|name| (path.clone(), format!("{folder}/{name}.rs"))));
    }
    assert!(imports.contains(&("triage/graph/solve.rs".to_owned(), "triage/graph/types.rs".to_owned())));
    let mutual: Vec<_> =
        imports.iter().filter(|(one, other)| imports.contains(&(other.clone(), one.clone()))).collect();
    assert!(mutual.is_empty(), "{mutual:?}");
}

#[test]
fn triage_is_pure_and_writes_no_english() {
    assert_absent("triage", r"std::(fs|io|env|net|process|thread)\b|Instant|SystemTime|\b(format|write|writeln)!");
}

#[test]
fn the_graph_knows_nothing_of_harm() {
    assert_absent("triage/graph", r"\b(Assessment|Level|Finding)\b");
}

#[test]
fn triage_leaves_the_functions_of_libraries_to_the_rule_tables() {
    assert_absent("triage", r#""[a-z0-9.]+\.(com|io|org|in|dev)/"#);
}

#[test]
fn a_form_sees_only_the_view() {
    for form in ["terminal", "markdown", "html", "outline"] {
        assert_absent(&format!("report/{form}"), r"crate::(load|parse|series|source)\b|\b(Analysis|Cohort|Triage)\b");
    }
}

#[test]
fn there_is_no_unsafe_code() {
    assert_absent("", r"\bunsafe\s+(\{|fn|impl)");
}
