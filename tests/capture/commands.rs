//! `--exec`, with commands for a POSIX shell.

use std::io::Read;

use crate::mock::HANG;
use crate::{Capture, SECRET, capture};

/// Prints the files `1`, `2` and `3` in turn.
const NEXT_DUMP: &str = "echo >>turns; cat $(($(wc -l <turns)))";

fn with_dumps(command: &str, dumps: usize) -> Capture {
    (1..=dumps).fold(capture(&["--exec", command]), |run, number| run.file(&number.to_string(), HANG[number - 1]))
}

#[test]
fn runs_the_command_for_each_dump() {
    with_dumps(&format!("TOKEN={SECRET}; {NEXT_DUMP}"), 3).run().assert_found_the_hang();
}

#[test]
fn a_failure_keeps_the_dumps_before_it_and_its_words_out_of_the_report() {
    let outcome = with_dumps(NEXT_DUMP, 2).env("LC_ALL", "C").run();
    outcome.assert_kept_two("the command failed");
    assert!(outcome.stderr.contains("No such file") && !outcome.stdout.contains("No such file"));
}

#[test]
fn a_failure_is_quoted_as_plain_text_without_secrets() {
    let command = format!(r"printf '\033[2J access denied to %s' --token={SECRET} >&2; exit 7");
    capture(&["--exec", &command]).run().assert_failed(&["status: 7", "access denied"]);
}

#[test]
fn output_that_is_no_dump() {
    capture(&["--exec", "true"]).run().assert_failed(&["is empty", "standard output"]);
    capture(&["--exec", "cat 1; sleep 600", "--max-size=1000"]).file("1", HANG[0]).run().assert_failed(&["limit"]);
}

#[test]
fn a_stalled_command_is_ended_with_all_that_it_started() {
    // The pipe closes when the last process that holds it has gone, and a survivor would write to it first.
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut run = capture(&["--exec", "(sleep 20; echo survived >/dev/fd/3) | cat", "--timeout=500ms"]);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"exec "$@" 3>&0"#, "sh"]).arg(run.command.get_program()).args(run.command.get_args());
    shell.current_dir(run.home.path()).stdin(writer).stderr(std::process::Stdio::piped());
    run.command = shell;
    run.run().assert_failed(&["stalled", "--timeout"]);
    let mut heard = String::new();
    reader.read_to_string(&mut heard).unwrap();
    assert_eq!(heard, "");
}
