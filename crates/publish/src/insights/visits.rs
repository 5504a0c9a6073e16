//! Counting page views and visitors in memory.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    sync::{Arc, LazyLock},
};

use indexmap::IndexMap;
use jiff::civil::Date;
use parking_lot::Mutex;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use takeback_app::Engine;
use takeback_cluster::{Message, ask_keeper};
use takeback_error::Result;
use takeback_proto::{AppId, text::shorten};
use takeback_record::today;

use super::privacy::clean_path;
use crate::site::Site;

/// The most paths, and the most referring hosts, that one day of a site has.
const MAX_NAMES: usize = 200;
const MAX_HOST_CHARS: usize = 100;
/// Later visitors of the day add only to its views.
const MAX_VISITORS: usize = 100_000;

static ROBOT: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"bot[/;)-]|bot$|crawl|spider|headless|lighthouse|monitor|uptime|\+http|^curl|^wget|^python";
    Regex::new(&format!("(?i-u){names}")).expect("a valid pattern")
});

pub struct PageView<'a> {
    pub path: &'a str,
    /// The name of the other site that linked here.
    pub referrer: Option<&'a str>,
    pub address: IpAddr,
    pub user_agent: &'a [u8],
}

#[derive(Default)]
pub(super) struct VisitCounter(Mutex<HashMap<(AppId, Date), SiteDay>>);

#[derive(Default)]
struct SiteDay {
    /// The random key of the hashes in `visitors`. Neither is ever written down, and both go when the day ends.
    key: RandomState,
    visitors: HashSet<u64>,
    unsaved: DayCounts,
}

#[derive(Default)]
pub(super) struct DayCounts {
    pub views: u32,
    pub visitors: u32,
    pub pages: ViewsByName,
    pub referrers: ViewsByName,
}

/// It is stored as pairs and not as an object, because a redaction edits only the values in JSON.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ViewsByName(#[serde(with = "indexmap::map::serde_seq")] pub IndexMap<String, u32>);

pub fn count_page_view(engine: &Arc<Engine>, site: &Site, view: &PageView) {
    let Some(path) = clean_path(view.path).filter(|_| !ROBOT.is_match(view.user_agent)) else { return };
    let view = CountView {
        app: site.app.clone(),
        path,
        referrer: view.referrer.map(|host| shorten(host, MAX_HOST_CHARS)),
        visitor: (view.address, view.user_agent.into()),
    };
    if engine.leases.is_none() {
        return engine.state::<VisitCounter>().add(view);
    }
    let engine = engine.clone();
    tokio::spawn(async move { ask_keeper(&engine, view.app.clone(), view).await });
}

/// One server counts all of a site's views, so that a visitor who meets several servers is still one.
#[derive(Serialize, Deserialize)]
pub(crate) struct CountView {
    app: AppId,
    path: String,
    referrer: Option<String>,
    visitor: (IpAddr, Vec<u8>),
}

impl Message for CountView {
    const NAME: &str = "count-view";
    type Reply = ();

    async fn handle(self, engine: &Arc<Engine>) -> Result<()> {
        engine.state::<VisitCounter>().add(self);
        Ok(())
    }
}

impl VisitCounter {
    fn add(&self, view: CountView) {
        let mut days = self.0.lock();
        let SiteDay { key, visitors, unsaved } = days.entry((view.app, today())).or_default();
        let is_new = visitors.len() < MAX_VISITORS && visitors.insert(key.hash_one(view.visitor));
        unsaved.views += 1;
        unsaved.visitors += u32::from(is_new);
        unsaved.pages.add(view.path, 1);
        if let Some(host) = view.referrer {
            unsaved.referrers.add(host, 1);
        }
    }

    /// Takes what has been counted since the last call, and forgets the visitors of the days before `today`.
    pub fn take(&self, today: Date) -> Vec<(AppId, Date, DayCounts)> {
        let mut days = self.0.lock();
        let visited = days.iter_mut().filter(|(_, site)| site.unsaved.views > 0);
        let taken = visited
            .map(|((app, day), site)| (app.clone(), *day, std::mem::take(&mut site.unsaved)))
            .collect();
        days.retain(|(_, day), _| *day >= today);
        taken
    }
}

impl DayCounts {
    pub fn merge(&mut self, more: Self) {
        self.views = self.views.saturating_add(more.views);
        self.visitors = self.visitors.saturating_add(more.visitors);
        more.pages.0.into_iter().for_each(|(path, views)| self.pages.add(path, views));
        more.referrers.0.into_iter().for_each(|(host, views)| self.referrers.add(host, views));
    }
}

impl ViewsByName {
    fn add(&mut self, name: String, views: u32) {
        if self.0.len() < MAX_NAMES || self.0.contains_key(&name) {
            let count = self.0.entry(name).or_default();
            *count = count.saturating_add(views);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_that_has_ended_is_saved_and_its_visitors_are_forgotten() {
        let (counter, day) = (VisitCounter::default(), today());
        let unsaved = DayCounts { views: 1, ..DayCounts::default() };
        let site = SiteDay { visitors: [7].into(), unsaved, ..SiteDay::default() };
        counter.0.lock().insert((AppId::random(), day), site);
        assert_eq!(counter.take(day.tomorrow().unwrap())[0].1, day);
        assert!(counter.0.lock().is_empty());
    }

    #[test]
    fn a_full_day_still_counts_the_paths_that_it_has() {
        let mut pages = ViewsByName::default();
        (0..MAX_NAMES + 5).chain([0]).for_each(|page| pages.add(format!("/{page}"), 1));
        assert_eq!((pages.0.len(), pages.0["/0"]), (MAX_NAMES, 2));
    }
}
