//! Which files are found, and which are believed.

use std::sync::Arc;

use gdiff::model::code::Fit;
use gdiff::model::{Elided, Frame, Stack, Wait};
use gdiff::source::Folders;

use crate::common::{Folder, has_note};
use crate::snippet::{HEAD, frame, module, read};

const WAITER: &str = "func f(c chan int) {\n <-c //!\n}";
const FITS: Fit = Fit { fitting: 1, misfits: 0, missing: 0 };
const MISFITS: Fit = Fit { fitting: 0, misfits: 1, missing: 0 };
const MISSING: Fit = Fit { fitting: 0, misfits: 0, missing: 1 };

fn fit_of(folder: &Folder, function: &str, path: &str) -> Fit {
    read(folder, &[Arc::new(Frame::new(function.into(), path.into(), 4))], Wait::Receive).fit.unwrap()
}

#[test]
fn a_file_is_found_by_the_end_of_its_path() {
    let (folder, text) = (module(WAITER), format!("{HEAD}{WAITER}"));
    folder.write("vendor/b.io/shop/shop.go", &text).write("c.io/shop/shop.go", &text);
    folder.write("sub/go.mod", "module d.io/sub\n").write("sub/shop/shop.go", &text);
    for (function, path, expected) in [
        ("a.io/app/shop.f", "/home/ana/app/shop/shop.go", FITS),
        ("a.io/app/shop.f", r"C:\app\shop\shop.go", FITS),
        ("a.io/app/shop.f", "a.io/app/shop/shop.go", FITS),
        ("b.io/shop.f", "/go/pkg/mod/b.io/shop@v1.0.0/shop.go", FITS),
        ("c.io/shop.f", "c.io/shop/shop.go", FITS),
        ("d.io/sub/shop.f", "/build/sub/shop/shop.go", FITS),
        ("e.io/shop.f", "/elsewhere/shop/shop.go", MISSING),
        ("a.io/app/shop.g", "/app/shop/shop.go", MISFITS),
    ] {
        assert_eq!(fit_of(&folder, function, path), expected, "{function} {path}");
    }
}

#[test]
fn functions_fit_by_the_names_that_the_compiler_gives() {
    let literal = "func Start() { go func() {\n <-c //!\n}() }";
    for (body, function, expected) in [
        (literal, "Start.func1", FITS),
        (literal, "run.Start.func2", FITS),
        (literal, "Start", MISFITS),
        ("func (q *Q[T]) Pop() {\n <-c\n}", "(*Q[...]).Pop", FITS),
        ("func (q *Q[T]) Pop() {\n <-c\n}", "(*R[...]).Pop", MISFITS),
        ("func init() {\n <-c\n}", "init.0", FITS),
        ("var f = func() {\n <-c\n}", "glob..func1", FITS),
        ("func f() { for k, v := range all() {\n <-c\n} }", "f-range1", FITS),
        ("func f() {\n c <- 1\n}", "f", MISFITS),
        ("func f() {\n <-c\n}\nfunc g() {", "f", MISFITS),
        ("func f() {\n <-c\n}\n//line other.y:1\n", "f", MISFITS),
        (&format!("func f() {{\n <-{}c{}\n}}", "(".repeat(50_000), ")".repeat(50_000)), "f", MISFITS),
    ] {
        assert_eq!(
            fit_of(&module(body), &format!("a.io/app/shop.{function}"), "/shop/shop.go"),
            expected,
            "{function}"
        );
    }
}

#[test]
fn the_frame_after_a_gap_need_not_call_the_frame_before_it() {
    let body = "func inner(c chan int) {\n <-c //!\n}\nfunc middle() {}\nfunc outer() {\n middle() //?\n}";
    let (folder, frames) = (module(body), vec![frame(body, "inner", "//!"), frame(body, "outer", "//?")]);
    let folders = Folders::new(&[folder.path().to_owned()]).unwrap();
    for (elided, misfits) in [(Some(Elided { depth: 1, count: Some(7) }), 0), (None, 2)] {
        let stack = Stack { elided, ..Stack::new(frames.clone(), None) };
        assert_eq!(folders.read([(&stack, Wait::Receive)].into_iter()).fit.unwrap().misfits, misfits);
    }
}

#[test]
fn shifted_lines_give_no_facts_even_where_they_hold_a_like_wait() {
    let body = "func f(a, b chan int) {\n <-a\n <-b\n work()\n <-a\n\n <-b\n <-a\n <-b //!\n}";
    let waiter = [frame(body, "f", "//!")];
    for shift in 1..=7 {
        let code = read(&module(&format!("{}{body}", "\n".repeat(shift))), &waiter, Wait::Receive);
        assert!(code.at(&waiter[0]).is_none(), "{shift}");
    }
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_folders_is_opened() {
    let (outside, folder) = (module(WAITER), Folder::new());
    folder.write("shop/other.go", HEAD);
    let secret = outside.path().join("shop/shop.go");
    std::os::unix::fs::symlink(&secret, folder.path().join("shop/shop.go")).unwrap();
    std::os::unix::fs::symlink(outside.path(), folder.path().join("link")).unwrap();
    let name = outside.path().file_name().unwrap().to_str().unwrap();
    for path in [secret.to_str().unwrap(), &format!("../{name}/shop/shop.go"), "link/shop/shop.go"] {
        assert_eq!(fit_of(&folder, "a.io/app/shop.f", path), MISSING, "{path}");
    }
}

#[test]
fn a_trimmed_path_is_read_from_the_module_cache_only_if_the_build_took_it_from_there() {
    let folder = Folder::new();
    let dump = "goroutine 1 [chan receive]:\nb.io/shop.f()\n\tb.io/shop@v1.0.0/shop.go:4 +0x1d\n";
    folder.write("dump", dump).write("cache/b.io/shop@v1.0.0/shop.go", format!("{HEAD}{WAITER}"));
    for (go_mod, is_read) in [
        ("require b.io/shop v1.0.0", true),
        ("require (\n\tb.io/shop v1.0.0 // indirect\n)", true),
        ("replace c.io/shop => b.io/shop v1.0.0", true),
        ("require b.io/shop v1.0.0\nreplace b.io/shop => ../patched", false),
        ("require b.io/shop v1.0.0\nreplace (\n\tb.io/shop v1.0.0 => /patched\n)", false),
        ("", false),
    ] {
        folder.write("app/go.mod", format!("module a.io/app\n{go_mod}\n"));
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gdiff"));
        command.current_dir(folder.path()).env("GOMODCACHE", folder.path().join("cache"));
        let output = command.args(["dump", "--source", "app", "--format", "json"]).output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(!has_note(&report, "--source"), is_read, "{go_mod}: {}", report["notes"]);
    }
}

#[test]
fn a_dependency_under_golang_org_x_is_read() {
    let folder = module("");
    folder.write("vendor/golang.org/x/crypto/shop/shop.go", format!("{HEAD}{WAITER}"));
    let path = "/go/pkg/mod/golang.org/x/crypto@v0.30.0/shop/shop.go";
    assert_eq!(fit_of(&folder, "golang.org/x/crypto/shop.f", path), FITS);
}
