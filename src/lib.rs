pub mod input;
pub mod limits;
pub mod load;
pub mod model;
pub mod parse;
