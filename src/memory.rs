//! Whether there is memory for something, asked before it is made. Past its memory a process is killed, with no error to catch.

use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// Asking takes longer than making anything smaller than this, in bytes.
const NOT_WORTH_ASKING: f64 = 32e6;

/// The error says how much is needed, and how much there is.
pub fn check(bytes: f64) -> Result<(), String> {
    if bytes < NOT_WORTH_ASKING {
        return Ok(());
    }
    match available() {
        Some(available) if bytes > available as f64 => {
            let [needed, available] = [bytes, available as f64].map(|bytes| bytes / 1e9);
            Err(format!("needs about {needed:.2} GB of memory, and {available:.2} GB is available"))
        }
        _ => Ok(()),
    }
}

/// In bytes: the least that the machine, its container and the process's own limits leave. `None` where that is not known.
fn available() -> Option<u64> {
    if !sysinfo::IS_SUPPORTED_SYSTEM {
        return None;
    }
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::everything());
    let of_machine = Some(system.available_memory() + system.free_swap()).filter(|_| system.total_memory() > 0);
    // What a container uses to cache files is given back when it is needed.
    let of_container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss) + limits.free_swap);

    let own = Pid::from_u32(std::process::id());
    let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, only_memory);
    let of_process = system.process(own).and_then(left_to);
    [of_machine, of_container, of_process].into_iter().flatten().min()
}

/// By `ulimit -v` and `ulimit -d`.
#[cfg(unix)]
fn left_to(process: &sysinfo::Process) -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    let left = |resource: Resource, used: u64| Some(getrlimit(resource).current?.saturating_sub(used));
    [left(Resource::As, process.virtual_memory()), left(Resource::Data, process.memory())].into_iter().flatten().min()
}

#[cfg(not(unix))]
fn left_to(_: &sysinfo::Process) -> Option<u64> {
    None
}
