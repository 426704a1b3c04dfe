//! The result of a hunt, as a table and as a summary.

use super::equivalence::{self, KINDS, Kind};
use super::{Kill, Record};
use anyhow::Result;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use tierdiff_jit_sites::{SITES, Site};
use tierdiff_reports::{Verdict, csv_table, csv_text};

const COLUMNS: &str = "mutant,file,line,function,operation,instruction,change,reached,killed,how,\
    language,tier,case,cases,cpu_seconds,equivalent,call";

/// What has become of each mutant and each emit site.
pub struct Score {
    /// By file and line, each with the kind of equivalent mutant that claims it.
    rows: Vec<(Record, Option<&'static Kind>)>,
    /// Each with whether it has run.
    sites: Vec<(&'static Site, bool)>,
}

/// The counts of one compiler, or of all.
#[derive(Default)]
struct Counts {
    sites: usize,
    reached: usize,
    mutants: usize,
    equivalent: usize,
    /// By wrong result, crash and timeout.
    killed: [usize; 3],
}

impl Score {
    /// A site that has not run is left out unless it `counts`.
    pub(super) fn new(mut records: Vec<Record>, counts: impl Fn(&Site) -> bool) -> Score {
        records.sort_by(|a, b| (a.site.file, &a.mutant).cmp(&(b.site.file, &b.mutant)));
        let reached = records.iter().filter(|it| it.is_reached);
        let reached: HashSet<_> = reached.map(|it| std::ptr::from_ref(it.site)).collect();
        let is_reached = |site| reached.contains(&std::ptr::from_ref(site));
        let sites = SITES.iter().map(|site| (site, is_reached(site)));
        let classify = |record| {
            let kind = equivalence::of(&record);
            (record, kind)
        };
        Score {
            sites: sites
                .filter(|(site, is_reached)| *is_reached || counts(site))
                .collect(),
            rows: records.into_iter().map(classify).collect(),
        }
    }

    /// Every mutant that was hunted.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.rows.iter().map(|(record, _)| record)
    }

    /// The name of each dead mutant, with its kill.
    pub fn kills(&self) -> impl Iterator<Item = (&str, &Kill)> {
        self.records()
            .filter_map(|it| Some((it.name.as_str(), it.kill.as_ref()?)))
    }

    /// A row for each mutant, and one for each site that has none since it never emitted.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let place = |site: &Site| {
            [
                site.file.into(),
                site.line.to_string(),
                site.function.into(),
            ]
        };
        let mutants = self.rows.iter().map(|(record, kind)| {
            let Record { mutant, kill, .. } = record;
            let of_kill = |part: fn(&Kill) -> String| kill.as_ref().map(part).unwrap_or_default();
            let mut row = vec![record.name.clone()];
            row.extend(place(record.site));
            row.extend([
                mutant.operation.clone(),
                mutant.instruction(),
                mutant.change.name().into(),
                record.is_reached.to_string(),
                kill.is_some().to_string(),
                of_kill(|it| it.verdict.to_string()),
                of_kill(|it| it.language.into()),
                of_kill(|it| it.tier.clone()),
                of_kill(|it| csv_text(&it.case)),
                record.cases.to_string(),
                format!("{:.4}", record.cpu.as_secs_f64()),
                kind.map_or("", |it| it.name).into(),
                record.site.call.into(),
            ]);
            row
        });
        let is_silent = |site: &&Site| self.records().all(|it| !std::ptr::eq(it.site, *site));
        let silent = self.unreached().filter(is_silent).map(|site| {
            let mut row = vec![String::new(); COLUMNS.split(',').count() - 1];
            row[1..4].clone_from_slice(&place(site));
            row[7..9].fill(false.to_string());
            row.push(site.call.into());
            row
        });
        Ok(csv_table(COLUMNS, mutants.chain(silent))?)
    }

    fn unreached(&self) -> impl Iterator<Item = &'static Site> {
        self.sites
            .iter()
            .filter(|(_, is_reached)| !is_reached)
            .map(|&(site, _)| site)
    }

    fn counts(&self, folder: &str) -> Counts {
        let mut counts = Counts::default();
        for (_, is_reached) in self.sites.iter().filter(|it| it.0.file.starts_with(folder)) {
            counts.sites += 1;
            counts.reached += usize::from(*is_reached);
        }
        for (record, kind) in self
            .rows
            .iter()
            .filter(|it| it.0.site.file.starts_with(folder))
        {
            counts.mutants += 1;
            match record.kill.as_ref().map(|kill| kill.verdict) {
                Some(Verdict::Wrong) => counts.killed[0] += 1,
                Some(Verdict::Crash) => counts.killed[1] += 1,
                Some(_) => counts.killed[2] += 1,
                None => counts.equivalent += usize::from(kind.is_some()),
            }
        }
        counts
    }

    fn write_survivors(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for site in self.unreached() {
            lines.insert((site.file, site.line), vec!["never reached".into()]);
        }
        for (record, kind) in self.rows.iter().filter(|it| it.0.is_reached) {
            let Record { site, mutant, .. } = record;
            let change = format!(
                "{} {} {}",
                mutant.operation,
                mutant.instruction(),
                mutant.change.name()
            );
            let remark = match (&record.kill, kind) {
                (None, None) => change,
                (Some(_), Some(kind)) => format!("{change} died, so it is not {}", kind.name),
                _ => continue,
            };
            lines
                .entry((site.file, site.line))
                .or_default()
                .push(remark);
        }
        for ((file, line), remarks) in lines {
            writeln!(f, "{file}:{line}: {}", remarks.join(", "))?;
        }
        for kind in KINDS.iter() {
            let is_of_it = |(record, of): &&(Record, Option<&Kind>)| {
                record.kill.is_none() && of.is_some_and(|of| of.name == kind.name)
            };
            if let count @ 1.. = self.rows.iter().filter(is_of_it).count() {
                writeln!(
                    f,
                    "equivalent, {count} of kind {}: {}",
                    kind.name, kind.reason
                )?;
            }
        }
        Ok(())
    }
}

/// The survivors by file and line, and then the counts of each compiler.
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_survivors(f)?;
        writeln!(
            f,
            "\ncompiler       sites  reached  mutants  equivalent  wrong  crash  timeout  survived  killed"
        )?;
        let mut folders = Vec::from_iter(
            self.sites
                .iter()
                .filter_map(|it| it.0.file.split("/src/").next()),
        );
        folders.dedup();
        for folder in folders.into_iter().chain([""]) {
            let Counts {
                sites,
                reached,
                mutants,
                equivalent,
                killed: [wrong, crash, timeout],
            } = self.counts(folder);
            let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
            let (killed, name) = (
                wrong + crash + timeout,
                if folder.is_empty() { "all" } else { folder },
            );
            writeln!(
                f,
                "{name:13}  {sites:5}  {:6.1}%  {mutants:7}  {equivalent:10}  {wrong:5}  {crash:5}  {timeout:7}  {:8}  {:5.1}%",
                percent(reached, sites),
                mutants - equivalent - killed,
                percent(killed, mutants - equivalent),
            )?;
        }
        Ok(())
    }
}
