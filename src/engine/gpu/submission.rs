//! All that the card does in one attempt at a frame: tables are filled, kernels run in order, and some tables are fetched.

use std::collections::HashMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use wgpu::{BufferUsages, ErrorFilter};

use super::table::Bound;
use super::{Attempt, Card, Moment, Shader, Table, Vec3, narrow};

/// The threads of a workgroup, as in `launch.wgsl`.
pub const GROUP: u32 = 64;

/// A long attempt goes to the card in parts of this many dispatches, since a driver resets a card that stays on one for seconds.
const DISPATCHES_IN_A_PART: usize = 4096;

/// As in `launch.wgsl`. Its size is the most that any card aligns a uniform to.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Launch {
    duration: f32,
    kick: f32,
    counted: f32,
    forgiven: f32,
    gravity: Vec3,
    index: u32,
    fallen: Vec3,
    closes: u32,
    falling: Vec3,
    time: f32,
    wind: Vec3,
    seconds: f32,
    first: u32,
    count: u32,
    padding: [u32; 10],
    terms: [u8; 128],
}

/// A shader with its tables.
#[derive(Clone, Copy)]
pub struct Program(usize);

struct Dispatch {
    program: Program,
    kernel: &'static str,
    groups: u32,
}

/// What has gone to and from a card.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub submissions: u64,
    pub dispatches: u64,
    pub bytes_sent: u64,
    pub bytes_fetched: u64,
    /// From submitting until the results are there.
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
    traffic: Traffic,
    limits: wgpu::Limits,
    /// They catch what wgpu would otherwise panic at, and must be dropped in this order.
    scopes: [wgpu::ErrorScopeGuard; 3],
    encoder: wgpu::CommandEncoder,
    /// The tables of `nodes.wgsl`.
    nodes: Vec<wgpu::Buffer>,
    programs: Vec<(&'static Shader, Vec<wgpu::Buffer>)>,
    /// Of the present substep; and of each dispatch.
    launch: Launch,
    launches: Vec<Launch>,
    dispatches: Vec<Dispatch>,
    fetches: Vec<Fetch>,
    /// Why it cannot be submitted.
    failure: Option<String>,
}

struct Fetch {
    buffer: wgpu::Buffer,
    staging: wgpu::Buffer,
    bytes: u64,
}

