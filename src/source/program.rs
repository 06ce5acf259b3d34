//! The packages of a program, each read when it is first needed.
//!
//! `names.rs` and `types.rs` add to `Program` what identifiers mean, and `location.rs` how dumps name a node.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use elsa::{FrozenMap, FrozenVec};

use super::disk::{self, Disk};
use super::file::{File, Node};

pub struct Program {
    pub disk: Disk,
    /// The modules at the roots, and those that their `go.mod` and `go.work` point to.
    modules: Vec<Module>,
    packages: FrozenMap<PathBuf, Box<Package>>,
    /// The folder and name of a file in each package main that a frame is in.
    mains: FrozenVec<Box<(PathBuf, String)>>,
    imported: FrozenMap<(PathBuf, String), Box<Option<PathBuf>>>,
}

#[derive(Clone)]
pub struct Module {
    pub path: String,
    pub folder: PathBuf,
}

/// A folder of Go files.
pub struct Package {
    pub folder: PathBuf,
    pub module: Option<Module>,
    /// Nothing without a `go.mod` or a vendor folder above it.
    pub import_path: Option<String>,
    /// The folder and the package as a dump spells them, if one does.
    pub dump_folder: OnceCell<String>,
    pub dump_name: OnceCell<String>,
    /// A frame is in one of its tests, so they are part of the program.
    pub has_tests: Cell<bool>,
    files: Vec<(String, OnceCell<Option<File>>)>,
    /// The names of the files that may declare each name that has been looked up.
    declaring: FrozenMap<String, Vec<String>>,
}

impl Program {
    pub fn new(disk: Disk) -> Program {
        let mut folders = disk.roots.clone();
        for root in &disk.roots {
            for text in ["go.mod", "go.work"].iter().filter_map(|name| disk.read(&root.join(name))) {
                let relative = text.split_whitespace().filter(|word| word.starts_with("./") || word.starts_with("../"));
                folders.extend(relative.filter_map(|path| disk.admit(&root.join(path))));
            }
        }
        let modules = folders.iter().filter_map(|folder| module_at(&disk, folder)).collect();
        Program { disk, modules, packages: FrozenMap::new(), mains: FrozenVec::new(), imported: FrozenMap::new() }
    }

    /// `folder` is one that the disk has admitted.
    pub fn package(&self, folder: &Path) -> &Package {
        self.packages.get(folder).unwrap_or_else(|| {
            let mut above = folder.ancestors().take_while(|folder| self.disk.allows(folder));
            let module = above.find_map(|folder| module_at(&self.disk, folder));
            let package = Package {
                folder: folder.to_owned(),
                import_path: module.as_ref().and_then(|module| module.import_path(folder)),
                module,
                dump_folder: OnceCell::new(),
                dump_name: OnceCell::new(),
                has_tests: Cell::new(false),
                declaring: FrozenMap::new(),
                files: disk::go_files(folder).into_iter().map(|name| (name, OnceCell::new())).collect(),
            };
            self.packages.insert(folder.to_owned(), Box::new(package))
        })
    }

    pub fn package_of(&self, file: &File) -> &Package {
        self.package(&file.folder)
    }

    /// Notes that a frame is in `file`.
    pub fn note_running(&self, file: &File) {
        if file.package_name() == "main" && self.mains.iter().all(|(folder, _)| *folder != file.folder) {
            self.mains.push(Box::new((file.folder.clone(), file.name.clone())));
        }
    }

    /// A file of each package main that a frame is in.
    pub fn main_packages(&self) -> impl Iterator<Item = &File> {
        self.mains.iter().filter_map(|(folder, name)| self.file(self.package(folder), name))
    }

    /// The folders in which the package with an import path could be, the likeliest first.
    pub fn folders_for(&self, import_path: &str) -> impl Iterator<Item = PathBuf> {
        let mut in_modules: Vec<_> = self.modules.iter().filter_map(|module| module.folder_for(import_path)).collect();
        in_modules.dedup();
        let below = move |root: &PathBuf| ["vendor", "", "src"].map(|folder| root.join(folder).join(import_path));
        in_modules.into_iter().chain(self.disk.roots.iter().flat_map(below))
    }

