//! A campaign's progress on standard error: a bar on a terminal, else a line now and then.

use super::notify;
use crate::{Campaign, Progress};
use indicatif::{ProgressBar, ProgressStyle};
use std::time::{Duration, Instant};
use tierdiff_reports::{Shard, Status};

const BAR_STEPS: u64 = 1000;
const BAR_INTERVAL: Duration = Duration::from_millis(100);
const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Display<'a> {
    campaign: &'a Campaign,
    bar: ProgressBar,
    interval: Duration,
    started: Instant,
    shown: Instant,
    findings: usize,
}

impl<'a> Display<'a> {
    pub fn new(campaign: &'a Campaign) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {wide_msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(BAR_STEPS).with_style(style);
        Display {
            campaign,
            interval: if bar.is_hidden() {
                LINE_INTERVAL
            } else {
                BAR_INTERVAL
            },
            bar,
            started: Instant::now(),
            shown: Instant::now(),
            findings: 0,
        }
    }

    pub fn show(&mut self, progress: Progress<'_>) {
        match progress {
            Progress::Started(folder) => {
                let Campaign {
                    seed, jobs, shard, ..
                } = self.campaign;
                let shard = (*shard != Shard::default()).then(|| format!(", shard {shard}"));
                let (shard, folder) = (shard.unwrap_or_default(), folder.display());
                notify(format_args!(
                    "seed {seed}{shard}, jobs {jobs}, folder {folder}"
                ));
            }
            Progress::Found(finding) => {
                self.findings += 1;
                let known = if finding.status == Status::Known {
                    "the known "
                } else {
                    ""
                };
                let place = finding
                    .first_case
                    .map_or("its reproducer".into(), |case| format!("case {case}"));
                let announce = || {
                    notify(format_args!(
                        "found {known}{} in {place}",
                        finding.signature
                    ))
                };
                self.bar.suspend(announce);
            }
            Progress::Cases { count, share_done } if self.shown.elapsed() >= self.interval => {
                self.count(count, share_done)
            }
            Progress::Cases { .. } => {}
        }
    }

    fn count(&mut self, cases: u64, done: f64) {
        self.shown = Instant::now();
        let seconds = self.started.elapsed().as_secs_f64();
        let (rate, findings) = (cases as f64 / seconds, self.findings);
        let message = format!("{seconds:.0} s, {cases} cases, {rate:.0}/s, findings: {findings}");
        if self.bar.is_hidden() {
            return notify(message);
        }
        self.bar.set_message(message);
        self.bar.set_position((done * BAR_STEPS as f64) as u64);
    }
}

impl Drop for Display<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
