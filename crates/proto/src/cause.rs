use std::error::Error;

/// The innermost error, such as "Connection refused". The layers around it tell a maker nothing.
pub fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
