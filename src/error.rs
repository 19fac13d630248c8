//! The one error type of the core.

#[derive(Debug, PartialEq)]
pub enum Error {
    /// The input breaks a rule, which the text names.
    Invalid(String),
    /// An allocation of this many bytes failed.
    OutOfMemory(usize),
    /// The caller asked to stop.
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Fails with `rule` unless `holds`.
pub fn require(holds: bool, rule: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Invalid(rule.to_owned()))
    }
}
