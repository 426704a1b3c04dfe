//! What a scheduler tells each of its tasks about the others.

use anyhow::{Context, Result, ensure};
use tierdiff_reports::Shard;

fn number(variable: &str) -> Result<Option<u64>> {
    let text = std::env::var(variable).ok();
    let parse = |text: String| {
        text.parse()
            .with_context(|| format!("{variable} is {text:?}"))
    };
    text.map(parse).transpose()
}

/// This task's place in a Slurm array or an indexed Kubernetes job, if it is in one.
pub(super) fn shard() -> Result<Option<Shard>> {
    if let Some(id) = number("SLURM_ARRAY_TASK_ID")? {
        return slurm_shard(id)
            .context("cannot tell the shard from Slurm, so give --shard")
            .map(Some);
    }
    let Some(index) = number("JOB_COMPLETION_INDEX")? else {
        return Ok(None);
    };
    let count = number("JOB_COMPLETIONS")?.with_context(|| {
        format!("Kubernetes does not tell a pod how many there are: set JOB_COMPLETIONS, or give --shard {index}/N")
    })?;
    Ok(Some(
        Shard::new(index, count).context("JOB_COMPLETION_INDEX and JOB_COMPLETIONS")?,
    ))
}

/// An array may start anywhere and go in steps, as `--array=10-40:10` does.
fn slurm_shard(id: u64) -> Result<Shard> {
    let count = number("SLURM_ARRAY_TASK_COUNT")?.context("SLURM_ARRAY_TASK_COUNT is not set")?;
    let first = number("SLURM_ARRAY_TASK_MIN")?.unwrap_or(0);
    let step = number("SLURM_ARRAY_TASK_STEP")?.unwrap_or(1).max(1);
    let position = |id: u64| id.checked_sub(first).map(|distance| distance / step);
    if let Some(last) = number("SLURM_ARRAY_TASK_MAX")? {
        ensure!(
            position(last) == count.checked_sub(1),
            "the array's indices are not evenly spaced"
        );
    }
    Ok(Shard::new(position(id).unwrap_or(count), count)?)
}

/// A number that all the tasks share, and that the next job will not have.
pub(super) fn shared_seed() -> Option<u64> {
    number("SLURM_ARRAY_JOB_ID").ok()?
}
