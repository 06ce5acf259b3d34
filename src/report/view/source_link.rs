//! Links from frames to their source. No link is better than a wrong one.

use std::str::FromStr;

use crate::model::Frame;

/// Import paths that are served from GitHub under another name.
const MIRRORS: [(&str, &str); 6] = [
    ("golang.org/x/", "github.com/golang/"),
    ("google.golang.org/grpc", "github.com/grpc/grpc-go"),
    ("k8s.io/", "github.com/kubernetes/"),
    ("sigs.k8s.io/", "github.com/kubernetes-sigs/"),
    ("go.uber.org/", "github.com/uber-go/"),
    ("go.etcd.io/", "github.com/etcd-io/"),
];
/// Nearly all modules keep a major version at their root. These keep it in a folder.
const MAJOR_VERSION_FOLDERS: [&str; 1] = ["github.com/googleapis/gax-go"];

/// The value of `--source-url`: where the root of the main module can be browsed.
#[derive(Clone, Debug)]
pub struct SourceUrl {
    module: Option<String>,
    url: String,
}

impl FromStr for SourceUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<SourceUrl, &'static str> {
        let (module, url) = text
            .split_once("=http")
            .map_or((None, text), |(module, _)| (Some(module.to_owned()), &text[module.len() + 1..]));
        let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
        match rest.filter(|rest| rest.chars().all(|c| is_url_safe(c) || ":%".contains(c))) {
            Some(_) => Ok(SourceUrl { module, url: url.trim_end_matches('/').to_owned() }),
            None => Err("expected a plain URL such as https://github.com/org/repo/blob/v1.2.3"),
        }
    }
}

impl SourceUrl {
    /// The folder in which the main module was built, if this frame shows it.
    pub fn root<'a>(&self, frame: &'a Frame) -> Option<&'a str> {
        let folder = frame.file.rsplit_once('/')?.0;
        let package = frame.symbol().package;
        // Under -trimpath a path is an import path, which also serves for package main.
        let import_path = if package == "main" { folder } else { package };
        let repository = self.url.split("/-/").next()?.split("/blob/").next()?.rsplit('/').next()?;
        let below = match &self.module {
            Some(module) => import_path.strip_prefix(module)?,
            None => without_major(import_path.split_once(&format!("/{repository}"))?.1),
        };
        folder.strip_suffix(below).filter(|_| below.is_empty() || below.starts_with('/'))
    }

    pub fn link(&self, root: &str, frame: &Frame) -> Option<String> {
        let path = frame.file.strip_prefix(root)?;
        (path.starts_with('/') && is_plain_path(path)).then(|| format!("{}{path}#L{}", self.url, frame.line))
    }
}

/// The module, version and path within it of a file from the module cache.
pub fn module_of(file: &str) -> Option<(String, &str, &str)> {
    let (module, rest) = file.rsplit_once("/mod/").map_or(file, |(_, rest)| rest).split_once('@')?;
    let (version, path) = rest.split_once('/')?;
    // The cache writes a capital letter as `!` and its lower case.
    let mut parts = module.split('!');
    let mut module = parts.next()?.to_owned();
    for part in parts {
        module += &(part.get(..1)?.to_uppercase() + &part[1..]);
    }
    let is_module = version.starts_with('v') && module.split('/').next()?.contains('.');
    is_module.then_some((module, version, path))
}

