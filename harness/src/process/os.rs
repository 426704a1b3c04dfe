//! The harness's calls to the operating system.

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::time::{ClockId, clock_getcpuclockid};
use nix::unistd::{Pid, SysconfVar, dup, dup2_stdout, sysconf};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGXCPU, SIGXFSZ};
use std::fs::{File, read_to_string};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

fn pid(id: u32) -> Pid {
    Pid::from_raw(id as i32)
}

/// The CPU time of this process, all threads together.
pub fn own_cpu_time() -> Duration {
    let now = ClockId::CLOCK_PROCESS_CPUTIME_ID.now();
    now.map_or(Duration::ZERO, Duration::from)
}

/// The CPU time of a child that has not been reaped, all threads together.
pub fn cpu_time(child: u32) -> Option<Duration> {
    let clock = clock_getcpuclockid(pid(child)).ok()?;
    clock.now().ok().map(Duration::from)
}

pub fn resident_bytes(child: u32) -> Option<u64> {
    let sizes = read_to_string(format!("/proc/{child}/statm")).ok()?;
    let pages: u64 = sizes.split(' ').nth(1)?.parse().ok()?;
    Some(pages * sysconf(SysconfVar::PAGE_SIZE).ok()?? as u64)
}

/// The machine's memory, or the container's share of it.
pub fn usable_memory() -> u64 {
    let machine = nix::sys::sysinfo::sysinfo().map_or(u64::MAX, |info| info.ram_total());
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = groups.lines().find_map(|line| line.strip_prefix("0::"));
    let ancestors = std::path::Path::new(group.unwrap_or("/")).ancestors();
    let limits = ancestors.filter_map(|group| {
        let limit = read_to_string(format!("/sys/fs/cgroup{}/memory.max", group.display()));
        limit.ok()?.trim().parse().ok()
    });
    limits.fold(machine, u64::min)
}

pub fn cpu_features() -> String {
    let processors = read_to_string("/proc/cpuinfo").unwrap_or_default();
    let mut fields = processors.lines().filter_map(|line| line.split_once(':'));
    let features = fields.find(|(name, _)| matches!(name.trim(), "flags" | "Features"));
    features.map_or("", |(_, list)| list.trim()).into()
}

/// Children inherit this, and a campaign may crash thousands of them.
pub fn disable_core_dumps() -> io::Result<()> {
    let (_, hard) = getrlimit(Resource::RLIMIT_CORE)?;
    Ok(setrlimit(Resource::RLIMIT_CORE, 0, hard)?)
}

/// For a worker that runs wrong code on purpose. Its executable memory counts as a file.
#[cfg(feature = "core")]
pub fn confine_worker() -> io::Result<()> {
    let limits = [
        (Resource::RLIMIT_CPU, 600),
        (Resource::RLIMIT_FSIZE, 256 << 20),
        (Resource::RLIMIT_NOFILE, 32),
    ];
    for (resource, most) in limits {
        let most = getrlimit(resource)?.0.min(most);
        setrlimit(resource, most, most)?;
    }
    Ok(nix::sys::prctl::set_no_new_privs()?)
}

/// A worker takes three descriptors, so the usual 1024 do not last on a large machine.
pub fn raise_open_file_limit() -> io::Result<()> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let wanted = soft.max(hard.min(1 << 16));
    Ok(setrlimit(Resource::RLIMIT_NOFILE, wanted, hard)?)
}

pub fn set_nonblocking(pipe: impl AsFd) -> io::Result<()> {
    fcntl(pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok(())
}

/// Waits until one of `readers` can be read or `writer` written, and says which readers can.
pub fn wait_for_pipes(
    readers: [Option<BorrowedFd<'_>>; 2],
    writer: Option<BorrowedFd<'_>>,
    patience: Duration,
) -> [bool; 2] {
    let reads = readers.iter().flatten();
    let reads = reads.map(|&pipe| PollFd::new(pipe, PollFlags::POLLIN));
    let write = writer.map(|pipe| PollFd::new(pipe, PollFlags::POLLOUT));
    let mut pipes: Vec<_> = reads.chain(write).collect();
    let patience = PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX);
    // After an interruption no pipe is marked, and the caller waits again.
    let _ = poll(&mut pipes, patience);
    let mut ready = pipes.iter().map(|pipe| pipe.any() != Some(false));
    readers.map(|reader| reader.is_some() && ready.next() == Some(true))
}

/// Whether a child has ended. It is not reaped, so its id and its CPU time stay valid.
pub fn has_exited(child: u32) -> bool {
    let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    waitid(Id::Pid(pid(child)), flags) != Ok(WaitStatus::StillAlive)
}

/// Kills the group that a child leads, if any of it is left.
pub fn kill_group(child: u32) {
    let _ = killpg(pid(child), Signal::SIGKILL);
}

/// Whether a signal comes from a user, a scheduler or a limit on resources, not from a bug.
pub fn is_sent_from_outside(signal: i32) -> bool {
    [SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGXCPU, SIGXFSZ].contains(&signal)
}

/// Gives this process the name under which `top` lists it.
pub fn set_name(name: &std::ffi::CStr) -> io::Result<()> {
    Ok(nix::sys::prctl::set_name(name)?)
}

/// Returns standard output for private use, and sends whatever else is printed to standard error.
pub fn take_stdout() -> io::Result<File> {
    let private = dup(io::stdout())?;
    dup2_stdout(io::stderr())?;
    Ok(private.into())
}

/// Makes Ctrl-C and SIGTERM set `flag`. A second Ctrl-C has its usual effect.
pub fn catch_stop_signals(flag: &Arc<AtomicBool>) -> io::Result<()> {
    // `timeout` and schedulers send SIGTERM to a process and to its group, so it may come twice.
    signal_hook::flag::register_conditional_default(SIGINT, flag.clone())?;
    signal_hook::flag::register(SIGINT, flag.clone())?;
    signal_hook::flag::register(SIGTERM, flag.clone())?;
    Ok(())
}

/// Makes a write past the limit on file size fail like any other, where it would kill the process.
pub fn survive_file_size_limit() -> io::Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false))).map(drop)
}
