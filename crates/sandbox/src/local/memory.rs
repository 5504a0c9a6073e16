//! Whether the machine, or a cgroup that holds the server, is short of memory.

use std::fs;
use std::path::Path;

use super::cgroup::{Cgroup, Controller, Version};

/// Memory is short when less than a tenth of it is available, unless at least this much is.
const ALWAYS_ENOUGH: u64 = 2 << 30;

struct Memory {
    total: u64,
    available: u64,
}

pub fn is_short() -> bool {
    let cgroup = Cgroup::own(Controller::Memory);
    let cgroups =
        cgroup.iter().flat_map(|own| own.folder.ancestors().filter_map(|dir| of_cgroup(dir, own.version)));
    of_machine().into_iter().chain(cgroups).any(|memory| memory.is_short())
}

impl Memory {
    fn is_short(&self) -> bool {
        self.available < (self.total / 10).min(ALWAYS_ENOUGH)
    }
}

fn of_machine() -> Option<Memory> {
    let meminfo = fs::read_to_string("/proc/meminfo").ok()?;
    Some(Memory {
        total: field(&meminfo, "MemTotal:")? << 10,
        available: field(&meminfo, "MemAvailable:")? << 10,
    })
}

fn of_cgroup(folder: &Path, version: Version) -> Option<Memory> {
    let (limit, usage, cache) = match version {
        Version::V1 => {
            ("memory.limit_in_bytes", "memory.usage_in_bytes", ["total_inactive_file", "total_active_file"])
        }
        Version::V2 => ("memory.max", "memory.current", ["inactive_file", "active_file"]),
    };
    let read = |file| fs::read_to_string(folder.join(file)).ok();
    let number = |file| read(file)?.trim().parse::<u64>().ok();
    let (total, usage, stat) = (number(limit)?, number(usage)?, read("memory.stat")?);
    let reclaimable = cache.iter().filter_map(|name| field(&stat, name)).sum();
    Some(Memory { total, available: total.saturating_sub(usage.saturating_sub(reclaimable)) })
}

fn field(table: &str, name: &str) -> Option<u64> {
    table.split_whitespace().skip_while(|&word| word != name).nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cgroup_is_short_unless_it_is_full_of_cache() {
        let folder = tempfile::tempdir().unwrap();
        let short = |limit: &str, stat: &str| {
            for (file, text) in [("memory.max", limit), ("memory.current", "950\n"), ("memory.stat", stat)] {
                fs::write(folder.path().join(file), text).unwrap();
            }
            of_cgroup(folder.path(), Version::V2).is_some_and(|memory| memory.is_short())
        };
        assert!(short("1000\n", "anon 940\ninactive_file 10\nactive_file 0\n"));
        assert!(!short("1000\n", "anon 450\ninactive_file 300\nactive_file 200\n"));
        assert!(!short("max\n", "anon 950\n"));
    }
}