pub fn dependency_link(frame: &Frame) -> Option<String> {
    let (module, version, path) = module_of(&frame.file)?;
    let mirrored = MIRRORS.iter().find_map(|(name, mirror)| Some(format!("{mirror}{}", module.strip_prefix(name)?)));
    let module = mirrored.unwrap_or(module);
    let elements: Vec<&str> = module.split('/').collect();
    let ["github.com", owner, repository, below @ ..] = elements.as_slice() else { return None };
    let folder: String = below.iter().map(|element| format!("{element}/")).collect();
    let tag_folder = below
        .split_last()
        .filter(|(last, _)| is_major(last))
        .map_or(&*folder, |(last, _)| &folder[..folder.len() - last.len() - 1]);
    let version = version.trim_end_matches("+incompatible");
    let reference = match version.rsplit_once('-') {
        // A module that is replaced by a local folder has a version that names nothing.
        _ if version == "v0.0.0" || version.ends_with("-000000000000") => return None,
        Some((_, commit)) if commit.len() == 12 && commit.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            commit.to_owned()
        }
        _ => format!("{tag_folder}{version}"),
    };
    let folder = if MAJOR_VERSION_FOLDERS.iter().any(|known| module.starts_with(known)) { &folder } else { tag_folder };
    let rest = format!("{owner}/{repository}/blob/{reference}/{folder}{path}");
    is_plain_path(&rest).then(|| format!("https://github.com/{rest}#L{}", frame.line))
}

fn without_major(below: &str) -> &str {
    let first = below.split('/').nth(1).filter(|first| is_major(first));
    first.map_or(below, |major| &below[major.len() + 1..])
}

fn is_major(element: &str) -> bool {
    element.strip_prefix('v').and_then(|number| number.parse::<u32>().ok()).is_some_and(|major| major >= 2)
}

fn is_plain_path(path: &str) -> bool {
    path.chars().all(is_url_safe) && !path.contains("..")
}

fn is_url_safe(c: char) -> bool {
    c.is_ascii_alphanumeric() || "/._-~".contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(function: &str, file: &str) -> Frame {
        Frame::new(function.into(), file.into(), 7)
    }

    #[test]
    fn a_dependency_links_to_its_tag_or_commit() {
        for (file, link) in [
            ("/go/pkg/mod/github.com/!i!b!m/sarama@v1.4.0/a.go", "IBM/sarama/blob/v1.4.0/a.go"),
            ("github.com/o/r/v2@v2.1.0/x/a.go", "o/r/blob/v2.1.0/x/a.go"),
            ("github.com/o/r/sub/v3@v3.0.1/a.go", "o/r/blob/sub/v3.0.1/sub/a.go"),
            ("github.com/o/r/sub@v0.0.0-20200101000000-0123456789ab/a.go", "o/r/blob/0123456789ab/sub/a.go"),
            ("github.com/o/r@v4.0.0+incompatible/a.go", "o/r/blob/v4.0.0/a.go"),
            ("golang.org/x/net@v0.1.0/http2/a.go", "golang/net/blob/v0.1.0/http2/a.go"),
        ] {
            assert_eq!(dependency_link(&frame("p.F", file)), Some(format!("https://github.com/{link}#L7")));
        }
    }

    #[test]
    fn a_doubtful_path_gets_no_link() {
        for file in
            ["github.com/o/r/a.go", "a.io/r@v1.0.0/a.go", "k8s.io/api@v0.0.0/a.go", "github.com/o/r@v1.0.0/a).go"]
        {
            assert_eq!(dependency_link(&frame("p.F", file)), None, "{file}");
        }
    }

    #[test]
    fn the_main_module_is_found_by_its_name() {
        for (option, function, file) in [
            ("https://h.io/o/shop/blob/v2", "a.io/shop/v2/cart.Add", "/build/cart/add.go"),
            ("https://h.io/o/shop/blob/v2", "main.main", "a.io/shop/cart/add.go"),
            ("a.io/store=https://h.io/o/shop/blob/v2/", "a.io/store/cart.Add", "a.io/store/cart/add.go"),
        ] {
            let (source, frame) = (option.parse::<SourceUrl>().unwrap(), frame(function, file));
            let link = source.root(&frame).and_then(|root| source.link(root, &frame));
            assert_eq!(link.as_deref(), Some("https://h.io/o/shop/blob/v2/cart/add.go#L7"), "{option}");
        }
    }
}
