//! Prints how many two-level decisions a CPU-second the paper's networks make, on random observations:
//! through our inference, and through libtorch a row at a time.

use std::hint::black_box;

use cpu_time::ProcessTime;
use rand::RngExt;
use tch::Tensor;
use tidescale_kernel::Seed;
use tidescale_policy::{ActionTree, Activation, Layer, Model, NetworkPolicy, Policy, PolicyError, Shape, Spec};

fn main() -> Result<(), PolicyError> {
    tch::set_num_threads(1);
    let (spec, mut stream) = (Spec::new("speed/1", 144, ActionTree::nested(&[20, 20])), Seed(1).stream("observations"));
    let model = Model::random(&spec, Shape::dense(&[150, 150], Activation::Relu), Seed(1))?;
    let observations: Vec<Vec<f32>> = (0..251).map(|_| (0..144).map(|_| stream.random()).collect()).collect();
    let per_second = |count: usize, decide: &mut dyn FnMut(&[f32]) -> usize| {
        let start = ProcessTime::now();
        black_box(observations.iter().cycle().take(count).map(|observation| decide(observation)).sum::<usize>());
        count as f64 / start.elapsed().as_secs_f64()
    };

    let tensors = |layer: &Layer| {
        (Tensor::from_slice(&layer.weights()).view([layer.inputs() as i64, -1]), Tensor::from_slice(layer.biases()))
    };
    let networks: Vec<Vec<_>> = model.networks().iter().map(|mlp| mlp.layers().iter().map(tensors).collect()).collect();
    let best = |network: usize, observation: &Tensor| {
        let scores =
            networks[network].iter().enumerate().fold(observation.shallow_clone(), |values, (index, layer)| {
                layer.1.addmm(&if index > 0 { values.relu() } else { values }, &layer.0)
            });
        scores.argmax(None, false).int64_value(&[]) as usize
    };
    let mut through_libtorch = |observation: &[f32]| {
        let observation = Tensor::from_slice(observation).view([1, -1]);
        best(1 + best(0, &observation), &observation)
    };
    // The first calls load libtorch's kernels.
    per_second(1_000, &mut through_libtorch);

    let mut policy = NetworkPolicy::greedy(model.into(), &spec)?;
    println!("ours: {:.0}", per_second(100_000, &mut |observation| policy.act_once(observation, &[true; 40]).first()));
    println!("libtorch: {:.0}", per_second(10_000, &mut through_libtorch));
    Ok(())
}
