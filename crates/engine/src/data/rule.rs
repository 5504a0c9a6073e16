//! The data rule: whether a store follows the code back to what a version last saw.

use takeback_proto::{
    Sha,
    api::{DataChoice, DataStore},
};

use super::shape::Contents;
use crate::{App, Result};

/// One store in a move from one version to another.
pub struct Crossing<'a> {
    pub store: DataStore,
    /// Empty but for browser storage.
    pub device: &'a str,
    pub from: Sha,
    pub to: Sha,
    pub choice: DataChoice,
}

#[derive(Clone, Debug)]
pub struct Ruling {
    pub restores: bool,
    /// A sentence for the maker.
    pub reason: String,
}

impl Ruling {
    pub fn keep(reason: impl Into<String>) -> Self {
        Self { restores: false, reason: reason.into() }
    }

    pub fn restore(reason: impl Into<String>) -> Self {
        Self { restores: true, reason: reason.into() }
    }
}

impl Crossing<'_> {
    /// The ruling, if it is the same whatever the store holds now. Otherwise [`by_shape`] gives it.
    pub fn by_history(&self, app: &App) -> Result<Option<Ruling>> {
        Ok(match self.choice {
            DataChoice::Keep => Some(Ruling::keep("You chose to keep it.")),
            DataChoice::Restore => Some(Ruling::restore("You chose to restore it.")),
            DataChoice::Auto if self.from == self.to => Some(Ruling::keep("The code is the same.")),
            DataChoice::Auto => {
                self.crosses_a_change(app)?.then(|| Ruling::restore("A turn had changed it."))
            }
        })
    }

    fn crosses_a_change(&self, app: &App) -> Result<bool> {
        let changers =
            app.shared.store.read(|tables| tables.versions_that_changed(&app.id, self.store, self.device))?;
        let is_crossed = || {
            let timeline = app.timeline();
            timeline.crossed(self.from, self.to).iter().any(|version| changers.contains(&version.sha))
        };
        Ok(!changers.is_empty() && is_crossed())
    }
}

/// Restores a store only if the code that saw `target` in it could not read `current`.
pub fn by_shape(app: &App, store: DataStore, target: Option<Sha>, current: Option<Sha>) -> Result<Ruling> {
    Ok(match loss(app, store, target, current)? {
        Some(loss) => Ruling::restore(format!("This version could not have read it: {loss}.")),
        None => Ruling::keep("This version can read it as it is."),
    })
}

/// What `later` lacks that code may have relied on in `earlier`.
pub fn loss(app: &App, store: DataStore, earlier: Option<Sha>, later: Option<Sha>) -> Result<Option<String>> {
    if earlier.is_none() || earlier == later {
        return Ok(None);
    }
    let shape =
        |snapshot| Contents::of(app.private.objects(), store, snapshot).map(|contents| contents.shape);
    Ok(shape(earlier)?.lost_in(&shape(later)?))
}
