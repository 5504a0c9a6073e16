//! The limit on signing in, for each address.
//!
//! What counts is a credential that the address has not shown before and that turns out wrong. So a script with
//! a revoked token locks nobody out, and whoever is signed in stays in while a neighbour guesses.

use std::{
    collections::{HashMap, HashSet},
    net::{IpAddr, Ipv6Addr},
    time::{Duration, Instant},
};

use http::HeaderMap;
use parking_lot::Mutex;
use takeback_engine::Credential;
use takeback_proto::ErrorCode;

use crate::api::Problem;

const WINDOW: Duration = Duration::from_secs(10 * 60);
const MAX_WRONG: usize = 20;
const MAX_GUESTS: usize = 3;
const REMEMBERED_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// Where a request comes from. An IPv6 network counts as one, since its owner has every address in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address(pub IpAddr);

impl Address {
    /// A proxy of ours adds its client to the end of `X-Forwarded-For`. Nobody on the internet is believed.
    pub fn of(peer: IpAddr, headers: &HeaderMap, is_behind_proxy: bool) -> Self {
        let is_near = match peer.to_canonical() {
            IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
            IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
        };
        let forwarded =
            headers.get_all("x-forwarded-for").iter().next_back().filter(|_| is_behind_proxy && is_near);
        let client = forwarded.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        Self(match client.unwrap_or(peer).to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

pub struct Throttle(Mutex<State>);

struct State {
    addresses: HashMap<Address, Record>,
    swept_at: Instant,
}

struct Record {
    window_began: Instant,
    /// Counted from the moment that they are shown, so that many at once gain nothing.
    unproven: HashSet<Credential>,
    proven: HashSet<Credential>,
    guests: usize,
}

impl Default for Throttle {
    fn default() -> Self {
        Self(Mutex::new(State { addresses: HashMap::new(), swept_at: Instant::now() }))
    }
}

impl Throttle {
    /// To be asked before a credential is looked at. A refusal says nothing of whether it is right.
    pub fn attempt(&self, from: Address, credential: Credential, now: Instant) -> Result<(), Problem> {
        self.with(from, now, |record| {
            if !record.proven.contains(&credential) && !record.unproven.contains(&credential) {
                if record.unproven.len() >= MAX_WRONG {
                    return Err(record.refusal("wrong tokens", now));
                }
                record.unproven.insert(credential);
            }
            Ok(())
        })
    }

    pub fn prove(&self, from: Address, credential: Credential, now: Instant) {
        self.with(from, now, |record| {
            record.unproven.remove(&credential);
            record.proven.insert(credential);
        });
    }

    pub fn new_guest(&self, from: Address, now: Instant) -> Result<(), Problem> {
        self.with(from, now, |record| {
            record.guests += 1;
            if record.guests > MAX_GUESTS { Err(record.refusal("new guests", now)) } else { Ok(()) }
        })
    }

    fn with<T>(&self, from: Address, now: Instant, work: impl FnOnce(&mut Record) -> T) -> T {
        let state = &mut *self.0.lock();
        if now - state.swept_at >= WINDOW {
            let life = |record: &Record| if record.proven.is_empty() { WINDOW } else { REMEMBERED_FOR };
            state.addresses.retain(|_, record| now - record.window_began < life(record));
            state.swept_at = now;
        }
        let record = state.addresses.entry(from).or_insert_with(|| Record::new(now, HashSet::new()));
        if now - record.window_began >= WINDOW {
            *record = Record::new(now, std::mem::take(&mut record.proven));
        }
        work(record)
    }
}

impl Record {
    fn new(now: Instant, proven: HashSet<Credential>) -> Self {
        Self { window_began: now, unproven: HashSet::new(), proven, guests: 0 }
    }

    fn refusal(&self, what: &str, now: Instant) -> Problem {
        let minutes = (self.window_began + WINDOW - now).as_secs().div_ceil(60).max(1);
        let message = format!("Too many {what} have come from your address. Try again in {minutes} min.");
        Problem::new(ErrorCode::TooManyRequests, message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(peer: &str, forwarded: &str, is_behind_proxy: bool) -> Address {
        let headers =
            HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), forwarded.parse().unwrap())]);
        Address::of(peer.parse().unwrap(), &headers, is_behind_proxy)
    }

    #[test]
    fn only_our_own_proxy_says_where_a_request_is_from() {
        for (peer, forwarded, is_behind_proxy, expected) in [
            ("127.0.0.1", "198.51.100.9, 192.0.2.7", true, "192.0.2.7"),
            ("127.0.0.1", "192.0.2.7", false, "127.0.0.1"),
            ("198.51.100.9", "192.0.2.7", true, "198.51.100.9"),
            ("::ffff:10.0.0.2", "2001:db8:1:2:3:4:5:6", true, "2001:db8:1:2::"),
            ("10.0.0.2", "unknown", true, "10.0.0.2"),
        ] {
            assert_eq!(address(peer, forwarded, is_behind_proxy).0.to_string(), expected);
        }
    }

    #[test]
    fn guessing_shuts_out_new_credentials_from_one_address_for_a_while() {
        let (throttle, now) = (Throttle::default(), Instant::now());
        let (here, there) = (address("192.0.2.1", "", false), address("192.0.2.2", "", false));
        let may_try = |from, token: &str, at| throttle.attempt(from, Credential::of_token(token), at).is_ok();
        throttle.prove(here, Credential::of_token("right"), now);
        assert!((0..100).all(|_| may_try(here, "revoked", now)));
        assert!((1..MAX_WRONG).all(|guess| may_try(here, &guess.to_string(), now)));

        assert!(!may_try(here, "one more", now));
        assert!(may_try(here, "right", now) && may_try(there, "one more", now));
        assert!(may_try(here, "one more", now + WINDOW));
    }
}
