//! Turns the model's frames into the report's, once each however many stacks and processes have them.

use std::cell::{LazyCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::links::{MainModule, SourceUrl, dependency_link};
use super::privacy::Redactor;
use super::types::{Frame, LazyFrames};
use crate::model::source_path::ModuleFile;
use crate::model::{self, Symbol, shared};
use crate::triage::{Origin, Origins};

type SharedStack = Arc<[Arc<Frame>]>;

pub struct Frames(Rc<RefCell<KnownFrames>>);

struct KnownFrames {
    redactor: Redactor,
    source: Option<(SourceUrl, String)>,
    /// Keyed by address, since the reader has interned the model's frames and stacks.
    frames: HashMap<(*const model::Frame, Origin), Arc<Frame>>,
    stacks: HashMap<(*const model::Stack, Origins), SharedStack>,
    /// Frames at different lines have their function and file in common.
    texts: HashSet<Arc<str>>,
}

impl Frames {
    pub fn new(redactor: Redactor, source: Option<MainModule>) -> Frames {
        let source = source.map(|(url, root)| (url, root.to_owned()));
        let (frames, stacks, texts) = Default::default();
        Frames(Rc::new(RefCell::new(KnownFrames { redactor, source, frames, stacks, texts })))
    }

    pub fn stack(&self, stack: &Arc<model::Stack>, origins: &Origins) -> LazyFrames {
        let (known, stack, origins) = (self.0.clone(), stack.clone(), origins.clone());
        LazyCell::new(Box::new(move || known.borrow_mut().stack(&stack, origins)))
    }

    pub fn frame(&self, frame: &model::Frame, origin: Origin) -> Arc<Frame> {
        self.0.borrow_mut().frame(frame, origin)
    }

    /// One copy of a text that many stacks have, such as a state.
    pub fn text(&self, text: &str) -> Arc<str> {
        shared::<str, _>(&mut self.0.borrow_mut().texts, text)
    }
}

impl KnownFrames {
    fn stack(&mut self, stack: &model::Stack, origins: Origins) -> SharedStack {
        let key = (std::ptr::from_ref(stack), origins);
        if let Some(known) = self.stacks.get(&key) {
            return known.clone();
        }
        let frames: Arc<[_]> =
            stack.frames.iter().zip(&key.1).map(|(frame, &origin)| self.frame(frame, origin)).collect();
        self.stacks.entry(key).or_insert(frames).clone()
    }

    fn frame(&mut self, frame: &model::Frame, origin: Origin) -> Arc<Frame> {
        let KnownFrames { redactor, source, frames, texts, .. } = self;
        let new = || {
            let own_link =
                source.as_ref().filter(|_| origin == Origin::Own).and_then(|(source, root)| source.link(root, frame));
            let url = own_link.or_else(|| dependency_link(frame));
            let function = redactor.symbol(&frame.function);
            Arc::new(Frame {
                short_function: shared::<str, _>(texts, Symbol::new(&function).readable()),
                function: shared::<str, _>(texts, function),
                file: shared::<str, _>(texts, redactor.file(frame)),
                line: frame.line,
                origin,
                url,
            })
        };
        frames.entry((frame, origin)).or_insert_with(new).clone()
    }
}

impl Frame {
    /// As `path@version`, where its file names one.
    pub fn module(&self) -> Option<String> {
        let file = ModuleFile::new(&self.file, Symbol::new(&self.function).package)?;
        Some(format!("{}@{}", file.module, file.version))
    }
}
