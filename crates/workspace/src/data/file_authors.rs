//! Which files of `/data` people wrote during a turn: those that changed while none of its commands ran, and those that
//! changed during a request of the maker's.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use takeback_proto::{RelPath, guest::layout::DATA};
use takeback_sandbox::{Command, Guest};

use super::commands::Commands;

const LISTING_TIMEOUT: Duration = Duration::from_secs(10);
/// On a busy machine, a command may have run this long before the server hears of it.
const REPORT_DELAY: Duration = Duration::from_secs(2);

pub(super) struct FileAuthors {
    /// `None` if the sandbox did not answer.
    last: Option<Listing>,
    /// They stay people's unless the turn deletes them.
    pub peoples: BTreeSet<RelPath>,
}

struct Listing {
    /// When the host asked for it and got it.
    taken: RangeInclusive<SystemTime>,
    /// The sandbox's clock at some moment of that. On another machine it differs from the host's.
    clock: SystemTime,
    files: BTreeMap<String, Stamp>,
}

#[derive(PartialEq)]
struct Stamp {
    size: u64,
    changed: SystemTime,
}

impl FileAuthors {
    pub async fn new(guest: &Guest, may_have_files: bool) -> Self {
        let now = SystemTime::now();
        let empty = Listing { taken: now..=now, clock: now, files: BTreeMap::new() };
        let last = if may_have_files { Listing::take(guest).await } else { Some(empty) };
        Self { last, peoples: BTreeSet::new() }
    }

    /// Finds the author of whatever has changed since the last look. `in_request` says whether a request of the
    /// maker's was under way for all of that time.
    pub async fn look(&mut self, guest: &Guest, commands: &Commands, in_request: bool) {
        let before = std::mem::replace(&mut self.last, Listing::take(guest).await);
        let Some((before, now)) = before.as_ref().zip(self.last.as_ref()) else { return };
        let (commands, meanwhile) = (commands.all(), *before.taken.start()..=*now.taken.end());
        let ran_in = |time: &RangeInclusive<SystemTime>| {
            commands.iter().any(|ran| *ran.start() - REPORT_DELAY <= *time.end() && time.start() <= ran.end())
        };
        let names: BTreeSet<_> = before.files.keys().chain(now.files.keys()).collect();
        for name in names.into_iter().filter(|&name| before.files.get(name) != now.files.get(name)) {
            let (Ok(path), stamp) = (RelPath::new(name.clone()), now.files.get(name)) else { continue };
            let is_turns = match stamp {
                Some(_) if in_request => false,
                None if in_request => commands.iter().any(|ran| meanwhile.contains(ran.start())),
                // A file keeps its time when its folder is moved, and a deleted one has none.
                _ => {
                    let time = stamp.and_then(|stamp| now.on_host(stamp.changed));
                    ran_in(time.as_ref().filter(|time| time.end() >= meanwhile.start()).unwrap_or(&meanwhile))
                }
            };
            if !is_turns {
                self.peoples.insert(path);
            } else if stamp.is_none() {
                self.peoples.remove(&path);
            }
        }
    }
}

impl Listing {
    async fn take(guest: &Guest) -> Option<Self> {
        let script = format!(r"date +%s.%N; exec find {DATA} -mindepth 1 ! -type d -printf '%s %C@ %P\0'");
        let asked = SystemTime::now();
        let printed =
            guest.exec(Command::new(["sh", "-c", &script]), LISTING_TIMEOUT, 16 << 20).await.ok()?.stdout;
        let time =
            |seconds: &str| UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(seconds.parse().ok()?).ok()?);
        let (clock, files) = printed.split_once('\n')?;
        let files = files.split('\0').filter_map(|file| {
            let (size, rest) = file.split_once(' ')?;
            let (changed, path) = rest.split_once(' ')?;
            Some((path.into(), Stamp { size: size.parse().ok()?, changed: time(changed)? }))
        });
        Some(Self { taken: asked..=SystemTime::now(), clock: time(clock)?, files: files.collect() })
    }

    /// The earliest and the latest that the host's clock can have shown at this time of the sandbox's.
    fn on_host(&self, time: SystemTime) -> Option<RangeInclusive<SystemTime>> {
        let age = self.clock.duration_since(time).unwrap_or_default();
        Some(self.taken.start().checked_sub(age)?..=self.taken.end().checked_sub(age)?)
    }
}
