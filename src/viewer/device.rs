//! Opens a window or an offscreen surface, or says what is missing.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use kiss3d::context::Context;
use kiss3d::window::{CanvasSetup, NumSamples, OffscreenSurface, Window};

use crate::{Error, Result};

const NO_DISPLAY: &str = "there is no display to open a window on. Run Sinew in a desktop session, or under \
    `xvfb-run`; `sinew run` and `sinew render` need no display";

const NO_ADAPTER: &str = "there is no graphics adapter. Install a Vulkan driver; on Debian or Ubuntu, \
    `apt install mesa-vulkan-drivers libvulkan1` gives one that needs no GPU";

const WINDOW_ADVICE: &str = "Check that DISPLAY or WAYLAND_DISPLAY names a running display. On Debian or Ubuntu, a \
    window also needs `apt install libxkbcommon-x11-0 libxcursor1 libxi6 libxrandr2`";

pub fn window(title: &str, width: u32, height: u32) -> Result<Window> {
    let named = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    if cfg!(all(unix, not(target_vendor = "apple")))
        && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(named)
    {
        return Err(Error::Graphics(NO_DISPLAY.to_owned()));
    }
    // Without a GPU, smoothing the edges would halve the frame rate.
    let setup = setup(if find_adapter()? == wgpu::DeviceType::Cpu { NumSamples::One } else { NumSamples::Four });
    on_kept_device(Window::new_with_setup(title, width, height, setup))
        .map_err(|why| Error::Graphics(format!("cannot open a window ({why}). {WINDOW_ADVICE}")))
}

pub fn offscreen(width: u32, height: u32) -> Result<OffscreenSurface> {
    find_adapter()?;
    on_kept_device(OffscreenSurface::with_setup(width, height, setup(NumSamples::Four)))
        .map_err(|why| Error::Graphics(format!("cannot use the graphics adapter ({why})")))
}

fn setup(samples: NumSamples) -> CanvasSetup {
    CanvasSetup { samples, ..CanvasSetup::default() }
}

fn find_adapter() -> Result<wgpu::DeviceType> {
    let instance = wgpu::Instance::default();
    let adapter = kiss3d::pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions::default()));
    // Through OpenGL, pictures come out black with no error.
    let usable = adapter.ok().map(|adapter| adapter.get_info()).filter(|info| info.backend != wgpu::Backend::Gl);
    usable.map(|info| info.device_type).ok_or_else(|| Error::Graphics(NO_ADAPTER.to_owned()))
}

/// kiss3d destroys its device with a thread's last window, but keeps things that it made on it, so the next window would fail.
/// Instead, all windows share the first one's device, and each thread counts one more window than it has.
fn on_kept_device<T>(opening: impl Future<Output = T>) -> std::result::Result<T, String> {
    static KEPT: Mutex<Option<Context>> = Mutex::new(None);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if !Context::is_initialized() {
        Context::increment_window_count();
        if let Some(Context { instance, device, queue, adapter, surface_format }) = &*kept {
            let (instance, device) = (wgpu::Instance::clone(instance), wgpu::Device::clone(device));
            Context::init(instance, device, wgpu::Queue::clone(queue), wgpu::Adapter::clone(adapter), *surface_format);
        }
    }
    let opened = without_panic(opening);
    if kept.is_none() && Context::is_initialized() {
        *kept = Some(Context::get());
    }
    opened
}

/// kiss3d and winit report a dead display or a missing library only by panicking, and a process
/// gets one try at an event loop, so those cannot be probed for first.
fn without_panic<T>(opening: impl Future<Output = T>) -> std::result::Result<T, String> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let opened = panic::catch_unwind(AssertUnwindSafe(|| kiss3d::pollster::block_on(opening)));
    panic::set_hook(hook);
    opened.map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        message.and_then(|message| message.split(':').next()).unwrap_or("no reason given").to_lowercase()
    })
}