impl<'a> Submission<'a> {
    pub fn new(card: &'a Card) -> Self {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let mut scopes = filters.map(|filter| card.device.push_error_scope(filter));
        scopes.reverse();
        Self {
            card,
            traffic: Traffic::default(),
            limits: card.device.limits(),
            scopes,
            encoder: card.device.create_command_encoder(&Default::default()),
            nodes: Vec::new(),
            programs: Vec::new(),
            launch: Launch::zeroed(),
            launches: Vec::new(),
            dispatches: Vec::new(),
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
        self.grow(&mut table.buffer, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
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

    /// Has it among the [`Results`], as the last kernel leaves it.
    pub fn fetch<T>(&mut self, table: &mut Table<T>) {
        let bytes = table.bytes();
        if let Some(buffer) = table.buffer.clone().filter(|_| bytes > 0) {
            let staging = self.grow(&mut table.staging, bytes, BufferUsages::MAP_READ);
            self.fetches.push(Fetch { buffer, staging, bytes });
            self.traffic.bytes_fetched += bytes;
        }
    }

    pub fn set_nodes(&mut self, tables: [&dyn Bound; 2]) {
        self.nodes = tables.iter().filter_map(|table| table.buffer().cloned()).collect();
    }

    /// The kernels that follow are of this kick.
    pub fn begin_kick(&mut self, attempt: &Attempt, Moment { index, substep, time }: Moment) {
        let Attempt { observer, context, .. } = attempt;
        self.launch = Launch {
            duration: substep.duration,
            kick: substep.kick,
            counted: substep.counted,
            forgiven: substep.forgiven,
            gravity: narrow(observer.gravity),
            index,
            fallen: narrow(observer.displacement(time)),
            closes: substep.closes.into(),
            falling: narrow(observer.velocity(time + 0.5 * attempt.duration())),
            time: time as f32,
            wind: narrow(context.medium.wind_at(context.time + time)),
            seconds: context.settings.seconds as f32,
            ..Launch::zeroed()
        };
    }

    /// The tables are in the order of their bindings, and must have been given their room.
    pub fn bind(&mut self, shader: &'static Shader, tables: &[&dyn Bound]) -> Program {
        let nodes = self.nodes.iter().filter(|_| shader.has_nodes);
        let buffers = || nodes.clone().chain(tables.iter().filter_map(|table| table.buffer()));
        let known = self.programs.iter().position(|own| own.0.name == shader.name && own.1.iter().eq(buffers()));
        Program(known.unwrap_or_else(|| {
            self.programs.push((shader, buffers().cloned().collect()));
            self.programs.len() - 1
        }))
    }

    /// Runs a kernel with a thread for each item. `terms` are as its shader's `Terms`.
    pub fn run(&mut self, program: Program, kernel: &'static str, items: Range<u32>, terms: impl Pod) {
        self.dispatch(Dispatch { program, kernel, groups: (items.len() as u32).div_ceil(GROUP) }, items, terms);
    }

    /// The same, with a workgroup for each.
    pub fn run_groups(&mut self, program: Program, kernel: &'static str, items: Range<u32>, terms: impl Pod) {
        self.dispatch(Dispatch { program, kernel, groups: items.len() as u32 }, items, terms);
    }

    /// Submits it, and waits. The error is for users.
    pub fn finish(mut self) -> Result<Results, String> {
        let results = match self.failure.take() {
            Some(failure) => Err(failure),
            None => self.submit(),
        };
        let errors = self.scopes.map(|scope| pollster::block_on(scope.pop()));
        match errors.into_iter().flatten().next() {
            Some(wgpu::Error::OutOfMemory { .. }) => Err(format!("{} has run out of memory", self.card.name())),
            Some(error) if results.is_ok() => Err(format!("{} failed: {error}", self.card.name())),
            _ => results,
        }
    }

    fn dispatch(&mut self, dispatch: Dispatch, items: Range<u32>, terms: impl Pod) {
        let most = self.limits.max_compute_workgroups_per_dimension;
        if dispatch.groups > most {
            self.refuse(format!("{} workgroups at once, and allows {most}", dispatch.groups));
        } else if dispatch.groups > 0 {
            let mut launch = Launch { first: items.start, count: items.len() as u32, ..self.launch };
            launch.terms[..size_of_val(&terms)].copy_from_slice(bytemuck::bytes_of(&terms));
            self.launches.push(launch);
            self.dispatches.push(dispatch);
        }
    }

    fn refuse(&mut self, need: String) {
        self.failure.get_or_insert_with(|| format!("the scene is too large for {}: it needs {need}", self.card.name()));
    }

    /// Makes a buffer anew, unless it has these bytes already.
    fn grow(&self, buffer: &mut Option<wgpu::Buffer>, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let usage = usage | BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor { label: Some("Sinew"), size, usage, mapped_at_creation: false };
        buffer.take_if(|buffer| buffer.size() < size);
        buffer.get_or_insert_with(|| self.card.device.create_buffer(&descriptor)).clone()
    }

    /// Returns the last part, which has yet to be submitted.
    fn encode_dispatches(&mut self) -> wgpu::CommandEncoder {
        let (Card { device, queue, .. }, bytes) = (self.card, bytemuck::cast_slice(&self.launches));
        let launches = self.grow(&mut None, bytes.len() as u64, BufferUsages::UNIFORM);
        queue.write_buffer(&launches, 0, bytes);
        self.traffic.bytes_sent += bytes.len() as u64;
        self.traffic.dispatches += self.dispatches.len() as u64;

        let stride = size_of::<Launch>() as u32;
        let launch = wgpu::BufferBinding { buffer: &launches, offset: 0, size: wgpu::BufferSize::new(stride.into()) };
        let new_encoder = || device.create_command_encoder(&Default::default());
        let (mut encoder, mut groups) = (std::mem::replace(&mut self.encoder, new_encoder()), HashMap::new());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (dispatch, index) in self.dispatches.iter().zip(0..) {
            if (index as usize + 1).is_multiple_of(DISPATCHES_IN_A_PART) {
                drop(pass);
                queue.submit([std::mem::replace(&mut encoder, new_encoder()).finish()]);
                pass = encoder.begin_compute_pass(&Default::default());
            }
            let (shader, tables) = &self.programs[dispatch.program.0];
            let pipeline = self.card.pipeline(shader, dispatch.kernel, tables.len());
            let group = groups.entry(dispatch.program.0).or_insert_with(|| {
                let tables = tables.iter().map(wgpu::Buffer::as_entire_binding);
                let resources = [wgpu::BindingResource::Buffer(launch.clone())].into_iter().chain(tables);
                let entries = resources.zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource });
                let (label, layout, entries) = (Some(shader.name), &pipeline.layout, &Vec::from_iter(entries));
                device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries })
            });
            pass.set_pipeline(&pipeline.compute);
            pass.set_bind_group(0, &*group, &[index * stride]);
            pass.dispatch_workgroups(dispatch.groups, 1, 1);
        }
        drop(pass);
        encoder
    }

    fn submit(&mut self) -> Result<Results, String> {
        let (mut encoder, Card { device, queue, .. }) = (self.encode_dispatches(), self.card);
        for Fetch { buffer, staging, bytes } in &self.fetches {
            encoder.copy_buffer_to_buffer(buffer, 0, staging, 0, *bytes);
        }
        let (commands, start) = (encoder.finish(), Instant::now());
        let submission_index = Some(queue.submit([commands]));
        let (sender, mapped) = mpsc::channel();
        for Fetch { staging, bytes, .. } in &self.fetches {
            let sender = sender.clone();
            staging.map_async(wgpu::MapMode::Read, ..*bytes, move |result| _ = sender.send(result.is_ok()));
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

        let view = |Fetch { staging, bytes, .. }| Ok((wgpu::Buffer::get_mapped_range(&staging, ..bytes)?, staging));
        let views: Result<_, wgpu::MapRangeError> = self.fetches.drain(..).map(view).collect();
        views.map(|views| Results { views, traffic: self.traffic }).map_err(|_| lost())
    }
}

pub struct Results {
    /// The tables that were fetched, each with its staging buffer.
    views: Vec<(wgpu::BufferView, wgpu::Buffer)>,
    pub traffic: Traffic,
}

impl Results {
    pub fn of<T: Pod>(&self, table: &Table<T>) -> &[T] {
        let own = self.views.iter().find(|(_, staging)| table.staging.as_ref() == Some(staging));
        own.map_or(&[], |(view, _)| bytemuck::cast_slice(view))
    }
}

impl Drop for Results {
    fn drop(&mut self) {
        for (view, staging) in self.views.drain(..) {
            drop(view);
            staging.unmap();
        }
    }
}
