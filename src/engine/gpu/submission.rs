//! All that the card does in one attempt at a frame: tables are filled, kernels run in order, and some tables are fetched.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use wgpu::{BufferUsages, MapMode};

use super::card::Watch;
use super::schedule::{Kernel, Schedule};
use super::table::Bound;
use super::{Attempt, Card, Moment, Program, Shader, Table};
use crate::engine::Executor;

/// The threads of a workgroup, as in `launch.wgsl`.
const GROUP: u32 = 64;

/// A thread fills this many rows of a table at a time.
const ROWS_IN_A_RUN: usize = 2048;

/// What has gone to and from a card.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub submissions: u64,
    pub dispatches: u64,
    pub bytes_sent: u64,
    pub bytes_fetched: u64,
    /// On its queue, and then for the results.
    pub waiting: Duration,
}

impl Traffic {
    pub(in crate::engine) fn add(&mut self, other: Self) {
        self.submissions += other.submissions;
        self.dispatches += other.dispatches;
        self.bytes_sent += other.bytes_sent;
        self.bytes_fetched += other.bytes_fetched;
        self.waiting += other.waiting;
    }
}

pub struct Submission<'a> {
    card: &'a Card,
    executor: Executor<'a>,
    traffic: Traffic,
    limits: wgpu::Limits,
    watch: Watch,
    /// Of what comes before the kernels.
    encoder: wgpu::CommandEncoder,
    /// The tables of `nodes.wgsl`.
    nodes: Vec<wgpu::Buffer>,
    schedule: Schedule,
    /// Those that have been filled.
    inboxes: Vec<wgpu::Buffer>,
    fetches: Vec<Fetch>,
    /// Why it cannot be submitted.
    failure: Option<String>,
}

struct Fetch {
    buffer: wgpu::Buffer,
    outbox: wgpu::Buffer,
    bytes: u64,
}

impl<'a> Submission<'a> {
    pub fn new(card: &'a Card, executor: Executor<'a>) -> Self {
        Self {
            card,
            executor,
            traffic: Traffic::default(),
            limits: card.device.limits(),
            watch: card.watch(),
            encoder: card.device.create_command_encoder(&Default::default()),
            nodes: Vec::new(),
            schedule: Schedule::new(),
            inboxes: Vec::new(),
            fetches: Vec::new(),
            failure: None,
        }
    }

    /// Gives a table room for this many rows, whose contents are not known.
    pub fn reserve<T>(&mut self, table: &mut Table<T>, count: usize) {
        // A buffer that is bound must have a row.
        let bytes = (count.max(1) * size_of::<T>()) as u64;
        let most = self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size);
        if bytes > most {
            *table = Table::default();
            return self.refuse(format!("a buffer of {} MB, and allows {} MB", bytes >> 20, most >> 20));
        }
        table.count = count as u32;
        self.grow(&mut table.buffer, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
    }

    pub fn write<T: Pod>(&mut self, table: &mut Table<T>, rows: &[T]) {
        self.write_start(table, rows, rows.len());
    }

    /// Gives it room for `count` rows, of which these are the first.
    pub fn write_start<T: Pod>(&mut self, table: &mut Table<T>, rows: &[T], count: usize) {
        self.reserve(table, count);
        if let Some(buffer) = table.buffer.as_ref().filter(|_| !rows.is_empty()) {
            self.card.queue.write_buffer(buffer, 0, bytemuck::cast_slice(rows));
            self.traffic.bytes_sent += size_of_val(rows) as u64;
        }
    }

    /// A new table of these.
    pub fn table<T: Pod>(&mut self, rows: &[T]) -> Table<T> {
        let mut table = Table::default();
        self.write(&mut table, rows);
        table
    }

    /// Fills it with this many rows of zeros.
    pub fn clear<T>(&mut self, table: &mut Table<T>, count: u32) {
        self.reserve(table, count as usize);
        table.buffer.iter().for_each(|buffer| self.encoder.clear_buffer(buffer, 0, None));
    }

