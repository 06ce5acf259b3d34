//! Finds the file that a frame names, by trying the ends of its path. No folder is walked.

use std::path::PathBuf;

use crate::model::Frame;
use crate::model::source_path::{ModuleFile, SourcePath, folder_of, import_path};
use crate::source::program::{Package, Program};

/// No repository is deeper, and a longer path must not cost more.
const LONGEST_SUFFIX: usize = 24;

/// The frame's package and the name of its file there.
pub fn find<'p, 'f>(program: &'p Program, frame: &'f Frame) -> Option<(&'p Package, &'f str)> {
    let mut elements: Vec<_> = frame.file.rsplit(['/', '\\']).take_while(|element| is_plain(element)).collect();
    elements.truncate(LONGEST_SUFFIX);
    elements.reverse();
    let (&name, folders) = elements.split_last()?;
    let open = |folder: PathBuf| {
        program.disk.admit(&folder.join(name))?;
        Some(program.package(&program.disk.admit(&folder)?))
    };
    let by_import = |path: &str| path.split('/').all(is_plain).then(|| program.folders_for(path).find_map(open))?;
    let by_suffix = |is_dependency: bool| {
        let suffixes = (0..=folders.len()).map(|skipped| &folders[skipped..]);
        let mut found = suffixes.flat_map(|suffix| {
            let below = move |root: &PathBuf| Some((open(root.join(PathBuf::from_iter(suffix)))?, suffix.len()));
            program.disk.roots.iter().filter_map(below)
        });
        // An inlined closure is named for its caller's package. So its file is accepted if a folder's name matches too.
        let is_vouched = |depth: usize| frame.symbol().is_closure && depth > 0 && !is_dependency;
        let (package, _) =
            found.find(|&(package, depth)| is_vouched(depth) || agrees(program, package, name, frame))?;
        Some(package)
    };
    let by_package = || by_import(&import_path(frame.symbol().package));
    let package = match SourcePath::of(frame) {
        SourcePath::Standard(_) => None,
        SourcePath::Module(file) => {
            let path = format!("{}/{}", file.module, file.path);
            by_import(folder_of(&path)).or_else(|| open(in_cache(program, frame, &file)?)).or_else(|| by_suffix(true))
        }
        SourcePath::Vendored(path) => by_import(folder_of(path)),
        SourcePath::Trimmed(path) => by_import(folder_of(path)).or_else(|| by_suffix(false)),
        SourcePath::Local(_) => by_suffix(false).or_else(by_package),
    };
    Some((package?, name))
}

/// Whether the file is of the package that the frame's function is named for.
fn agrees(program: &Program, package: &Package, name: &str, frame: &Frame) -> bool {
    let wanted = import_path(frame.symbol().package);
    match &package.import_path {
        Some(path) if wanted != "main" && wanted != "command-line-arguments" => *path == wanted,
        _ => program.file(package, name).is_none_or(|file| {
            let declared = file.package_name().trim_end_matches("_test");
            wanted.rsplit('/').take(2).any(|element| element == declared)
        }),
    }
}

fn in_cache(program: &Program, frame: &Frame, file: &ModuleFile) -> Option<PathBuf> {
    // With `-trimpath`, a module that is replaced by a folder still shows the version that `go.mod` requires.
    let is_trimmed = frame.file.starts_with(&file.module);
    if is_trimmed && !program.workspace.downloads(&file.module, file.version) {
        return None;
    }
    let mut path = String::new();
    for letter in format!("{}@{}", file.module, file.version).chars() {
        path.extend(letter.is_ascii_uppercase().then_some('!'));
        path.push(letter.to_ascii_lowercase());
    }
    let path = format!("{path}/{}", file.path);
    path.split('/').all(is_plain).then_some(program.disk.module_cache.as_ref()?.join(folder_of(&path)))
}

/// Whether joining `element` to a folder can only name something in that folder.
fn is_plain(element: &str) -> bool {
    !matches!(element, "" | "." | "..") && !element.contains([':', '\\'])
}
