//! Which frames get a link, and to where.

use crate::common::{Folder, array, series};

/// The link of each frame in a stack of `function file` pairs, without its line, or an empty string.
fn links(options: &[&str], frames: &[(&str, &str)]) -> Vec<String> {
    let stack: String = frames.iter().map(|(function, file)| format!("{function}()\n\t{file}:7 +0x1d\n")).collect();
    let report = series(&[format!("panic: boom\n\ngoroutine 1 [running]:\n{stack}")]).json(&[options, &["."]].concat());
    let link =
        |frame: &serde_json::Value| frame["url"].as_str().map_or("", |url| url.strip_suffix("#L7").unwrap()).to_owned();
    array(&report["processes"][0]["buckets"][0]["frames"]).iter().map(link).collect()
}

fn dependency_link(path: &str) -> String {
    links(&[], &[("p.F", &format!("/go/pkg/mod/{path}"))]).concat()
}

#[test]
fn a_dependency_links_to_its_tag_or_commit() {
    for (path, link) in [
        ("github.com/!i!b!m/sarama@v1.4.0/a.go", "IBM/sarama/blob/v1.4.0/a.go"),
        ("github.com/o/r/sub@v0.0.0-20200101000000-0123456789ab/a.go", "o/r/blob/0123456789ab/sub/a.go"),
        ("github.com/o/r@v4.0.0+incompatible/a.go", "o/r/blob/v4.0.0/a.go"),
        ("golang.org/x/net@v0.1.0/http2/a.go", "golang/net/blob/v0.1.0/http2/a.go"),
        ("github.com/redis/go-redis/v9@v9.1.0/a.go", "redis/go-redis/blob/v9.1.0/a.go"),
        ("github.com/cloudevents/sdk-go/v2@v2.15.2/a.go", "cloudevents/sdk-go/blob/v2.15.2/v2/a.go"),
        ("go.etcd.io/etcd/client/v3@v3.5.17/a.go", "etcd-io/etcd/blob/client/v3.5.17/client/v3/a.go"),
        ("go.etcd.io/etcd/server/v3@v3.5.17/a.go", "etcd-io/etcd/blob/server/v3.5.17/server/a.go"),
        ("go.uber.org/yarpc@v1.73.0/a.go", "yarpc/yarpc-go/blob/v1.73.0/a.go"),
    ] {
        assert_eq!(dependency_link(path), format!("https://github.com/{link}"));
    }
}

#[test]
fn a_doubtful_path_gets_no_link() {
    for path in [
        "github.com/o/r/a.go",
        "github.com/o/r/v2@v2.1.0/a.go",
        "a.io/r@v1.0.0/a.go",
        "go.uber.org/thriftrw@v1.0.0/a.go",
        "k8s.io/api@v0.0.0/a.go",
        "github.com/o/r@v1.0.0/a).go",
    ] {
        assert_eq!(dependency_link(path), "", "{path}");
    }
}

#[test]
fn the_main_module_links_wherever_it_was_built() {
    let url = "https://github.com/shop/shop/blob/v2";
    for (named, module, build, folder) in [
        ("", "github.com/shop/shop", "/app", ""),
        ("", "github.com/shop/shop", "/go/src/github.com/shop/shop", ""),
        ("", "github.com/shop/shop", "github.com/shop/shop", ""),
        ("", "a.io/shop/v2", "a.io/shop/v2", ""),
        ("", "a.io/shop/v2", "/app", ""),
        ("", "a.io/shop/v2", "/app/v2", "/v2"),
        ("", "a.io/shop/server/v3", "/app/server", "/server"),
        ("a.io/store=", "a.io/store", "/app", ""),
        ("/app=", "a.io/store", "/app", ""),
    ] {
        let (add, main) = (format!("{build}/cart/add.go"), format!("{build}/cmd/shop/main.go"));
        let frames = [(&*format!("{module}/cart.Add"), &*add), ("main.main", &main)];
        let expected = ["cart/add.go", "cmd/shop/main.go"].map(|path| format!("{url}{folder}/{path}"));
        assert_eq!(links(&["--source-url", &format!("{named}{url}")], &frames), expected, "{module} in {build}");
    }
}

#[test]
fn a_folder_or_a_package_named_like_the_repository_is_not_its_root() {
    for frame in [("main.main", "/app/cmd/shop/main.go"), ("a.io/store/internal/shop.F", "/app/internal/shop/f.go")] {
        assert_eq!(links(&["--source-url", "https://github.com/o/shop/blob/v1"], &[frame]), [""]);
    }
}

/// A dump as `--pid` saves it, whose build line goes on with these fields.
fn live_dump(module: &str, fields: &str) -> String {
    format!(
        "goroutine 1 [select]:\n{module}/cart.Add()\n\t/build/cart/add.go:7 +0x1d\nmain.main()\n\t/build/cmd/main.go:7 +0x1d\n\n\
         gdiff build go=go1.26.3 module={module} {fields}\ngdiff g 1 runs=0\ngdiff end\n"
    )
}

fn link_of_main(process: &serde_json::Value) -> &str {
    process["buckets"][0]["frames"][1]["url"].as_str().unwrap_or_default()
}

#[test]
fn a_live_process_links_to_the_code_that_it_was_built_from() {
    for (module, fields, revision) in [
        ("github.com/o/r", "version=v1.2.3 revision=0123abc modified=false", Some("0123abc")),
        ("github.com/o/r", "version=v1.2.3 revision= modified=false", Some("v1.2.3")),
        ("github.com/o/r/sub", "version=v1.2.3 revision= modified=false", Some("sub/v1.2.3/sub")),
        ("github.com/o/r", "version=v1.2.3 revision=0123abc modified=true", None),
        ("github.com/o/r", "version=(devel) revision= modified=false", None),
        ("github.com/o/r", "version= revision=../../x modified=false", None),
        ("example.com/o/r", "version=v1.2.3 revision=0123abc modified=false", None),
    ] {
        let report = series(&[live_dump(module, fields)]).json(&["."]);
        let link = revision.map(|revision| format!("https://github.com/o/r/blob/{revision}/cmd/main.go#L7"));
        assert_eq!(link_of_main(&report["processes"][0]), link.unwrap_or_default(), "{module} {fields}");
    }
}

#[test]
fn each_process_links_to_its_own_revision_unless_the_flag_names_one() {
    let folder = Folder::new();
    for revision in ["aaa", "bbb"] {
        let dump = live_dump("github.com/o/r", &format!("version= revision={revision} modified=false"));
        folder.write(&format!("node-{revision}/dump"), dump);
    }
    let flag = ["--source-url", "https://github.com/o/r/blob/main", "."];
    for (arguments, revisions) in [(&["."][..], ["aaa", "bbb"]), (&flag, ["main", "main"])] {
        let report = folder.json(arguments);
        let links: Vec<_> = array(&report["processes"]).iter().map(link_of_main).collect();
        assert_eq!(links, revisions.map(|revision| format!("https://github.com/o/r/blob/{revision}/cmd/main.go#L7")));
    }
}

#[test]
fn every_form_names_the_build() {
    let folder = series(&[live_dump("example.com/shop", "version=v1.2.3 revision=0123abc modified=false")]);
    for form in ["terminal", "markdown", "html", "json"] {
        let report = folder.run(&[".", "--format", form]).stdout;
        assert!(["go1.26.3", "v1.2.3", "0123abc"].iter().all(|part| report.contains(part)), "{report}");
    }
    assert_eq!(folder.json(&["."])["processes"][0]["program"]["module"], "example.com/shop");
}
