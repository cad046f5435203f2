//! Timing cases, and the table of their times.

use std::fmt::{self, Debug};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// A case is run again until this much time has gone by.
const PATIENCE: Duration = Duration::from_millis(400);

pub struct Sheet {
    /// Parts of the names of the cases to run. With none, all run.
    wanted: Vec<String>,
    columns: Vec<&'static str>,
    rows: Vec<Row>,
}

struct Row {
    case: String,
    peers: String,
    cells: Vec<String>,
}

/// The least time of some runs, each on a value that is made outside it.
pub fn least_time<S, T>(prepare: impl Fn() -> S, run: impl Fn(S) -> T) -> Duration {
    let (start, mut least) = (Instant::now(), Duration::MAX);
    for round in 0.. {
        if start.elapsed() > if round < 3 { 5 * PATIENCE } else { PATIENCE } {
            break;
        }
        let (prepared, begun) = (prepare(), Instant::now());
        let result = black_box(run(black_box(prepared)));
        least = least.min(begun.elapsed());
        drop(result);
    }
    least
}

impl Sheet {
    pub fn new(wanted: Vec<String>) -> Self {
        Self { wanted, columns: Vec::new(), rows: Vec::new() }
    }

    pub fn start_column(&mut self, name: &'static str) {
        self.columns.push(name);
    }

    pub fn wants(&self, case: &str) -> bool {
        self.wanted.is_empty() || self.wanted.iter().any(|part| case.contains(part))
    }

    /// Times a case that has no peer.
    pub fn time<T>(&mut self, case: &str, run: impl Fn() -> T) {
        self.time_prepared(case, || (), |()| run());
    }

    pub fn time_prepared<S, T>(&mut self, case: &str, prepare: impl Fn() -> S, run: impl Fn(S) -> T) {
        if self.wants(case) {
            self.record(case, least_time(prepare, run), "", "");
        }
    }

    /// Times a case beside the `object` crate, once the two agree on its result.
    pub fn race<T: PartialEq + Debug>(&mut self, case: &str, ours: impl Fn() -> T, theirs: impl Fn() -> T) {
        if self.wants(case) {
            assert_eq!(ours(), theirs(), "{case}");
            let [ours, theirs] = [&ours as &dyn Fn() -> T, &theirs].map(|run| least_time(|| (), |()| run()));
            self.record(case, ours, "object", &format!("{:.1}x", theirs.div_duration_f64(ours)));
        }
    }

    pub fn record(&mut self, case: &str, time: Duration, peers: &str, ratio: &str) {
        let milliseconds = time.as_secs_f64() * 1e3;
        let decimals = (1.0 - milliseconds.log10().floor()).max(0.0) as usize;
        let ratio = if ratio.is_empty() { String::new() } else { format!(" ({ratio})") };
        let cell = format!("{milliseconds:.decimals$}{ratio}");
        eprintln!("{}: {case}: {cell}", self.columns[self.columns.len() - 1]);

        let known = self.rows.iter().position(|row| row.case == case);
        let index = known.unwrap_or_else(|| {
            self.rows.push(Row { case: case.into(), peers: peers.into(), cells: Vec::new() });
            self.rows.len() - 1
        });
        self.rows[index].cells.resize(self.columns.len() - 1, String::new());
        self.rows[index].cells.push(cell);
    }
}

impl fmt::Display for Sheet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| milliseconds | peers | {} |", self.columns.join(" | "))?;
        writeln!(f, "|---|---|{}", "--:|".repeat(self.columns.len()))?;
        for Row { case, peers, cells } in &self.rows {
            let blanks = " |".repeat(self.columns.len() - cells.len());
            writeln!(f, "| {case} | {peers} | {} |{blanks}", cells.join(" | "))?;
        }
        Ok(())
    }
}
