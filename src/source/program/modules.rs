//! What the `go.mod` and `go.work` files of the given folders say about where packages are.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::disk::Disk;

#[derive(Clone)]
pub struct GoModule {
    path: String,
    pub folder: PathBuf,
}

impl GoModule {
    /// The module whose `go.mod` is in this very folder.
    pub fn at(disk: &Disk, folder: &Path) -> Option<GoModule> {
        let text = disk.read(&folder.join("go.mod"))?;
        let path = text.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
        Some(GoModule { path: path.trim_matches('"').to_owned(), folder: folder.to_owned() })
    }

    pub fn folder_for(&self, import_path: &str) -> Option<PathBuf> {
        let rest = import_path.strip_prefix(&self.path).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(self.folder.join(rest.trim_start_matches('/')))
    }

    pub fn import_path(&self, folder: &Path) -> Option<String> {
        let below = folder.strip_prefix(&self.folder).ok()?.to_str()?.replace('\\', "/");
        let whole = || format!("{}/{below}", self.path).trim_end_matches('/').to_owned();
        Some(below.strip_prefix("vendor/").map_or_else(whole, str::to_owned))
    }
}

#[derive(Default)]
pub struct Workspace {
    /// The modules in the given folders, and those that a `use` or `replace` there points to.
    pub modules: Vec<GoModule>,
    /// Each module's path with a version of it that is asked for.
    required: HashSet<(String, String)>,
    replaced_by_folder: HashSet<String>,
}

impl Workspace {
    pub fn read(disk: &Disk) -> Workspace {
        let mut workspace = Workspace::default();
        let pointed_to: Vec<_> = disk.roots.iter().flat_map(|root| workspace.add(disk, root)).collect();
        for folder in pointed_to.iter().filter(|folder| !disk.roots.contains(folder)) {
            workspace.add(disk, folder);
        }
        workspace
    }

    /// Whether the build took this version from the module cache, as far as the folders show.
    pub fn downloads(&self, module: &str, version: &str) -> bool {
        self.required.contains(&(module.to_owned(), version.to_owned())) && !self.replaced_by_folder.contains(module)
    }

    /// Returns the readable folders that this one points to.
    fn add(&mut self, disk: &Disk, folder: &Path) -> Vec<PathBuf> {
        self.modules.extend(GoModule::at(disk, folder));
        let texts: Vec<_> = ["go.mod", "go.work"].iter().filter_map(|name| disk.read(&folder.join(name))).collect();
        let mut pointed_to = Vec::new();
        for line in texts.iter().flat_map(|text| text.lines()) {
            let words = line.split_whitespace().take_while(|word| !word.starts_with("//"));
            let words: Vec<_> = words.filter(|&word| word != "replace").map(|word| word.trim_matches('"')).collect();
            match words[..] {
                // A replacement without a version is a folder.
                [module, .., "=>", path] => {
                    self.replaced_by_folder.insert(module.to_owned());
                    pointed_to.extend(disk.admit(&folder.join(path)));
                }
                [.., path] if path.starts_with('.') => pointed_to.extend(disk.admit(&folder.join(path))),
                [.., module, version] => drop(self.required.insert((module.to_owned(), version.to_owned()))),
                _ => {}
            }
        }
        pointed_to
    }
}
