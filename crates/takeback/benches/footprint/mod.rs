//! What live apps take of the machine, and of the server's own process. The machine must be otherwise idle.

use std::{fs, time::Duration};

use takeback_testkit::harness::Server;

/// Long enough for two rounds of working snapshots.
const WATCH: Duration = Duration::from_secs(30);
/// `/proc/stat` counts in hundredths of a second.
const TICK_MS: f64 = 10.0;

pub struct Footprint([(&'static str, f64); 5]);

impl Footprint {
    pub fn of(server: &Server) -> Self {
        let process = format!("/proc/{}", server.pid());
        let status = format!("{process}/status");
        let load = fs::read_to_string("/proc/loadavg").unwrap();
        Self([
            ("MB of the machine's memory", -field("/proc/meminfo", "MemAvailable:") / 1e3),
            ("processes and threads", load.split([' ', '/']).nth(4).unwrap().parse().unwrap()),
            ("MB of the server's memory", field(&status, "VmRSS:") / 1e3),
            ("of the server's threads", field(&status, "Threads:")),
            ("of the server's open files", fs::read_dir(format!("{process}/fd")).unwrap().count() as f64),
        ])
    }

    /// Reports what each of the `apps` idle apps has added since this reading.
    pub async fn report_growth(self, server: &Server, apps: usize) {
        tokio::time::sleep(WATCH / 3).await;
        let busy = busy_ms();
        tokio::time::sleep(WATCH).await;
        let percent = (busy_ms() - busy) / WATCH.as_millis() as f64 * 100.0;
        let grown =
            self.0.into_iter().zip(Self::of(server).0).map(|((what, old), (_, new))| (what, new - old));
        for (what, all) in grown.chain([("% of a core", percent)]) {
            println!("| a running app that is idle | {:.2} {what} | | |", all / apps as f64);
        }
    }
}

fn field(file: &str, name: &str) -> f64 {
    let text = fs::read_to_string(file).unwrap();
    text.split_once(name).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

/// User, nice and system time, of all cores.
fn busy_ms() -> f64 {
    let stat = fs::read_to_string("/proc/stat").unwrap();
    stat.split_whitespace().skip(1).take(3).map(|ticks| ticks.parse::<f64>().unwrap() * TICK_MS).sum()
}
