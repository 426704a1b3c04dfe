//! A child process that is not trusted to answer, to stop, or to keep quiet.

mod host;
pub(crate) mod os;

pub use host::Host;

use crate::Ending;
use anyhow::{Context, Result};
use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// How often the limits of a slow run are checked.
const TICK: Duration = Duration::from_millis(20);
/// The clock is a backstop for a process that hangs without using the CPU. It leaves room for a
/// machine so busy that the process gets only this fraction of a core.
const CLOCK_FACTOR: u32 = 8;
const MAX_RESIDENT_BYTES: u64 = 4 << 30;
/// The most that one run may print beside its answer.
const MAX_NOISE_BYTES: usize = 16 << 20;
/// The largest answer, which may hold the image of a large memory.
const MAX_ANSWER_BYTES: usize = 512 << 20;
/// How much of the noise is kept, to tell why a process died.
const KEPT_NOISE_BYTES: usize = 16 << 10;
const QUOTED_LINES: usize = 12;
const QUOTED_LINE_CHARS: usize = 240;
/// What engines say, in lower case, as they die for want of memory.
const OUT_OF_MEMORY: [&str; 3] = ["out of memory", "memory allocation of", "memory exhausted"];

/// A child process. Every wait is bounded in CPU time, memory and output, and one that fails says
/// how the run ended; the process is then dead. Dropping it kills it and its children.
#[derive(Debug)]
pub struct Process {
    host: Host,
    child: Child,
    input: Vec<u8>,
    sent: usize,
    output: Vec<u8>,
    noise: Vec<u8>,
    chunk: Box<[u8]>,
    cpu_taken: Duration,
    /// Its status and its CPU time, once it is reaped.
    reaped: Option<(ExitStatus, Duration)>,
}

/// The limits of one wait.
struct Watch {
    limit: Duration,
    started: Instant,
    next_check: Duration,
    /// Read at the first check, so that a quick run costs no system call.
    cpu_at_start: Option<Duration>,
    noise_bytes: usize,
}

impl Watch {
    fn new(limit: Duration) -> Watch {
        Watch {
            limit,
            started: Instant::now(),
            next_check: TICK,
            cpu_at_start: None,
            noise_bytes: 0,
        }
    }
}

impl Process {
    /// Starts a command.
    pub fn start(host: &Host, command: &mut Command) -> Result<Process> {
        let process = Process {
            child: host.spawn(command)?,
            host: host.clone(),
            input: Vec::new(),
            sent: 0,
            output: Vec::new(),
            noise: Vec::new(),
            chunk: vec![0; 64 << 10].into(),
            cpu_taken: Duration::ZERO,
            reaped: None,
        };
        os::set_nonblocking(process.child.stdin.as_ref().context("no pipe")?)?;
        Ok(process)
    }

    /// The buffer, emptied, whose contents the next wait writes to the process's input.
    pub fn request(&mut self) -> &mut Vec<u8> {
        self.noise.clear();
        self.input.clear();
        self.sent = 0;
        &mut self.input
    }

