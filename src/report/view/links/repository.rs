//! Where on GitHub a module's files are, as far as that is known.

use crate::model::is_major_version;

/// Hosts that serve every repository of one GitHub owner.
const OWNERS: [(&str, &str); 4] = [
    ("golang.org/x/", "golang"),
    ("k8s.io/", "kubernetes"),
    ("sigs.k8s.io/", "kubernetes-sigs"),
    ("go.etcd.io/", "etcd-io"),
];
/// Single repositories on hosts that have no such rule.
const REPOSITORIES: [(&str, &str); 7] = [
    ("google.golang.org/grpc", "grpc/grpc-go"),
    ("go.uber.org/atomic", "uber-go/atomic"),
    ("go.uber.org/dig", "uber-go/dig"),
    ("go.uber.org/fx", "uber-go/fx"),
    ("go.uber.org/goleak", "uber-go/goleak"),
    ("go.uber.org/yarpc", "yarpc/yarpc-go"),
    ("go.uber.org/zap", "uber-go/zap"),
];
/// Go lets a module `x/v2` lie in `x` or in `x/v2`, and a dump does not say which. These modules lie in `x/v2`.
const MAJOR_IS_FOLDER: [&str; 4] =
    ["cloudevents/sdk-go/v2", "etcd-io/etcd/client/v2", "etcd-io/etcd/client/v3", "googleapis/gax-go/v2"];
/// Modules of these repositories lie in `x`, except the modules in `MAJOR_IS_FOLDER`.
const MAJOR_IS_BRANCH: [&str; 14] = [
    "caddyserver/caddy",
    "cenkalti/backoff",
    "dgraph-io/badger",
    "etcd-io/etcd",
    "etcd-io/raft",
    "go-chi/chi",
    "jackc/pgx",
    "jackc/puddle",
    "kubernetes/klog",
    "labstack/echo",
    "nats-io/nats-server",
    "redis/go-redis",
    "robfig/cron",
    "urfave/cli",
];

/// A place in a repository.
pub struct RepoPath {
    /// `owner/name`
    pub repository: String,
    /// What the import path has after the repository: empty, or starting with a slash.
    below: String,
}

impl RepoPath {
    pub fn of(import_path: &str) -> Option<RepoPath> {
        let by_owner =
            OWNERS.iter().find_map(|(host, owner)| Some(format!("{owner}/{}", import_path.strip_prefix(host)?)));
        let by_name =
            REPOSITORIES.iter().find_map(|(name, repository)| Some([repository, below(import_path, name)?].concat()));
        let path = by_owner.or(by_name).or(import_path.strip_prefix("github.com/").map(str::to_owned))?;
        let (owner, rest) = path.split_once('/')?;
        let (name, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        Some(RepoPath { repository: format!("{owner}/{name}"), below: below.to_owned() })
    }

    /// The folder of a module, unless it has a major version whose place is not known.
    pub fn module_folder(&self) -> Option<&str> {
        if self.without_major() == self.below || self.is_in_major_folder() {
            return Some(&self.below);
        }
        MAJOR_IS_BRANCH.contains(&&*self.repository).then(|| self.without_major())
    }

    /// The tag of a module's version, which never has the major version's folder in it.
    pub fn tag(&self, version: &str) -> String {
        format!("{}/{version}", self.without_major())[1..].to_owned()
    }

    pub fn is_in_major_folder(&self) -> bool {
        let path = [&*self.repository, &self.below].concat();
        MAJOR_IS_FOLDER.iter().any(|module| below(&path, module).is_some())
    }

    /// Whether the repository has a module in each of several folders, all with one major version.
    pub fn has_nested_majors(&self) -> bool {
        self.repository == "etcd-io/etcd"
    }

    fn without_major(&self) -> &str {
        self.below.rsplit_once('/').filter(|(_, last)| is_major_version(last)).map_or(&self.below, |(folder, _)| folder)
    }
}

/// What `path` has after `folder`: nothing, or a slash and more.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}
