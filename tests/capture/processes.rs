//! What `--pid` says of things that are no Go process. `.ci/pid` reads real ones.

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

#[test]
fn a_program_in_another_language_is_refused() {
    let this_test = std::process::id().to_string();
    capture(&["--pid", &this_test, "--save=kept"]).run().assert_failed(&[where_supported("is not a Go program")]);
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