    /// Waits for a message that follows its length, which is four bytes, little-endian.
    pub fn frame<T>(
        &mut self,
        limit: Duration,
        parse: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, Ending> {
        let mut watch = Watch::new(limit);
        loop {
            if let Some((length, rest)) = self.output.split_first_chunk()
                && let Some(message) = rest.get(..u32::from_le_bytes(*length) as usize)
            {
                let (parsed, end) = (parse(message), length.len() + message.len());
                self.output.drain(..end);
                return Ok(parsed);
            }
            self.pump_until_death(&mut watch)?;
        }
    }

    /// Waits for a line that has `marker` in it, and parses what follows. All else is noise.
    pub fn line<T>(
        &mut self,
        marker: &[u8],
        limit: Duration,
        parse: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, Ending> {
        let mut watch = Watch::new(limit);
        let mut searched = 0;
        loop {
            if !self.output.starts_with(marker) {
                let mut windows = self.output.windows(marker.len());
                let start = windows.position(|window| window == marker);
                let start = start.unwrap_or(self.output.len().saturating_sub(marker.len()));
                watch.noise_bytes += start;
                keep(&mut self.noise, self.output.drain(..start).as_slice());
            }
            if self.output.starts_with(marker) {
                if let Some(at) = self.output[searched..].iter().position(|&b| b == b'\n') {
                    let parsed = parse(&self.output[marker.len()..searched + at]);
                    self.output.drain(..=searched + at);
                    return Ok(parsed);
                }
                searched = self.output.len();
            }
            self.pump_until_death(&mut watch)?;
        }
    }

    /// Closes the process's input and waits for it to exit. Returns its status and its output.
    pub fn finish(&mut self, limit: Duration) -> Result<(ExitStatus, Vec<u8>), Ending> {
        self.child.stdin = None;
        let mut watch = Watch::new(limit);
        while self.pump(&mut watch)? {
            if self.output.len() > MAX_NOISE_BYTES {
                return Err(self.flooded());
            }
        }
        Ok((self.reap(), self.output.clone()))
    }

    /// The CPU time that it has used since the last call, or since it started.
    pub fn take_cpu_time(&mut self) -> Duration {
        let total = match self.reaped {
            Some((_, total)) => total,
            None => os::cpu_time(self.child.id()).unwrap_or_default(),
        };
        self.take_cpu_time_until(total)
    }

    /// Likewise, up to a reading that the process took of its own clock.
    pub(crate) fn take_cpu_time_until(&mut self, total: Duration) -> Duration {
        let new = total.saturating_sub(self.cpu_taken);
        self.cpu_taken += new;
        new
    }

    /// How much memory it holds.
    pub fn resident_bytes(&self) -> u64 {
        os::resident_bytes(self.child.id()).unwrap_or(0)
    }

    /// Ends the process if it still runs, and tells of its death, with its last words.
    pub fn death(&mut self) -> Ending {
        let status = self.reap();
        keep(&mut self.noise, &std::mem::take(&mut self.output));
        let noise = String::from_utf8_lossy(&self.noise);
        let lines = noise.lines().filter(|line| !line.trim().is_empty());
        let mut account = status.to_string();
        for line in lines.take(QUOTED_LINES) {
            account.push('\n');
            account.extend(line.chars().take(QUOTED_LINE_CHARS));
        }
        let noise = noise.to_lowercase();
        if status.signal().is_some_and(os::is_sent_from_outside) {
            Ending::Abandoned(format!("killed from outside, {account}"))
        } else if OUT_OF_MEMORY.iter().any(|words| noise.contains(words)) {
            Ending::Abandoned(format!("out of memory, {account}"))
        } else {
            Ending::Crashed(account)
        }
    }

    fn pump_until_death(&mut self, watch: &mut Watch) -> Result<(), Ending> {
        match self.pump(watch)? {
            true => Ok(()),
            false => Err(self.death()),
        }
    }

    /// Moves some bytes, or waits a tick. False once the process has exited and all is read.
    fn pump(&mut self, watch: &mut Watch) -> Result<bool, Ending> {
        self.write_some();
        let Child {
            stdin,
            stdout,
            stderr,
            ..
        } = &mut self.child;
        let readers = [
            stdout.as_ref().map(AsFd::as_fd),
            stderr.as_ref().map(AsFd::as_fd),
        ];
        let writer = stdin.as_ref().filter(|_| self.sent < self.input.len());
        // With both pipes closed, the exit is a moment away.
        let closed = readers.iter().all(Option::is_none);
        let patience = if closed { TICK / 20 } else { TICK };
        let [output, noise] = os::wait_for_pipes(readers, writer.map(AsFd::as_fd), patience);
        if output {
            self.output.extend(read_some(stdout, &mut self.chunk));
        }
        if noise {
            let noise = read_some(stderr, &mut self.chunk);
            watch.noise_bytes += noise.len();
            keep(&mut self.noise, noise);
        }
        // A child of the process may hold the pipes open after it is gone.
        let quiet = !output && !noise;
        if (quiet || stdout.is_none() && stderr.is_none()) && os::has_exited(self.child.id()) {
            return Ok(self.has_unread_bytes());
        }
        self.enforce(watch).map(|()| true)
    }

    fn has_unread_bytes(&self) -> bool {
        let stdout = self.child.stdout.as_ref().map(AsFd::as_fd);
        let stderr = self.child.stderr.as_ref().map(AsFd::as_fd);
        os::wait_for_pipes([stdout, stderr], None, Duration::ZERO).contains(&true)
    }

    fn write_some(&mut self) {
        if let Some(pipe) = &mut self.child.stdin
            && self.sent < self.input.len()
        {
            match pipe.write(&self.input[self.sent..]) {
                Ok(written) => self.sent += written,
                Err(error) if error.kind() == ErrorKind::BrokenPipe => self.child.stdin = None,
                Err(_) => {}
            }
        }
    }

    fn enforce(&mut self, watch: &mut Watch) -> Result<(), Ending> {
        if watch.noise_bytes > MAX_NOISE_BYTES {
            return Err(self.flooded());
        }
        let elapsed = watch.started.elapsed();
        if elapsed < watch.next_check {
            return Ok(());
        }
        watch.next_check = elapsed + TICK;
        let cpu = os::cpu_time(self.child.id()).unwrap_or_default();
        let cpu = cpu.saturating_sub(*watch.cpu_at_start.get_or_insert(cpu));
        let ending = if self.host.is_interrupted() {
            Ending::Abandoned("interrupted".into())
        } else if self.resident_bytes() > MAX_RESIDENT_BYTES {
            Ending::Abandoned(format!("it took over {} GiB", MAX_RESIDENT_BYTES >> 30))
        } else if self.output.len() > MAX_ANSWER_BYTES {
            Ending::Abandoned(format!("its answer is over {} MiB", MAX_ANSWER_BYTES >> 20))
        } else if cpu > watch.limit || elapsed / CLOCK_FACTOR > watch.limit {
            Ending::TimedOut
        } else {
            return Ok(());
        };
        self.reap();
        Err(ending)
    }

    fn flooded(&mut self) -> Ending {
        self.reap();
        Ending::Crashed("it floods its output".into())
    }

    fn reap(&mut self) -> ExitStatus {
        let (status, _) = self.reaped.get_or_insert_with(|| {
            os::kill_group(self.child.id());
            self.host.forget(&self.child);
            let cpu = os::cpu_time(self.child.id()).unwrap_or_default();
            (self.child.wait().unwrap_or_default(), cpu)
        });
        *status
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.reap();
    }
}

/// Whether a process was ended by a signal, or has the exit code of that or of a panic in Rust.
pub(crate) fn is_crash(status: ExitStatus) -> bool {
    matches!(status.code(), None | Some(101 | 128..))
}

/// Reads from a pipe that is ready, and closes it at its end.
fn read_some<'a>(pipe: &mut Option<impl Read>, chunk: &'a mut [u8]) -> &'a [u8] {
    match pipe.as_mut().map(|pipe| pipe.read(chunk)) {
        Some(Ok(length @ 1..)) => return &chunk[..length],
        Some(Err(error)) if error.kind() == ErrorKind::Interrupted => {}
        _ => *pipe = None,
    }
    &[]
}

fn keep(noise: &mut Vec<u8>, more: &[u8]) {
    noise.extend_from_slice(more);
    noise.drain(..noise.len().saturating_sub(KEPT_NOISE_BYTES));
}
