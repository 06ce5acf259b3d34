//! Reads the goroutines of a running Go process, without stopping it.

mod error;

use std::io;

pub use error::Error;

pub struct Target;

impl Target {
    pub fn open(_pid: u32) -> Result<Self, Error> {
        Err(Error::System)
    }

    pub fn dump(&mut self, _out: &mut impl io::Write) -> Result<(), Error> {
        Err(Error::System)
    }
}
