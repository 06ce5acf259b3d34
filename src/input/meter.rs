//! Counts what one input unpacks to, across all its layers.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use crate::limits::Limit;

/// Some texts take far longer to parse than to unpack. So once a file has grown this large, its whole size is
/// measured first, and one that is past the limit is refused in seconds.
const LOOK_AHEAD_BYTES: u64 = 256 << 20;
/// Logs and dumps shrink by less than this, and so are spared being unpacked twice.
const USUAL_RATIO: u64 = 50;

/// A compressed file that can be opened a second time.
pub struct Measure {
    pub packed_bytes: u64,
    /// Unpacks the file into the meter that it is given.
    pub unpack: Box<dyn FnOnce(Rc<Meter>) -> io::Result<()>>,
}

pub struct Meter {
    total: Cell<u64>,
    max_bytes: u64,
    measure_at: u64,
    /// Present until the input has been measured.
    measure: Cell<Option<Measure>>,
}

pub struct Metered<R> {
    bytes: R,
    meter: Rc<Meter>,
}

impl Meter {
    pub fn new(max_bytes: u64, measure: Option<Measure>) -> Rc<Meter> {
        let measure_at = measure.as_ref().map_or(0, |it| it.packed_bytes * USUAL_RATIO).max(LOOK_AHEAD_BYTES);
        Rc::new(Meter { total: Cell::new(0), max_bytes, measure_at, measure: Cell::new(measure) })
    }

    pub fn wrap<R: Read>(self: &Rc<Meter>, bytes: R) -> Metered<R> {
        Metered { bytes, meter: Rc::clone(self) }
    }

    pub fn check(&self) -> Result<(), Limit> {
        Limit::InputBytes(self.max_bytes).check(self.total.get() > self.max_bytes)
    }

    fn add(&self, count: usize) -> io::Result<()> {
        self.total.set(self.total.get() + count as u64);
        if self.total.get() > self.measure_at
            && let Some(measure) = self.measure.take()
        {
            let whole = Meter::new(self.max_bytes, None);
            (measure.unpack)(Rc::clone(&whole))?;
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

#[cfg(test)]
mod tests {
    use super::*;

    /// How many bytes are let through from a file that unpacks to more than the limit.
    fn read_before_refusal(packed_bytes: u64) -> u64 {
        const STEP: usize = 1 << 20;
        let unpack = Box::new(|whole: Rc<Meter>| {
            _ = whole.add(5 << 30);
            Ok(())
        });
        let meter = Meter::new(4 << 30, Some(Measure { packed_bytes, unpack }));
        (std::iter::repeat_with(|| meter.add(STEP)).take_while(Result::is_ok).count() * STEP) as u64
    }

    #[test]
    fn only_a_file_that_has_grown_unusually_is_measured_ahead() {
        assert_eq!(read_before_refusal(4 << 20), LOOK_AHEAD_BYTES);
        assert_eq!(read_before_refusal(200 << 20), 4 << 30);
    }
}
