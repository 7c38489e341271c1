//! Linear layers, layer normalisation and matrix products, on rten's kernels.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{Normalize, NormalizeOptions, Sum, SumSquareSub};

use super::weights::Weights;
use crate::error::{Error, Result};

/// The best kernel for this processor.
fn kernel() -> GemmExecutor {
    GemmExecutor::new()
}

/// The matrix of this shape that starts `values`, and whose rows are `stride` apart.
pub(super) fn view(values: &[f32], shape: [usize; 2], stride: usize) -> Result<Matrix<'_>> {
    Matrix::from_slice_with_strides(shape, values, [stride, 1]).map_err(Error::custom)
}

/// Sets `output` to `scale` × `a` × `b`.
pub(super) fn multiply(output: &mut [f32], scale: f32, a: Matrix<'_>, b: Matrix<'_>) -> Result<()> {
    let options = GemmOptions {
        alpha: scale,
        ..GemmOptions::default()
    };
    let (a, b) = (GemmInputA::Unpacked(a), GemmInputB::Unpacked(b));
    kernel().gemm(output, a, b, options).map_err(Error::custom)
}

pub(super) struct Linear {
    inputs: usize,
    weights: PackedBMatrix<f32>,
    biases: Vec<f32>,
}

impl Linear {
    /// The layers that have these `names`, with their outputs side by side.
    pub(super) fn new(file: &Weights<'_>, names: &[&str], inputs: usize) -> Result<Self> {
        let (mut weights, mut biases) = (Vec::new(), Vec::new());
        for name in names {
            weights.extend(file.matrix(&format!("{name}.weight"), inputs)?);
            let (outputs, bias) = (weights.len() / inputs, format!("{name}.bias"));
            match file.has(&bias) {
                true => biases.extend(file.vector(&bias, outputs - biases.len())?),
                false => biases.resize(outputs, 0.0),
            }
        }
        let weights = view(&weights, [biases.len(), inputs], inputs)?;
        Ok(Self {
            inputs,
            weights: kernel().prepack_b(weights.transposed()),
            biases,
        })
    }

    pub(super) fn outputs(&self) -> usize {
        self.biases.len()
    }

    /// Sets `output` to the layer's output for each row of `input`.
    pub(super) fn apply(&self, output: &mut Vec<f32>, input: &[f32]) -> Result<()> {
        output.resize(input.len() / self.inputs * self.outputs(), 0.0);
        self.run(output, 0.0, input)
    }

    /// Adds that to `output`, as a residual connection does.
    pub(super) fn add_to(&self, output: &mut [f32], input: &[f32]) -> Result<()> {
        self.run(output, 1.0, input)
    }

    fn run(&self, output: &mut [f32], kept: f32, input: &[f32]) -> Result<()> {
        let input = view(input, [input.len() / self.inputs, self.inputs], self.inputs)?;
        let options = GemmOptions {
            beta: kept,
            bias: Some(BiasVector::Row(&self.biases)),
            ..GemmOptions::default()
        };
        let (a, b) = (
            GemmInputA::Unpacked(input),
            GemmInputB::Packed(&self.weights),
        );
        kernel().gemm(output, a, b, options).map_err(Error::custom)
    }
}

pub(super) struct LayerNorm {
    scales: Vec<f32>,
    biases: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub(super) fn new(file: &Weights<'_>, name: &str, width: usize, epsilon: f32) -> Result<Self> {
        // Models from TensorFlow have the second names.
        let [scales, biases] = match file.has(&format!("{name}.gamma")) {
            false => ["weight", "bias"],
            true => ["gamma", "beta"],
        };
        Ok(Self {
            scales: file.vector(&format!("{name}.{scales}"), width)?,
            biases: file.vector(&format!("{name}.{biases}"), width)?,
            epsilon,
        })
    }

    pub(super) fn apply(&self, states: &mut [f32]) {
        let width = self.scales.len();
        for state in states.chunks_exact_mut(width) {
            let mean = Sum::new(state).dispatch() / width as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scales),
                bias: 0.0,
                element_bias: Some(&self.biases),
            };
            Normalize::new_mut(state, options).dispatch();
        }
    }
}
