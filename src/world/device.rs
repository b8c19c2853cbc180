//! The GPU that a world steps on, and what is left to the CPU.

use super::World;
use crate::engine::Accelerator;
#[cfg(feature = "gpu")]
use crate::engine::{Card, GpuSolver, Traffic};
use crate::error::{Error, Result};

/// A warning names no more bodies than this for one hindrance.
const MOST_NAMED: usize = 8;

/// It is opened by the first step that needs it. A clone has the same card, but buffers of its own.
#[derive(Default)]
pub struct Gpu {
    #[cfg(feature = "gpu")]
    solver: Option<GpuSolver>,
    #[cfg(feature = "gpu")]
    is_lent: bool,
}

#[cfg(feature = "gpu")]
impl Gpu {
    /// For the coming frame.
    pub fn accelerator(&mut self) -> Result<&dyn Accelerator> {
        let kept = self.solver.take().filter(|solver| self.is_lent || solver.failure().is_none());
        let solver = kept.map_or_else(|| Card::shared().map(GpuSolver::new), Ok).map_err(Error::Gpu)?;
        let solver = self.solver.insert(solver);
        solver.begin_frame();
        Ok(solver)
    }
}

#[cfg(not(feature = "gpu"))]
impl Gpu {
    pub fn accelerator(&mut self) -> Result<&dyn Accelerator> {
        Err(Error::Gpu("this build has no `gpu` feature".into()))
    }
}

impl Clone for Gpu {
    fn clone(&self) -> Self {
        Self {
            #[cfg(feature = "gpu")]
            solver: self.solver.as_ref().map(|solver| GpuSolver::new(solver.card.clone())),
            #[cfg(feature = "gpu")]
            is_lent: self.is_lent,
        }
    }
}

#[cfg(feature = "gpu")]
impl World {
    /// Has the world and its clones use a device of the host's own, when their [`Solver::device`](crate::Solver::device) is the GPU.
    /// Otherwise they share one that Sinew opens. It must not be of OpenGL, and must allow a shader eight storage buffers,
    /// as wgpu's default limits do.
    pub fn lend_gpu(&mut self, device: wgpu::Device, queue: wgpu::Queue) -> Result<()> {
        let card = Card::new(device, queue).map_err(Error::Argument)?;
        self.gpu = Gpu { solver: Some(GpuSolver::new(card.into())), is_lent: true };
        Ok(())
    }

    /// What has gone to and from the GPU, for measuring it.
    #[doc(hidden)]
    pub fn gpu_traffic(&self) -> Traffic {
        self.gpu.solver.as_ref().map(GpuSolver::traffic).unwrap_or_default()
    }
}

impl World {
    /// The name of the GPU's adapter, once one has been lent or a step has opened one.
    pub fn adapter(&self) -> Option<String> {
        #[cfg(feature = "gpu")]
        return self.gpu.solver.as_ref().map(|solver| solver.card.name());
        #[cfg(not(feature = "gpu"))]
        None
    }

    /// Gives one warning, of all that the last step left to the CPU for the first time.
    pub(super) fn warn_of_hindrances(&mut self) {
        let mut hindered = Vec::new();
        for (component, members) in self.simulation.components.iter().zip(&self.plan.members) {
            let Some(hindrance) = component.report.hindrance else { continue };
            let is_new = |&&body: &&usize| self.warnings.note_hindrance(self.scene.roster.bodies[body]);
            hindered.extend(members.iter().filter(is_new).map(|&body| (hindrance, &self.scene.bodies[body].name)));
        }
        hindered.sort_by_key(|&(hindrance, _)| hindrance);
        let list = |alike: &[(&str, &String)]| {
            let mut names = Vec::from_iter(alike.iter().take(MOST_NAMED).map(|(_, name)| format!("`{name}`")));
            names.extend((alike.len() > MOST_NAMED).then(|| format!("{} more", alike.len() - MOST_NAMED)));
            format!("{}, since {} {}", names.join(", "), if alike.len() > 1 { "each" } else { "it" }, alike[0].0)
        };
        let lists = Vec::from_iter(hindered.chunk_by(|a, b| a.0 == b.0).map(list));
        if !lists.is_empty() {
            self.warnings.add(format!("frame {}: left to the CPU: {}", self.frame(), lists.join("; ")));
        }
    }
}
