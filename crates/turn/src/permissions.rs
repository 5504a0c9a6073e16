//! An agent's requests for permission, and the maker's answers.

use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use takeback_app::App;
use takeback_error::{Error, Result};
use takeback_proto::{
    Permission,
    PermissionKind::{AllowAlways, AllowOnce, RejectOnce},
    PermissionStatus, TurnId,
};
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};

use crate::{
    error::TurnError,
    setup::{OnPermission, PermissionRequest},
    updates::Update,
};

/// The requests of one turn.
#[derive(Default)]
pub(crate) struct Questions {
    asked: AtomicU32,
    open: Mutex<HashMap<u32, Question>>,
}

/// The requests of an app's latest turn, for as long as that runs.
#[derive(Default)]
struct LatestQuestions(Mutex<Option<(TurnId, Weak<Questions>)>>);

struct Question {
    options: Vec<String>,
    answer: watch::Sender<Option<String>>,
}

impl Questions {
    pub fn open_for(app: &App, turn: TurnId) -> Arc<Self> {
        let questions = Arc::default();
        *app.state::<LatestQuestions>().0.lock() = Some((turn, Arc::downgrade(&questions)));
        questions
    }

    /// With no `time_limit`, the maker is not asked: the sandbox is the boundary, and all in it can be undone.
    pub fn handler(
        self: Arc<Self>,
        time_limit: Option<Duration>,
        updates: &mpsc::Sender<Update>,
    ) -> OnPermission {
        let updates = updates.downgrade();
        Arc::new(move |request| Box::pin(self.clone().ask(request, time_limit, updates.clone())))
    }

    pub fn is_waiting(&self) -> bool {
        !self.open.lock().is_empty()
    }

    async fn ask(
        self: Arc<Self>,
        request: PermissionRequest,
        time_limit: Option<Duration>,
        updates: mpsc::WeakSender<Update>,
    ) -> Option<String> {
        let mut permission = Permission {
            id: self.asked.fetch_add(1, Ordering::Relaxed) + 1,
            title: request.title,
            options: request.options,
            status: PermissionStatus::Waiting,
            chosen: None,
        };
        let first_of = |kind| {
            permission.options.iter().find(|option| option.kind == kind).map(|option| option.id.clone())
        };
        let (allow, refuse) = (first_of(AllowOnce).or(first_of(AllowAlways)), first_of(RejectOnce));
        let show = async |permission| updates.upgrade()?.send(Update::Permission(permission)).await.ok();

        (permission.status, permission.chosen) = match time_limit {
            None => (
                if allow.is_some() { PermissionStatus::Automatic } else { PermissionStatus::Withdrawn },
                allow,
            ),
            Some(time_limit) => {
                let (answer, mut answered) = watch::channel(None);
                let options = permission.options.iter().map(|option| option.id.clone()).collect();
                self.open.lock().insert(permission.id, Question { options, answer });
                show(permission.clone()).await;
                timeout(time_limit, answered.changed()).await.ok();
                self.open.lock().remove(&permission.id);
                let chosen = answered.borrow().clone();
                chosen
                    .map_or((PermissionStatus::TimedOut, refuse), |id| (PermissionStatus::Answered, Some(id)))
            }
        };
        show(permission.clone()).await;
        permission.chosen
    }
}

pub fn answer_permission(app: &App, turn: &TurnId, id: u32, option: String) -> Result<()> {
    let gone = || Error::from(TurnError::NotWaitingForPermission);
    let latest = app.state::<LatestQuestions>().0.lock().clone();
    let questions = latest.filter(|(id, _)| id == turn).and_then(|(_, it)| it.upgrade()).ok_or_else(gone)?;
    let mut open = questions.open.lock();
    let Question { options, answer } = open.get(&id).ok_or_else(gone)?;
    if !options.contains(&option) {
        return Err(TurnError::UnknownPermissionOption { options: options.clone() }.into());
    }
    answer.send_replace(Some(option));
    open.remove(&id);
    Ok(())
}
