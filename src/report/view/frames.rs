//! Turns the model's frames into the report's, once each however many stacks and processes have them.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::links::MainModule;
use super::redact::Redactor;
use super::source_link;
use super::types::Frame;
use crate::model::source_path::ModuleFile;
use crate::model::{self, Symbol};
use crate::triage::Origin;

type SharedStack = Arc<[Arc<Frame>]>;

pub struct Frames<'a> {
    redactor: Redactor,
    source: Option<MainModule<'a>>,
    /// Keyed by address, since the reader has interned the model's frames and stacks.
    frames: HashMap<(*const model::Frame, Origin), Arc<Frame>>,
    stacks: HashMap<(*const model::Stack, Vec<Origin>), SharedStack>,
    /// Frames at different lines have their function and file in common.
    texts: HashSet<Arc<str>>,
}

impl<'a> Frames<'a> {
    pub fn new(redactor: Redactor, source: Option<MainModule<'a>>) -> Frames<'a> {
        Frames { redactor, source, frames: HashMap::default(), stacks: HashMap::default(), texts: HashSet::default() }
    }

    pub fn stack(&mut self, stack: &'a model::Stack, origins: &[Origin]) -> SharedStack {
        let key = (std::ptr::from_ref(stack), origins.to_vec());
        if let Some(known) = self.stacks.get(&key) {
            return known.clone();
        }
        let frames: Arc<[_]> =
            stack.frames.iter().zip(origins).map(|(frame, &origin)| self.frame(frame, origin)).collect();
        self.stacks.entry(key).or_insert(frames).clone()
    }

    pub fn frame(&mut self, frame: &'a model::Frame, origin: Origin) -> Arc<Frame> {
        let Frames { redactor, source, frames, texts, .. } = self;
        let new = || {
            let own_link =
                source.as_ref().filter(|_| origin == Origin::Own).and_then(|(source, root)| source.link(root, frame));
            let url = own_link.or_else(|| source_link::dependency_link(frame));
            let function = redactor.symbol(&frame.function);
            Arc::new(Frame {
                short_function: shared(texts, &Symbol::new(&function).readable()),
                function: shared(texts, &function),
                file: shared(texts, &redactor.file(frame)),
                line: frame.line,
                origin,
                url,
            })
        };
        frames.entry((frame, origin)).or_insert_with(new).clone()
    }
}

fn shared(texts: &mut HashSet<Arc<str>>, text: &str) -> Arc<str> {
    texts.get(text).cloned().unwrap_or_else(|| {
        let new = Arc::<str>::from(text);
        texts.insert(new.clone());
        new
    })
}

impl Frame {
    /// As `path@version`, where its file names one.
    pub fn module(&self) -> Option<String> {
        let file = ModuleFile::new(&self.file, Symbol::new(&self.function).package)?;
        Some(format!("{}@{}", file.module, file.version))
    }
}
