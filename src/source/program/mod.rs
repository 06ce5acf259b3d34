//! The packages and files of a program, each read when it is first needed.

mod disk;
mod file;
mod modules;
mod outline;
mod syntax;

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use elsa::FrozenMap;

use self::disk::Disk;
pub use self::file::File;
use self::modules::{GoModule, Workspace};
pub use self::syntax::{Slot, Tree};

pub struct Program {
    pub disk: Disk,
    pub workspace: Workspace,
    packages: FrozenMap<PathBuf, Box<Package>>,
}

/// A folder of Go files.
pub struct Package {
    pub folder: PathBuf,
    pub module: Option<GoModule>,
    /// `None` without a `go.mod` or a vendor folder above it.
    pub import_path: Option<String>,
    /// The folder and the package as a dump spells them, if one does.
    pub dump_folder: OnceCell<String>,
    pub dump_name: OnceCell<String>,
    /// A frame is in one of its tests, so they are part of the program.
    pub has_tests: Cell<bool>,
    /// Sorted by name.
    files: Vec<(String, OnceCell<Option<File>>)>,
    /// For each name that has been looked up, the files and sections that may declare it.
    declaring: FrozenMap<String, Vec<(String, usize)>>,
    /// The folder of each import path that has been looked up.
    imports: FrozenMap<String, Box<Option<PathBuf>>>,
}

impl Program {
    /// `roots` are canonical.
    pub fn new(roots: Vec<PathBuf>) -> Program {
        let disk = Disk::new(roots);
        Program { workspace: Workspace::read(&disk), disk, packages: FrozenMap::new() }
    }

    /// `folder` must come from [`Disk::admit`].
    pub fn package(&self, folder: &Path) -> &Package {
        self.packages.get(folder).unwrap_or_else(|| {
            let mut above = folder.ancestors().take_while(|folder| self.disk.allows(folder));
            let module = above.find_map(|folder| GoModule::at(&self.disk, folder));
            let package = Package {
                folder: folder.to_owned(),
                import_path: module.as_ref().and_then(|module| module.import_path(folder)),
                module,
                dump_folder: OnceCell::new(),
                dump_name: OnceCell::new(),
                has_tests: Cell::new(false),
                files: disk::go_files(folder).into_iter().map(|name| (name, OnceCell::new())).collect(),
                declaring: FrozenMap::new(),
                imports: FrozenMap::new(),
            };
            self.packages.insert(folder.to_owned(), Box::new(package))
        })
    }

    /// The folders in which the package with an import path could be, the likeliest first.
    pub fn folders_for(&self, import_path: &str) -> impl Iterator<Item = PathBuf> {
        let in_modules = self.workspace.modules.iter().filter_map(|module| module.folder_for(import_path));
        let below = move |root: &PathBuf| ["vendor", "", "src"].map(|folder| root.join(folder).join(import_path));
        in_modules.chain(self.disk.roots.iter().flat_map(below))
    }

    /// Any file of the package that `from` imports by `path`.
    pub fn import(&self, from: &File, path: &str) -> Option<&File> {
        let importer = self.package(&from.folder);
        let folder = importer.imports.get(path).unwrap_or_else(|| {
            let own = importer.module.as_ref().and_then(|module| module.folder_for(path));
            let folder = own.into_iter().chain(self.folders_for(path)).find_map(|folder| self.disk.admit(&folder));
            importer.imports.insert(path.to_owned(), Box::new(folder))
        });
        self.files(self.package(folder.as_ref()?)).flatten().find(|file| file.package_name() != "main")
    }

    /// `None` if it cannot be read or is not Go.
    pub fn file<'p>(&self, package: &'p Package, name: &str) -> Option<&'p File> {
        let (name, file) = &package.files[package.files.binary_search_by(|(other, _)| (**other).cmp(name)).ok()?];
        let read = || File::new(package.folder.clone(), name.clone(), &self.disk.read(&package.folder.join(name))?);
        file.get_or_init(read).as_ref()
    }

    /// The files of the package that `file` is in, with `None` for each that cannot be read.
    pub fn siblings<'p>(&'p self, file: &'p File) -> impl Iterator<Item = Option<&'p File>> {
        let files = self.files(self.package(&file.folder));
        files.filter(|other| other.is_none_or(|other| other.package_name() == file.package_name()))
    }

    /// The files and sections, in the package of `file`, that may declare `name`.
    pub fn declaring<'p>(&'p self, file: &'p File, name: &str) -> impl Iterator<Item = (&'p File, usize)> + use<'p> {
        let package = self.package(&file.folder);
        let places = package.declaring.get(name).unwrap_or_else(|| {
            let in_file = |file: &'p File| file.sections_declaring(name).into_iter().map(|it| (file.name.clone(), it));
            package.declaring.insert(name.to_owned(), self.files(package).flatten().flat_map(in_file).collect())
        });
        let places = places.iter().filter_map(move |(name, section)| Some((self.file(package, name)?, *section)));
        places.filter(|(other, _)| other.package_name() == file.package_name())
    }

    fn files<'p>(&'p self, package: &'p Package) -> impl Iterator<Item = Option<&'p File>> {
        let built = package.files.iter().filter(|(name, _)| package.has_tests.get() || !name.ends_with("_test.go"));
        built.map(|(name, file)| file.get().map_or_else(|| self.file(package, name), Option::as_ref))
    }
}
