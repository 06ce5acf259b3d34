//! What `--pid` says of things that are no Go process. `.ci/pid` reads real ones.

#[cfg(unix)]
use std::process::{Command, Stdio};

use crate::common::{Folder, example_dumps};
use crate::{capture, mock};

const IS_SUPPORTED: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));
/// Above the most that Linux hands out.
const UNUSED_PID: &str = "4194305";

fn where_supported(words: &str) -> &str {
    if IS_SUPPORTED { words } else { "works only on Linux" }
}

#[test]
fn a_process_that_is_not_there_is_named() {
    capture(&["--pid", UNUSED_PID]).run().assert_failed(&[where_supported("there is no process 4194305")]);
}

/// The test's own process would not do, since the children of other tests are in its tree.
#[test]
#[cfg(unix)]
fn a_program_in_another_language_is_refused() {
    let mut cat = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let outcome = capture(&["--pid", &cat.id().to_string(), "--save=kept"]).run();
    cat.wait().unwrap();
    outcome.assert_failed(&[where_supported("is not a Go program")]);
}

#[test]
#[cfg(unix)]
fn a_process_that_fails_stops_no_other_target() {
    let outcome = capture(&["--pid", UNUSED_PID, "--exec", "cat dump"]).file("dump", mock::HANG[0]).run();
    assert_eq!(outcome.json()["unjudged"], serde_json::json!(["target-2"]));
    assert_eq!(outcome.dumps().len(), 3);
}

#[test]
fn a_bare_number_suggests_pid_unless_it_is_a_file() {
    capture(&["4242"]).run().assert_failed(&["no file named 4242", "--pid 4242"]);
    assert_eq!(Folder::new().write("4242", &example_dumps("hang")[0]).run(&["4242"]).code, 0);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_go_program_that_starts_later_in_the_tree_is_unjudged() {
    use std::io::{BufRead, BufReader, Write};

    // With UPX's mark in the padding of its header, cat passes for a packed Go program.
    let mut binary = std::fs::read("/bin/cat").unwrap();
    binary[12..16].copy_from_slice(b"UPX!");
    let folder = Folder::new();
    let script = "read go; mkdir late; cp cat late; chmod +x late/cat; late/cat; true";
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(folder.write("cat", binary).path());
    let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut pipes = Some((shell.stdin.take().unwrap(), BufReader::new(shell.stdout.take().unwrap())));
    let (keep, kept) = std::sync::mpsc::channel();
    let server = mock::playing(move |moment| {
        if let Some((mut input, mut output)) = pipes.take() {
            input.write_all(b"go\nechoed once cat runs\n").unwrap();
            output.read_line(&mut String::new()).unwrap();
            keep.send(input).unwrap();
        }
        crate::watching::healthy(moment)
    });
    let outcome = capture(&[&server.url(), "--pid", &shell.id().to_string(), "--interval=500ms", "--check"]).run();
    drop(kept.try_recv());
    shell.wait().unwrap();
    let report = crate::outages::report(&outcome, 0);
    assert!(report["unjudged"].to_string().contains("cat (pid "), "{report}");
}
