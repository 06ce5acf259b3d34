//! Counts what one input unpacks to, across all its layers.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::rc::Rc;

use super::Visitor;
use super::archive::Unpacker;
use crate::limits::Limit;

/// Unpacking is many times faster than parsing. So once a file has grown this large, its whole size
/// is measured first, and one that is past the limit is refused in seconds.
const LOOK_AHEAD_BYTES: u64 = 256 << 20;

pub struct Meter {
    total: Cell<u64>,
    max_bytes: u64,
    /// The file to measure, until it has been.
    unmeasured: Cell<Option<PathBuf>>,
}

pub struct Metered<R> {
    bytes: R,
    meter: Rc<Meter>,
}

impl Meter {
    /// `path` is the input, if it can be opened a second time.
    pub fn new(max_bytes: u64, path: Option<PathBuf>) -> Rc<Meter> {
        Rc::new(Meter { total: Cell::new(0), max_bytes, unmeasured: Cell::new(path) })
    }

    pub fn wrap<R: Read>(self: &Rc<Meter>, bytes: R) -> Metered<R> {
        Metered { bytes, meter: Rc::clone(self) }
    }

    pub fn check(&self) -> Result<(), Limit> {
        Limit::InputBytes(self.max_bytes).check(self.total.get() > self.max_bytes)
    }

    fn add(&self, count: usize) -> io::Result<()> {
        self.total.set(self.total.get() + count as u64);
        if self.total.get() > LOOK_AHEAD_BYTES
            && let Some(path) = self.unmeasured.take()
        {
            let whole = Meter::new(self.max_bytes, None);
            // Any other limit or damage will be met, and reported, by the real reading.
            _ = Unpacker::new(Rc::clone(&whole), &mut Drain).file("", File::open(path)?);
            if whole.check().is_err() {
                self.total.set(whole.total.get());
            }
        }
        Ok(self.check()?)
    }
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.meter.add(count).map(|()| count)
    }
}

struct Drain;

impl Visitor for Drain {
    fn file(&mut self, _: &str, _: &[u8], bytes: &mut dyn Read) -> Result<(), Limit> {
        _ = io::copy(&mut io::BufReader::with_capacity(128 << 10, bytes), &mut io::sink());
        Ok(())
    }

    fn damaged(&mut self, _: &str, _: &io::Error) {}
}