    /// For a long table that changes in every attempt. Threads make its rows, and put them where the card can read them.
    pub fn fill<T: Pod>(&mut self, table: &mut Table<T>, count: usize, row: impl Fn(usize) -> T + Sync) {
        self.reserve(table, count);
        let bytes = table.bytes();
        let Some(buffer) = table.buffer.as_ref().filter(|_| bytes > 0) else { return };
        let inbox = self.grow(&mut table.inbox, bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        let mut runs = Vec::from_iter((0..count).step_by(ROWS_IN_A_RUN));
        self.executor.for_each(&mut runs[..], |&mut first| {
            let rows = Vec::from_iter((first..count.min(first + ROWS_IN_A_RUN)).map(&row));
            let start = (first * size_of::<T>()) as u64;
            // It is not mapped if the device is lost or has no memory, and then submitting fails.
            if let Ok(mut view) = inbox.get_mapped_range_mut(start..start + size_of_val(&rows[..]) as u64) {
                view.copy_from_slice(bytemuck::cast_slice(&rows));
            }
        });
        self.encoder.copy_buffer_to_buffer(&inbox, 0, buffer, 0, bytes);
        self.inboxes.push(inbox);
        self.traffic.bytes_sent += bytes;
    }

    /// Has it among the [`Results`], as the last kernel leaves it.
    pub fn fetch<T>(&mut self, table: &mut Table<T>) {
        self.fetch_start(table, table.count);
    }

    /// The same, of only its first rows.
    pub fn fetch_start<T>(&mut self, table: &mut Table<T>, count: u32) {
        let bytes = u64::from(count) * size_of::<T>() as u64;
        if let Some(buffer) = table.buffer.clone().filter(|_| bytes > 0) {
            let outbox = self.grow(&mut table.outbox, bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            self.fetches.push(Fetch { buffer, outbox, bytes });
            self.traffic.bytes_fetched += bytes;
        }
    }

    pub fn set_nodes(&mut self, tables: [&dyn Bound; 2]) {
        self.nodes = tables.iter().filter_map(|table| table.buffer().cloned()).collect();
    }

    /// The kernels that follow are of this kick.
    pub fn begin_kick(&mut self, attempt: &Attempt, now: Moment) {
        self.schedule.begin_kick(attempt, now);
    }

    /// The tables are in the order of their bindings, and must have been given their room.
    pub fn bind(&mut self, shader: &'static Shader, tables: &[&dyn Bound]) -> Program {
        let nodes = self.nodes.iter().filter(|_| shader.has_nodes);
        self.schedule.bind(shader, nodes.chain(tables.iter().filter_map(|table| table.buffer())))
    }

    /// Runs a kernel with a thread for each item. `terms` are as its shader's `Terms`.
    pub fn run(&mut self, program: Program, kernel: &'static str, items: Range<u32>, terms: impl Pod) {
        let groups = (items.len() as u32).div_ceil(GROUP);
        self.dispatch(Kernel { program, name: kernel }, groups, items, bytemuck::bytes_of(&terms));
    }

    /// The same, with a workgroup for each.
    pub fn run_groups(&mut self, program: Program, kernel: &'static str, items: Range<u32>, terms: impl Pod) {
        self.dispatch(Kernel { program, name: kernel }, items.len() as u32, items, bytemuck::bytes_of(&terms));
    }

    /// Submits it, and waits. The error is for users.
    pub fn finish(mut self) -> Result<Results, String> {
        let results = match self.failure.take() {
            Some(failure) => Err(failure),
            None => self.start().and_then(|()| self.wait()),
        };
        match self.watch.end() {
            Some(error) if results.is_ok() || matches!(error, wgpu::Error::OutOfMemory { .. }) => {
                Err(self.card.explain(error))
            }
            _ => results,
        }
    }

    fn dispatch(&mut self, kernel: Kernel, groups: u32, items: Range<u32>, terms: &[u8]) {
        let most = self.limits.max_compute_workgroups_per_dimension;
        if groups > most {
            self.refuse(format!("{groups} workgroups at once, and allows {most}"));
        } else if groups > 0 {
            self.schedule.add(kernel, groups, items, terms);
        }
    }

    fn refuse(&mut self, need: String) {
        self.failure.get_or_insert_with(|| format!("the scene is too large for {}: it needs {need}", self.card.name()));
    }

    /// Makes a buffer anew, unless it has these bytes already.
    fn grow(&self, buffer: &mut Option<wgpu::Buffer>, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor { label: Some("Sinew"), size, usage, mapped_at_creation };
        buffer.take_if(|buffer| buffer.size() < size);
        buffer.get_or_insert_with(|| self.card.device.create_buffer(&descriptor)).clone()
    }

    /// Sends the tables, which are on their way while the kernels are encoded, and then those.
    fn start(&mut self) -> Result<(), String> {
        let (Card { device, queue, .. }, bytes) = (self.card, self.schedule.launches());
        let launches = self.grow(&mut None, bytes.len() as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        queue.write_buffer(&launches, 0, bytes);
        self.traffic.bytes_sent += bytes.len() as u64;
        self.traffic.dispatches += self.schedule.dispatch_count() as u64;
        self.inboxes.iter().for_each(wgpu::Buffer::unmap);
        let filling = std::mem::replace(&mut self.encoder, device.create_command_encoder(&Default::default()));
        queue.submit([filling.finish()]);
        let submitted = self.schedule.submit(self.card, &launches, self.executor);
        self.traffic.waiting += submitted.map_err(|error| self.card.explain(error))?;
        Ok(())
    }

    /// For the tables that are fetched, and until the inboxes can be filled again.
    fn wait(&mut self) -> Result<Results, String> {
        let (Card { device, queue, .. }, start) = (self.card, Instant::now());
        let mut encoder = device.create_command_encoder(&Default::default());
        for Fetch { buffer, outbox, bytes } in &self.fetches {
            encoder.copy_buffer_to_buffer(buffer, 0, outbox, 0, *bytes);
        }
        let submission_index = Some(queue.submit([encoder.finish()]));
        let (sender, mapped) = mpsc::channel();
        let outboxes = self.fetches.iter().map(|fetch| (&fetch.outbox, MapMode::Read));
        for (buffer, mode) in outboxes.chain(self.inboxes.iter().map(|inbox| (inbox, MapMode::Write))) {
            let sender = sender.clone();
            buffer.map_async(mode, .., move |result| _ = sender.send(result.is_ok()));
        }
        drop(sender);
        let lost = || format!("{} was lost", self.card.name());
        // A buffer of a device that is lost fails at once, and waiting for that device would panic.
        let mut early = mapped.try_iter();
        (early.all(|is_mapped| is_mapped)).then_some(()).ok_or_else(lost)?;
        // So would one that is lost while it works.
        let wait = AssertUnwindSafe(|| device.poll(wgpu::PollType::Wait { submission_index, timeout: None }));
        catch_unwind(wait).ok().and_then(Result::ok).ok_or_else(lost)?;
        // Another thread's poll may have taken these, and be about to call them.
        mapped.iter().all(|is_mapped| is_mapped).then_some(()).ok_or_else(lost)?;
        self.traffic.submissions += 1;
        self.traffic.waiting += start.elapsed();

        let view = |Fetch { outbox, bytes, .. }| Ok((wgpu::Buffer::get_mapped_range(&outbox, ..bytes)?, outbox));
        let views: Result<_, wgpu::MapRangeError> = self.fetches.drain(..).map(view).collect();
        views.map(|views| Results { views, traffic: self.traffic }).map_err(|_| lost())
    }
}

pub struct Results {
    /// The tables that were fetched, each with its outbox.
    views: Vec<(wgpu::BufferView, wgpu::Buffer)>,
    pub traffic: Traffic,
}

impl Results {
    pub fn of<T: Pod>(&self, table: &Table<T>) -> &[T] {
        let own = self.views.iter().find(|(_, outbox)| table.outbox.as_ref() == Some(outbox));
        own.map_or(&[], |(view, _)| bytemuck::cast_slice(view))
    }
}

impl Drop for Results {
    fn drop(&mut self) {
        for (view, outbox) in self.views.drain(..) {
            drop(view);
            outbox.unmap();
        }
    }
}
