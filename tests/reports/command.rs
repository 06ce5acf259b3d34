use std::process::Stdio;

use unicode_width::UnicodeWidthStr;

use crate::common::dump::{debug2, one};
use crate::common::{Folder, Outcome, example, example_dumps, series};

#[test]
fn only_check_turns_a_finding_into_exit_1() {
    let code = |name, options: &[&str]| Folder::new().run(&[options, &[example(name).to_str().unwrap()]].concat()).code;
    assert_eq!([code("hang", &[]), code("hang", &["--check"]), code("healthy", &["--check"])], [0, 1, 0]);
}

#[test]
fn each_output_file_takes_its_form_from_its_name() {
    let folder = series(&example_dumps("hang"));
    let dumps = ["dump1", "dump2", "dump3"];
    folder.run(
        &[&dumps[..], &["--color", "always", "-o", "r.md", "-o", "r.html", "-o", "r.json", "-o", "r.txt"]].concat(),
    );
    for (name, form) in [("r.md", "markdown"), ("r.html", "html"), ("r.json", "json"), ("r.txt", "terminal")] {
        assert_eq!(folder.read(name), folder.run(&[&dumps[..], &["--format", form]].concat()).stdout);
    }
    assert_eq!(folder.json(&["."])["processes"], folder.json(&dumps)["processes"], "a report is not a dump");
    assert_eq!(folder.run(&["dump1", "-o", "r.pdf"]).code, 2);
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = Folder::new();
    let dump = debug2(0, &[]);
    folder.write("dumps/1.txt", &dump).write("notes.txt", "no dump");
    for arguments in [
        &["dumps", "-o", "./dumps/1.txt"][..],
        &["dumps/1.txt", "-o", "dumps/1.txt"],
        &["dumps", "notes.txt", "-o", "notes.txt"],
    ] {
        let outcome = folder.run(arguments);
        assert!(outcome.code == 2 && outcome.stderr.contains("is one of the inputs"), "{}", outcome.stderr);
    }
    let redirected = std::fs::File::open(folder.path().join("dumps/1.txt")).unwrap();
    assert_eq!(Outcome::of(folder.command(&["-", "-o", "dumps/1.txt"]).stdin(redirected)).code, 2);
    assert_eq!((folder.read("dumps/1.txt"), folder.read("notes.txt")), (dump, "no dump".to_owned()));
}

#[test]
fn a_report_that_cannot_be_written_leaves_nothing_behind() {
    let folder = Folder::new();
    let outcome = folder.write("dump", debug2(0, &[])).write("taken.md/file", "").run(&["dump", "-o", "taken.md"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("cannot write taken.md"));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = series(&example_dumps("hang"));
    for form in crate::FORMS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(folder.command(&["--format", form, "."]).stdout(Stdio::from(writer)));
        assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""), "{form}");
    }
}

#[test]
fn the_terminal_form_fits_the_width_and_colours_only_on_request() {
    let folder = series(&example_dumps("hang"));
    for width in [40, 60, 80] {
        let report = Outcome::of(folder.command(&["--all", "."]).env("COLUMNS", width.to_string())).stdout;
        assert!(report.lines().all(|line| line.width() <= width) && !report.contains('\x1b'), "{report}");
    }
    assert!(folder.run(&["--color", "always", "."]).stdout.contains("\x1b["));
}

#[test]
fn frames_link_to_their_source_and_list_their_modules() {
    let stuck = one(10, "chan send (nil chan)", &["github.com/o/queue.Put:12", "main.run:20"]);
    let folder =
        series(&[debug2(0, &[stuck]).replace("\tgithub.com/o/queue/", "\t/go/pkg/mod/github.com/o/queue@v1.2.0/")]);
    let page = folder.run(&["--format", "markdown", "--source-url", "https://github.com/o/shop/blob/v3", "."]).stdout;
    assert!(page.contains("(https://github.com/o/shop/blob/v3/main.go#L20)"), "{page}");
    assert!(page.contains("(https://github.com/o/queue/blob/v1.2.0/queue.go#L12)"), "{page}");
    assert!(page.contains("**Modules:** `github.com/o/queue@v1.2.0`"));
}

#[test]
fn help_fits_a_screen_and_the_manual_and_completions_know_the_options() {
    let help = Folder::new().run(&["--help"]).stdout;
    assert!(help.lines().count() <= 50 && help.contains("Examples:"), "{help}");
    for what in ["man", "bash", "zsh", "fish", "powershell"] {
        assert!(Folder::new().run(&["--generate", what]).stdout.contains("baseline"), "{what}");
    }
}
