use crate::common::dump::{Crowd, crowd, debug2, lock_cycle, mutex, one, three};
use crate::common::{Folder, series};
use crate::{FORMS, render};

#[test]
fn private_things_appear_only_when_asked_for() {
    let dump = debug2(0, &lock_cycle())
        .replace("\texample.com/shop/", "\t/home/ana/shop/")
        .replace("\tsync/", "\tC:/Users/ana/go/src/sync/")
        .replace("Lock]:", "Lock labels:{\"tenant\": \"acme\"}]:")
        .replace("ServeHTTP()", "ServeHTTP(0x5ec2e7)");
    let log: String =
        format!("password=hunter2\n{dump}").lines().map(|line| format!("db-host token=swordfish {line}\n")).collect();
    let crash = format!(
        "panic: open /home/ana/db: postgres://ana:hunter2@db\n\n{}",
        one(7, "running", &["main.open:9"]).records()
    );
    let folder = Folder::new();
    folder.write("home/ana/app.log", log).write("home/ana/crash.log", crash);
    let inputs = folder.path().join("home/ana");
    for form in FORMS {
        let report = |options: &[&str]| {
            folder.run(&[options, &["--all", "--format", form, inputs.to_str().unwrap()]].concat()).stdout
        };
        let (public, private) = (report(&[]), report(&["--unredacted"]));
        assert!(public.contains("compact") && private.contains("panic: open"), "{form}");
        for secret in ["ana/", "ana:", "acme", "c0001008", "hunter2", "swordfish", "db-host", "5ec2e7"] {
            assert!(!public.contains(secret), "{secret} in {form}");
        }
        assert!(["ana/", "acme", "c0001008"].iter().all(|kept| private.contains(kept)), "{form}");
        assert!(!private.contains("swordfish") && !private.contains("5ec2e7"), "{form}");
    }
}

const HOSTILE: &str = "</script><img src=x onerror=alert(1)> ``` `x` a\\|b | @ana #1 GH-2 www.a.io **b** [l](//a.io) \x1b]0;t\x07 \u{202e}";

/// A finding and a parked stack with hostile text wherever a dump can hold any.
fn hostile_folder() -> Folder {
    let waiters = crowd(10, 2, "STATE, 9 minutes", &[&mutex(0xc0001000), "main.FUNCTION:20"]);
    let dump = debug2(0, &[waiters, one(20, "STATE", &["main.FUNCTION:30"])]);
    let dump = dump
        .replace("STATE", &HOSTILE.replace([']', ','], ""))
        .replace("shop/main.go", &HOSTILE.replace('/', ""))
        .replace("FUNCTION", "_a_*b*~~c~~");
    let labels = format!(" labels:{{\"k\": {HOSTILE:?}}}]:");
    let folder = Folder::new();
    let name = if cfg!(windows) { "@ana #1 `x`" } else { "@ana #1 <img onerror=x>`|\x1b[31m\n# x" };
    folder.write(name, dump.replace("minutes]:", &format!("minutes{labels}")));
    folder.write("crash", format!("panic: {HOSTILE}\n\n{}", one(7, "running", &["main.open:9"]).records()));
    folder
}

#[test]
fn hostile_text_stays_text_in_markdown() {
    let page = render(&hostile_folder().run(&["--all", "--unredacted", "--format", "markdown", "."]).stdout);
    assert!(page.contains("onerror") && page.contains("HANG"));
    let outside_code = regex::Regex::new(r"(?s)<code[^>]*>.*?</code>").unwrap().replace_all(&page, "");
    for alive in ["<img", "script", "<a ", "<em>", "<del>", "<h1>", "@ana", "#1", "GH-2", "`"] {
        assert!(!outside_code.contains(alive), "{alive} in {outside_code}");
    }
    assert_eq!(page.matches("<td").count(), 4 * (page.matches("<tr>").count() - page.matches("<table>").count()));
    assert!(!page.contains("<td></td>"), "a bar split a cell");
}

#[test]
fn hostile_text_reaches_no_terminal_and_opens_no_tag() {
    let folder = hostile_folder();
    for form in FORMS {
        let report = folder.run(&["--all", "--unredacted", "--format", form, "."]).stdout;
        assert!(report.contains("onerror"), "{form}");
        assert!(!report.contains(['\x1b', '\x07', '\u{202e}']), "{form}");
        assert!(form != "html" || (!report.contains("<img") && report.matches("</script>").count() == 2));
    }
    assert!(!folder.run(&["\x1b[31mmissing"]).stderr.contains('\x1b'));
}

#[test]
fn markdown_fits_a_github_issue_and_says_what_it_dropped() {
    let stack = |id: u64| {
        let function = format!("main.(*Type{id}).{}:20", "long".repeat(40));
        if id.is_multiple_of(10) {
            one(id, "sync.Mutex.Lock", &[&mutex(id << 16), &[function.as_str(); 30].join(" < ")])
        } else {
            one(id, "select", &[&function])
        }
    };
    let crowds: Vec<Crowd> = (10..5010).map(stack).collect();
    let folder = series(&three(|_| crowds.clone()));
    for options in [&[][..], &["--all"]] {
        let page = folder.run(&[options, &["--format", "markdown", "."]].concat()).stdout;
        assert!(page.chars().count() <= 65_536);
        assert!(
            page.starts_with("## 500 hangs")
                && page.contains("Shortened to fit")
                && page.contains("### 1. HANG")
                && page.ends_with("</sub>\n")
        );
    }
}
