//! Counts what one input unpacks to, across all its layers.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use crate::limits::Limit;

/// Unpacking is many times faster than parsing. So once a file has grown this large, its whole size
/// is measured first, and one that is past the limit is refused in seconds.
const LOOK_AHEAD_BYTES: u64 = 256 << 20;

/// Unpacks the input a second time, into the meter that it is given.
pub type Measure = Box<dyn FnOnce(Rc<Meter>) -> io::Result<()>>;

pub struct Meter {
    total: Cell<u64>,
    max_bytes: u64,
    /// Present until the input has been measured.
    measure: Cell<Option<Measure>>,
}

pub struct Metered<R> {
    bytes: R,
    meter: Rc<Meter>,
}

impl Meter {
    /// `measure` is for an input that can be opened a second time.
    pub fn new(max_bytes: u64, measure: Option<Measure>) -> Rc<Meter> {
        Rc::new(Meter { total: Cell::new(0), max_bytes, measure: Cell::new(measure) })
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
            && let Some(measure) = self.measure.take()
        {
            let whole = Meter::new(self.max_bytes, None);
            measure(Rc::clone(&whole))?;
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
