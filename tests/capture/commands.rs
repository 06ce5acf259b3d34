//! `--exec`, with commands for a POSIX shell.

use std::io::{PipeReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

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

/// Writes to the pipe of `watched`, unless it is ended first.
const SURVIVOR: &str = "sleep 20; echo survived >&3";

/// Gives the command a pipe as descriptor 3, which closes when the last process that holds it has gone.
fn watched(prelude: &str, arguments: &[&str]) -> (Capture, PipeReader) {
    let (reader, writer) = std::io::pipe().unwrap();
    let mut run = capture(arguments).after(&format!("{prelude} exec 3>&0;"));
    run.command.stdin(writer);
    (run, reader)
}

fn heard(pipe: PipeReader) -> String {
    std::io::read_to_string(pipe).unwrap()
}

/// Waits for the command to write a line break to the pipe.
fn signal_once_started(gdiff: &Child, signal: i32, mut pipe: &PipeReader) {
    pipe.read_exact(&mut [0]).unwrap();
    crate::signal(gdiff, signal);
}

#[test]
fn a_stalled_command_is_ended_with_all_that_it_started() {
    for command in [
        format!("({SURVIVOR}) | cat"),
        format!("( ({SURVIVOR}) & ); sleep 20"),
        format!("( (trap '' TERM; {SURVIVOR}) & ); sleep 20"),
        format!("env -i sh -c \"trap '' TERM; {SURVIVOR}\"; true"),
    ] {
        let (run, pipe) = watched("", &["--exec", &command, "--timeout=500ms"]);
        run.run().assert_failed(&["stalled", "--timeout"]);
        assert_eq!(heard(pipe), "", "{command}");
    }
}

#[test]
fn only_a_command_that_succeeds_may_leave_something_running() {
    let (run, pipe) = watched("", &["--exec", &format!("({SURVIVOR}) & exit 1")]);
    run.run().assert_failed(&["status: 1"]);
    assert_eq!(heard(pipe), "");

    // As ssh's control master does, it outlives both gdiff and the failure of another command.
    let master = "(while kill -0 $PPID; do sleep 1; done; echo survived >&3) & cat 1";
    let (run, pipe) = watched("", &["--exec", master, "--exec", "sleep 20", "--timeout=2s", "--count=1"]);
    assert_eq!(run.file("1", HANG[0]).run().dumps(), [HANG[0]]);
    assert_eq!(heard(pipe), "survived\n");
}

#[test]
fn a_signal_that_ends_gdiff_ends_the_command_first() {
    for signal in [signal_hook::consts::SIGTERM, signal_hook::consts::SIGHUP] {
        // Under nohup gdiff would inherit the ignored signal. A handler is not inherited.
        signal_hook::flag::register_conditional_default(signal, std::sync::Arc::new(true.into())).unwrap();
        let (mut run, pipe) = watched("", &["--exec", &format!("( ({SURVIVOR}) & ); echo >&3; {SURVIVOR}")]);
        let mut gdiff = run.command.spawn().unwrap();
        drop(run.command);
        signal_once_started(&gdiff, signal, &pipe);
        assert_eq!(gdiff.wait().unwrap().signal(), Some(signal));
        assert_eq!(heard(pipe), "");
    }
}

#[test]
fn nohup_keeps_its_effect() {
    let (run, pipe) = watched("trap '' HUP;", &["--exec", "echo >&3; sleep 1; cat 1", "--count=1"]);
    let hang_up = |gdiff: &Child| signal_once_started(gdiff, signal_hook::consts::SIGHUP, &pipe);
    assert_eq!(run.file("1", HANG[0]).run_while(hang_up).dumps(), [HANG[0]]);
}

/// `timeout` sends its signal twice. Here the second comes once gdiff has acted on the first.
#[test]
fn the_echo_of_a_signal_does_not_cost_the_report() {
    let twice = "trap 'kill -INT $PPID' TERM; kill -INT $PPID; sleep 20 & wait";
    with_dumps(&format!("{NEXT_DUMP} || {{ {twice}; }}"), 2).run().assert_kept_two("Ctrl-C");
}
