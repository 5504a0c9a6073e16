//! What can go wrong while Node and the template are installed.

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// With the gateway's reason for refusing the registry, or what the download printed.
    #[error("{0}")]
    NodeDownload(String),
    #[error("Node could not be set up in a new sandbox. {stderr}")]
    NodeLinks { stderr: String },
    #[error("The template's packages could not be installed. {reason}")]
    NoRegistry { reason: String },
    #[error("The template's dev server did not start. Run `takeback doctor`. {message}\n{log}")]
    DevServer { message: String, log: String },
    #[error(
        "The template could not be prepared. {advice}, then try again.\n`{script}` ended with {exit_code}: {stderr}"
    )]
    Script { script: &'static str, advice: &'static str, exit_code: i32, stderr: String },
}
