//! A Go file, whose declarations are parsed when they are first needed.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;

use memchr::{memchr_iter, memmem};

use super::outline::{self, Section, is_word_byte};
use super::syntax::Tree;
use crate::model::code::Excerpt;
use crate::words::Vocabulary;

/// How many lines an excerpt has on each side of its own.
const CONTEXT_LINES: u32 = 2;
/// No terminal is wider, and people write no longer lines.
const LONGEST_LINE: usize = 240;

/// The values of GOOS and GOARCH, from Go's `internal/syslist`. A file named `*_linux.go` is built only for Linux.
static PLATFORMS: Vocabulary = Vocabulary::new(
    "aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1 windows \
    zos 386 amd64 amd64p32 arm armbe arm64 arm64be loong64 mips mipsle mips64 mips64le mips64p32 mips64p32le ppc \
    ppc64 ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm",
);

pub struct File {
    pub folder: PathBuf,
    pub name: String,
    /// The file is generated, or uses cgo or `//line`, so its lines may not be those that were compiled.
    pub is_generated: bool,
    /// Whether the frames that name it fit it. `None` if no frame names it.
    pub fits: Cell<Option<bool>>,
    has_build_constraint: bool,
    text: String,
    sections: Vec<Section>,
    trees: Vec<OnceCell<Option<Tree>>>,
    /// The indexes of the sections after the package clause, sorted by their names.
    by_name: Vec<usize>,
    line_starts: OnceCell<Vec<usize>>,
}

impl File {
    /// `None` if it is not shaped like Go.
    pub fn new(folder: PathBuf, name: String, text: &str) -> Option<File> {
        // The grammar needs a line's end after the last declaration.
        let text = format!("{}\n", text.trim_start_matches('\u{feff}'));
        let sections = outline::sections(&text)?;
        let header = &text[..sections[0].bytes.start];
        let is_mark = |line: &str| line.starts_with("// Code generated ") && line.ends_with(" DO NOT EDIT.");
        let uses_cgo = |section: &Section| section.keyword == "import" && text[section.bytes.clone()].contains("\"C\"");
        let is_generated = header.lines().any(is_mark)
            || sections.iter().any(uses_cgo)
            || ["\n//line ", "/*line "].iter().any(|mark| memmem::find(text.as_bytes(), mark.as_bytes()).is_some());
        let has_build_constraint = header.contains("//go:build") || header.contains("+build") || names_platform(&name);
        let mut by_name: Vec<_> = (1..sections.len()).collect();
        by_name.sort_by_key(|&index| &text[sections[index].name.clone()]);
        let trees = sections.iter().map(|_| OnceCell::new()).collect();
        let (fits, line_starts) = Default::default();
        Some(File {
            folder,
            name,
            is_generated,
            fits,
            has_build_constraint,
            text,
            sections,
            trees,
            by_name,
            line_starts,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn package_name(&self) -> &str {
        self.name_of(0)
    }

    /// Whether its lines can be taken for those of the running program. A dump does not give the build's platform or
    /// tags, so only a frame shows that a file with a build constraint was compiled.
    pub fn is_trusted(&self) -> bool {
        !self.is_generated && self.fits.get().unwrap_or(!self.has_build_constraint)
    }

    /// `None` if the section does not parse.
    pub fn tree(&self, section: usize) -> Option<&Tree> {
        let Section { bytes, line, .. } = &self.sections[section];
        let parse = || Tree::parse(&format!("{}\n", &self.text[bytes.clone()]), bytes.start, *line);
        self.trees[section].get_or_init(parse).as_ref()
    }

    pub fn import_sections(&self) -> impl Iterator<Item = usize> {
        (1..self.sections.len()).take_while(|&index| self.sections[index].keyword == "import")
    }

    /// The last section that starts on or before a line.
    pub fn section_at(&self, line: u32) -> Option<usize> {
        self.sections.partition_point(|section| section.line <= line).checked_sub(1)
    }

    /// The sections with that name, and the nameless ones, such as `var (...)`, that hold the word.
    pub fn sections_declaring(&self, name: &str) -> Vec<usize> {
        let named = |name| {
            let first = self.by_name.partition_point(|&index| self.name_of(index) < name);
            self.by_name[first..].iter().copied().take_while(move |&index| self.name_of(index) == name)
        };
        let has_word = |&index: &usize| words(&self.text[self.sections[index].bytes.clone()], name).next().is_some();
        named(name).chain(named("").filter(has_word)).collect()
    }

    /// The section and the byte of each place where a word stands in a declaration. Some may be in strings or comments.
    pub fn occurrences(&self, word: &str) -> impl Iterator<Item = (usize, usize)> {
        words(&self.text, word).filter_map(|byte| {
            let index = self.sections.partition_point(|section| section.bytes.start <= byte).checked_sub(1)?;
            let section = &self.sections[index];
            // Skipping lines of comment spares parsing their declarations.
            let nearby = self.text.get(byte.saturating_sub(LONGEST_LINE)..byte).unwrap_or_default();
            let before = nearby.rsplit_once('\n').map_or("", |(_, before)| before);
            let is_comment = before.trim_start().starts_with("//") && !before.contains(['`', '*']);
            let is_code = section.bytes.contains(&byte) && !is_comment;
            (is_code && !matches!(section.keyword, "package" | "import")).then_some((index, byte))
        })
    }

    /// The lines around `line`.
    pub fn excerpt(&self, line: u32) -> Excerpt {
        let after_ends = || memchr_iter(b'\n', self.text.as_bytes()).map(|end| end + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(after_ends()).collect());
        let first_line = line.saturating_sub(CONTEXT_LINES).max(1);
        let rest = starts.get(first_line as usize - 1).map_or("", |&start| self.text[start..].trim_end());
        let lines = rest.lines().take((line + CONTEXT_LINES + 1 - first_line) as usize);
        Excerpt { first_line, lines: lines.map(|line| line.chars().take(LONGEST_LINE).collect()).collect() }
    }

    fn name_of(&self, section: usize) -> &str {
        &self.text[self.sections[section].name.clone()]
    }
}

fn names_platform(file_name: &str) -> bool {
    let stem = file_name.split('.').next().unwrap_or_default().trim_end_matches("_test");
    stem.rsplit_once('_').is_some_and(|(_, last)| PLATFORMS.contains(last))
}

/// Where `word` stands by itself in `text`.
fn words(text: &str, word: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let is_edge = move |at: usize| !bytes.get(at).copied().is_some_and(is_word_byte);
    memmem::find_iter(bytes, word.as_bytes()).filter(move |&at| is_edge(at.wrapping_sub(1)) && is_edge(at + word.len()))
}
