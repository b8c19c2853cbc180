//! A wgpu device, and the kernels that have been compiled for it.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError};

use wgpu::ErrorFilter;

/// The most tables that a shader has, which is what WebGPU promises.
const MOST_TABLES: u32 = 8;

/// Through OpenGL, the kernels run without an error but miss their colliders.
const BACKENDS: wgpu::Backends = wgpu::Backends::PRIMARY;

/// Some kernels, and the tables that they share.
pub struct Shader {
    pub name: &'static str,
    /// They are joined, after `launch.wgsl`, and must have a struct named `Terms`.
    pub sources: &'static [&'static str],
    /// The figures that it shares with the CPU's code.
    pub constants: &'static [(&'static str, f64)],
    /// Whether it has `nodes.wgsl`. Its own tables are then bound from 3, and otherwise from 1.
    pub has_nodes: bool,
}

impl Shader {
    fn source(&self) -> String {
        let mut source = include_str!("launch.wgsl").to_owned();
        source += if self.has_nodes { include_str!("nodes.wgsl") } else { "" };
        source.extend(self.sources.iter().copied());
        self.constants.iter().for_each(|(name, value)| _ = writeln!(source, "const {name} = {value:e};"));
        source
    }
}

/// A shader, and those of its kernels that have been asked for.
struct Compiled {
    module: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
    kernels: HashMap<&'static str, wgpu::ComputePipeline>,
}

pub struct Card {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// By name.
    shaders: Mutex<HashMap<&'static str, Compiled>>,
}

/// The card that worlds use unless they are lent one. Opening it and compiling its kernels are too slow to do for each.
static SHARED: Mutex<Option<Arc<Card>>> = Mutex::new(None);

impl Card {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self, String> {
        let (wgpu::AdapterInfo { name, backend, .. }, limits) = (device.adapter_info(), device.limits());
        if !BACKENDS.contains(backend.into()) {
            return Err(format!("{name} is opened through {backend}, and Sinew needs Vulkan, Metal or DirectX 12"));
        }
        let tables = limits.max_storage_buffers_per_shader_stage;
        if tables < MOST_TABLES {
            return Err(format!("{name} allows a shader {tables} storage buffers, and Sinew needs {MOST_TABLES}"));
        }
        Ok(Self { device, queue, shaders: Mutex::default() })
    }

    /// The machine's fastest, with all that its limits allow.
    pub fn shared() -> Result<Arc<Self>, String> {
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(card) = &*shared {
            return Ok(card.clone());
        }
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        descriptor.backends &= BACKENDS;
        let instance = wgpu::Instance::new(descriptor);
        let wanted = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&wanted))
            .map_err(|_| "there is no graphics adapter; install a Vulkan, Metal or DirectX 12 driver")?;
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| format!("{} cannot be opened: {error}", adapter.get_info().name))?;
        // The next step to ask then opens it anew.
        device.set_device_lost_callback(|_, _| _ = SHARED.try_lock().map(|mut shared| shared.take()));
        Ok(shared.insert(Arc::new(Self::new(device, queue)?)).clone())
    }

    pub fn name(&self) -> String {
        self.device.adapter_info().name
    }

    /// Catches what wgpu would otherwise panic at, on this thread, until the watch ends.
    pub fn watch(&self) -> Watch {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let mut scopes = filters.map(|filter| self.device.push_error_scope(filter));
        scopes.reverse();
        Watch { scopes }
    }

    /// What went wrong, in words for users.
    pub fn explain(&self, error: wgpu::Error) -> String {
        match error {
            wgpu::Error::OutOfMemory { .. } => format!("{} has run out of memory", self.name()),
            _ => format!("{} failed: {error}", self.name()),
        }
    }

    /// Of a shader that has this many tables.
    pub fn layout(&self, shader: &Shader, tables: usize) -> wgpu::BindGroupLayout {
        let mut shaders = self.shaders.lock().unwrap_or_else(PoisonError::into_inner);
        shaders.entry(shader.name).or_insert_with(|| self.compile(shader, tables)).layout.clone()
    }

    /// One kernel of such a shader.
    pub fn pipeline(&self, shader: &Shader, kernel: &'static str, tables: usize) -> wgpu::ComputePipeline {
        let mut shaders = self.shaders.lock().unwrap_or_else(PoisonError::into_inner);
        let Compiled { module, layout, kernels } =
            shaders.entry(shader.name).or_insert_with(|| self.compile(shader, tables));
        let (device, label) = (&self.device, Some(shader.name));
        let whole = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(layout)], immediate_size: 0 };
        let link = || {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&whole)),
                module,
                entry_point: Some(kernel),
                // No kernel reads a workgroup's memory before it has written it.
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            })
        };
        kernels.entry(kernel).or_insert_with(link).clone()
    }

    fn compile(&self, shader: &Shader, tables: usize) -> Compiled {
        let (device, label) = (&self.device, Some(shader.name));
        let entry = |binding: u32| {
            let is_launch = binding == 0;
            let ty = match is_launch {
                true => wgpu::BufferBindingType::Uniform,
                false => wgpu::BufferBindingType::Storage { read_only: false },
            };
            wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: is_launch, min_binding_size: None },
                count: None,
            }
        };
        let entries = &Vec::from_iter((0..=tables as u32).map(entry));
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
        let source = wgpu::ShaderSource::Wgsl(shader.source().into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        Compiled { module, layout, kernels: HashMap::new() }
    }
}

pub struct Watch {
    /// They must be dropped in this order.
    scopes: [wgpu::ErrorScopeGuard; 3],
}

impl Watch {
    /// The first error that it caught.
    pub fn end(self) -> Option<wgpu::Error> {
        self.scopes.map(|scope| pollster::block_on(scope.pop())).into_iter().flatten().next()
    }
}
