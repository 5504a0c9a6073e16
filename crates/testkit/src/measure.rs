//! Timing, for benchmarks. Tests never assert on it.

use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Samples(Vec<Duration>);

impl Samples {
    pub async fn time<T>(&mut self, work: impl Future<Output = T>) -> T {
        let start = Instant::now();
        let value = work.await;
        self.0.push(start.elapsed());
        value
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// In milliseconds.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[(sorted.len() * percent / 100).min(sorted.len() - 1)].as_secs_f64() * 1e3
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

/// Prints one row of a benchmark's table.
pub fn report(measure: &str, result: &str, target: &str, met: bool) {
    println!("| {measure} | {result} | {target} | {} |", if met { "met" } else { "MISSED" });
}

/// Whether the command line asks for this part of a benchmark. With no names, it asks for all.
pub fn is_wanted(part: &str) -> bool {
    let names: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    names.is_empty() || names.iter().any(|name| name == part)
}

pub fn bytes_in(folder: &std::path::Path) -> u64 {
    let du = std::process::Command::new("du").arg("-sb").arg(folder).output().unwrap();
    String::from_utf8(du.stdout).unwrap().split('\t').next().unwrap().parse().unwrap()
}

/// The SQL for the table that the data's benchmarks use.
pub fn create_rows(rows: u64) -> String {
    format!(
        "CREATE TABLE todos (id serial PRIMARY KEY, text text NOT NULL, done bool, created timestamptz);
         INSERT INTO todos (text, done, created) SELECT 'Buy ' || md5(n::text), n % 3 = 0,
             '2026-01-01'::timestamptz + n * interval '7 seconds' FROM generate_series(1, {rows}) n"
    )
}
