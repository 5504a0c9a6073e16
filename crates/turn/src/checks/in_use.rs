//! What the checks that use the app share: playing steps on a fresh scratch copy, and keeping the evidence.

use std::sync::Arc;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use takeback_app::{App, ReportRows};
use takeback_checks::{inspector, with_server_log};
use takeback_proto::{
    api::{Evidence, JourneyStep, StepFailure},
    inspect::{Replay, ReplayRequest},
};
use takeback_record::Survives;
use takeback_sandbox::{Guest, blocking};

use crate::scratch::Scratch;

const MAX_PICTURE_BYTES: usize = 200 << 10;

#[derive(Clone, Copy)]
pub struct Trial<'t> {
    pub app: &'t Arc<App>,
    pub guest: &'t Guest,
    pub scratch: &'t Scratch,
    /// Nobody sees the findings of the version that a turn starts from, so those need no pictures.
    pub is_shown: bool,
}

pub struct Failed {
    pub failure: StepFailure,
    request: ReplayRequest,
    picture: Option<String>,
}

impl Trial<'_> {
    /// Plays the steps on a fresh copy. The error says why they could not be tried.
    pub async fn replay(
        self,
        steps: &[JourneyStep],
        symptom: Option<&str>,
        wants_picture: bool,
    ) -> Result<Option<Failed>, String> {
        let (steps, symptom) = (steps.to_vec(), symptom.map(Into::into));
        let request = ReplayRequest { steps, symptom, wants_picture: wants_picture && self.is_shown };
        self.scratch.start_over(self.app).await?;
        let replayed = inspector::replay(self.guest, &request).await;
        let Replay { failure, picture } = replayed.map_err(|why| self.app.scrubber().all(why))?;
        let Some(failure) = failure else { return Ok(None) };
        let failure = with_server_log(self.app, failure, &self.scratch.server_log().await);
        Ok(Some(Failed { failure, request, picture }))
    }

    pub async fn evidence(self, Failed { failure, request, picture }: Failed) -> Evidence {
        let webp =
            picture.and_then(|it| BASE64_STANDARD.decode(it).ok()).filter(|it| it.len() <= MAX_PICTURE_BYTES);
        let mut picture = None;
        if let Some(webp) = webp {
            let app = self.app.clone();
            let store = move || app.lease.write(Survives::Crash, |tables| tables.put_picture(&app.id, &webp));
            // The finding stands without it.
            picture = blocking(store).await.ok().map(hex::encode);
        }
        let ReplayRequest { steps, symptom, .. } = self.app.scrubber().all(request);
        Evidence { steps, symptom, trace: failure.detail, picture }
    }
}
