//! The kernels of a submission, in order, and their encoding as commands.

use std::ops::Range;
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};

use super::{Attempt, Card, Moment, Shader, Vec3, narrow};
use crate::engine::{Executor, Hysteresis};

/// Encoding a dispatch takes the host about as long as running a small one takes the card. So they go in parts of this many, which
/// threads encode side by side while the card runs those before. It also keeps a driver from resetting a card that seems stuck.
const DISPATCHES_IN_A_PART: usize = 64;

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
    has_hysteresis: u32,
    softening: f32,
    plasticity: f32,
    creep: f32,
    recovery: f32,
    padding: [u32; 5],
    terms: [u8; 128],
}

/// A shader with its tables.
#[derive(Clone, Copy, PartialEq)]
pub struct Program(usize);

struct Binding {
    shader: &'static Shader,
    tables: Vec<wgpu::Buffer>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Kernel {
    pub program: Program,
    pub name: &'static str,
}

struct Dispatch {
    /// Among the schedule's.
    kernel: usize,
    groups: u32,
}

pub struct Schedule {
    /// Of each program.
    bindings: Vec<Binding>,
    /// Each is here once.
    kernels: Vec<Kernel>,
    /// Of the present kick; and of each dispatch.
    launch: Launch,
    launches: Vec<Launch>,
    dispatches: Vec<Dispatch>,
}

/// Some dispatches, and what encoding them gave.
struct Part {
    dispatches: Range<usize>,
    commands: Option<wgpu::CommandBuffer>,
    error: Option<wgpu::Error>,
}

impl Schedule {
    pub fn new() -> Self {
        let (bindings, kernels, launches, dispatches) = Default::default();
        Self { bindings, kernels, launch: Launch::zeroed(), launches, dispatches }
    }

    pub fn dispatch_count(&self) -> usize {
        self.dispatches.len()
    }

    /// What all the dispatches are told.
    pub fn launches(&self) -> &[u8] {
        bytemuck::cast_slice(&self.launches)
    }

    pub fn begin_kick(&mut self, attempt: &Attempt, Moment { index, substep, time }: Moment) {
        let Attempt { observer, method, context, .. } = attempt;
        let Hysteresis { softening, plasticity, creep, recovery, .. } =
            method.hysteresis.unwrap_or_default().until(substep);
        self.launch = Launch {
            duration: substep.duration,
            kick: substep.kick,
            counted: substep.counted,
            forgiven: substep.forgiven,
            gravity: narrow(observer.gravity),
            index,
            fallen: narrow(observer.displacement(time)),
            closes: substep.closes().into(),
            falling: narrow(observer.velocity(time + 0.5 * attempt.duration())),
            time: time as f32,
            wind: narrow(context.medium.wind_at(context.time + time)),
            seconds: context.settings.seconds as f32,
            has_hysteresis: method.hysteresis.is_some().into(),
            softening,
            plasticity,
            creep,
            recovery,
            ..Launch::zeroed()
        };
    }

    pub fn bind<'a>(
        &mut self,
        shader: &'static Shader,
        tables: impl Iterator<Item = &'a wgpu::Buffer> + Clone,
    ) -> Program {
        let is_same = |own: &Binding| own.shader.name == shader.name && own.tables.iter().eq(tables.clone());
        Program(self.bindings.iter().position(is_same).unwrap_or_else(|| {
            self.bindings.push(Binding { shader, tables: tables.cloned().collect() });
            self.bindings.len() - 1
        }))
    }

    pub fn add(&mut self, kernel: Kernel, groups: u32, items: Range<u32>, terms: &[u8]) {
        let kernel = self.kernels.iter().position(|&own| own == kernel).unwrap_or_else(|| {
            self.kernels.push(kernel);
            self.kernels.len() - 1
        });
        let mut launch = Launch { first: items.start, count: items.len() as u32, ..self.launch };
        launch.terms[..terms.len()].copy_from_slice(terms);
        self.launches.push(launch);
        self.dispatches.push(Dispatch { kernel, groups });
    }

    /// Gives the card all the dispatches. The buffer must have their [`launches`](Self::launches). Returns how long the queue took.
    pub fn submit(&self, card: &Card, launches: &wgpu::Buffer, executor: Executor) -> Result<Duration, wgpu::Error> {
        let watch = card.watch();
        let bind_groups = Vec::from_iter(self.bindings.iter().enumerate().map(|(program, binding)| {
            let is_run = self.kernels.iter().any(|kernel| kernel.program.0 == program);
            is_run.then(|| binding.group(card, launches))
        }));
        let pipelines = Vec::from_iter(self.kernels.iter().map(|kernel| {
            let Binding { shader, tables } = &self.bindings[kernel.program.0];
            card.pipeline(shader, kernel.name, tables.len())
        }));
        watch.end().map_or(Ok(()), Err)?;

        let encode = |part: &mut Part| {
            let (watch, mut encoder) = (card.watch(), card.device.create_command_encoder(&Default::default()));
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for index in part.dispatches.clone() {
                let Dispatch { kernel, groups } = self.dispatches[index];
                let launch = (index * size_of::<Launch>()) as u32;
                pass.set_pipeline(&pipelines[kernel]);
                pass.set_bind_group(0, bind_groups[self.kernels[kernel].program.0].as_ref(), &[launch]);
                pass.dispatch_workgroups(groups, 1, 1);
            }
            drop(pass);
            part.commands = Some(encoder.finish());
            part.error = watch.end();
        };

        let count = self.dispatches.len();
        let part = |first: usize| Part {
            dispatches: first..count.min(first + DISPATCHES_IN_A_PART),
            commands: None,
            error: None,
        };
        let mut parts = Vec::from_iter((0..count).step_by(DISPATCHES_IN_A_PART).map(part));
        let mut queueing = Duration::ZERO;
        for wave in parts.chunks_mut(executor.team_size()) {
            executor.for_each(&mut *wave, encode);
            wave.iter_mut().find_map(|part| part.error.take()).map_or(Ok(()), Err)?;
            let start = Instant::now();
            card.queue.submit(wave.iter_mut().filter_map(|part| part.commands.take()));
            queueing += start.elapsed();
        }
        Ok(queueing)
    }
}

impl Binding {
    fn group(&self, card: &Card, launches: &wgpu::Buffer) -> wgpu::BindGroup {
        let size = wgpu::BufferSize::new(size_of::<Launch>() as u64);
        let launch = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: launches, offset: 0, size });
        let resources = [launch].into_iter().chain(self.tables.iter().map(wgpu::Buffer::as_entire_binding));
        card.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(self.shader.name),
            layout: &card.layout(self.shader, self.tables.len()),
            entries: &Vec::from_iter(
                resources.zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }),
            ),
        })
    }
}
