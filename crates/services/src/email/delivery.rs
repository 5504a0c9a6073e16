//! What every carrier reports back.

/// The error says what went wrong at the carrier, as sentences for the maker. It holds no credential.
pub type CarrierResult<T> = Result<T, String>;

#[derive(Default)]
pub struct Delivery {
    /// How many copies the carrier took.
    pub count: usize,
    /// Why it did not take the others, as sentences.
    pub errors: Vec<String>,
}