    /// A file of the package that `from` imports by `path`, to stand for that package.
    pub fn import(&self, from: &File, path: &str) -> Option<&File> {
        let key = (from.folder.clone(), path.to_owned());
        let folder = self.imported.get(&key).unwrap_or_else(|| {
            let own = self.package_of(from).module.as_ref().and_then(|module| module.folder_for(path));
            let folder = own.into_iter().chain(self.folders_for(path)).find_map(|folder| self.disk.admit(&folder));
            self.imported.insert(key.clone(), Box::new(folder))
        });
        self.files(self.package(folder.as_ref()?)).flatten().find(|file| file.package_name() != "main")
    }

    /// Nothing if it cannot be read or is not Go.
    pub fn file<'p>(&self, package: &'p Package, name: &str) -> Option<&'p File> {
        let (name, file) = &package.files[package.files.binary_search_by(|(other, _)| (**other).cmp(name)).ok()?];
        let read = || File::new(package.folder.clone(), name.clone(), &self.disk.read(&package.folder.join(name))?);
        file.get_or_init(read).as_ref()
    }

    /// The files of the package that `file` is in, with nothing for each that cannot be read.
    pub fn siblings<'p>(&'p self, file: &'p File) -> impl Iterator<Item = Option<&'p File>> {
        let files = self.files(self.package_of(file));
        files.filter(|other| other.is_none_or(|other| other.package_name() == file.package_name()))
    }

    /// The files of the package of `file` that may declare `name`.
    pub fn declaring<'p>(&'p self, file: &'p File, name: &str) -> impl Iterator<Item = &'p File> + use<'p> {
        let package = self.package_of(file);
        let names = package.declaring.get(name).unwrap_or_else(|| {
            let found = self.files(package).flatten().filter(|file| file.declarations_of(name).next().is_some());
            package.declaring.insert(name.to_owned(), found.map(|file| file.name.clone()).collect())
        });
        let files = names.iter().filter_map(move |name| self.file(package, name));
        files.filter(|other| other.package_name() == file.package_name())
    }

    /// Every identifier spelled `name` in the package of `file`. Nothing if some could be missed or misplaced:
    /// a file misfits or does not parse, or a generated one has the name.
    pub fn mentions<'p>(&'p self, file: &'p File, name: &str) -> Option<Vec<Node<'p>>> {
        let mut all = Vec::new();
        for sibling in self.siblings(file) {
            let sibling = sibling.filter(|sibling| !sibling.misfits.get())?;
            all.extend(sibling.mentions(name).filter(|found| found.is_empty() || !sibling.is_generated)?);
        }
        Some(all)
    }

    fn files<'p>(&'p self, package: &'p Package) -> impl Iterator<Item = Option<&'p File>> {
        let built = package.files.iter().filter(|(name, _)| package.has_tests.get() || !name.ends_with("_test.go"));
        built.map(|(name, file)| file.get().map_or_else(|| self.file(package, name), Option::as_ref))
    }
}

impl Module {
    fn folder_for(&self, import_path: &str) -> Option<PathBuf> {
        let rest = import_path.strip_prefix(&self.path).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(self.folder.join(rest.trim_start_matches('/')))
    }

    fn import_path(&self, folder: &Path) -> Option<String> {
        let below = folder.strip_prefix(&self.folder).ok()?.to_str()?.replace('\\', "/");
        let whole = || format!("{}/{below}", self.path).trim_end_matches('/').to_owned();
        Some(below.strip_prefix("vendor/").map_or_else(whole, str::to_owned))
    }
}

fn module_at(disk: &Disk, folder: &Path) -> Option<Module> {
    let text = disk.read(&folder.join("go.mod"))?;
    let path = text.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
    Some(Module { path: path.trim_matches('"').to_owned(), folder: folder.to_owned() })
}
