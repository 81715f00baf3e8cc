//! A choice is worth what a copy of the run saves by it.

use tidescale_hybrid::{Episodes, PlanningEnvironment, Scheduler, branch_episode, simulate};
use tidescale_kernel::Seed;
use tidescale_policy::{
    Action, Activation, Environment, Layer, Learner, Metrics, Mlp, Model, Policy, PolicyError, Shape, Spec, Transition,
};

use crate::{assert_close, poisson, requests_at, scenario};

/// Always draws the last legal choice, and keeps the rewards.
struct Contrarian(Model, Vec<f64>);

impl Policy for Contrarian {
    fn act(&mut self, _observations: &[f32], masks: &[bool], actions: &mut [Action]) {
        actions[0] = Action::flat(masks.iter().rposition(|&legal| legal).unwrap());
    }
}

impl Learner for Contrarian {
    fn record(&mut self, transition: &Transition<'_>) {
        assert!(transition.step.terminated);
        self.1.push(transition.step.reward);
    }

    fn update(&mut self) -> Result<Metrics, PolicyError> {
        Ok(Metrics::new())
    }

    fn snapshot(&self) -> Model {
        self.0.clone()
    }
}

fn spec() -> Spec {
    let episodes = Episodes::among(vec![scenario("float", "")], vec![poisson(&[(10, 1.0)])]);
    PlanningEnvironment::new(episodes).unwrap().spec().clone()
}

#[test]
fn retiring_an_idle_vm_is_worth_its_price_until_the_end() {
    // Where all scores are equal, the best choice is the first, which keeps the fleet.
    let (spec, shape) = (spec(), Shape::shared(&[1], Activation::Relu));
    let inputs = spec.rows.map(|rows| rows.context_len + rows.row_len).unwrap();
    let zeros = [inputs, 1].map(|inputs| Layer::new(&vec![0.0; inputs], &[0.0]).unwrap());
    let stays = Model::new(&spec, shape, vec![Mlp::new(zeros.into(), Activation::Relu).unwrap()]).unwrap();

    let mut learner = Contrarian(stays, Vec::new());
    let played = branch_episode(&scenario("float", ""), &requests_at(&[], 11), &mut learner, 1.0, Seed(1)).unwrap();
    assert_eq!((played.steps, learner.1.len()), (5, 5));
    for (&reward, seconds_left) in learner.1.iter().zip([9.0, 7.0, 5.0, 3.0, 1.0]) {
        assert_close(reward, seconds_left, 1e-9);
    }
}

#[test]
fn branches_leave_the_run_itself_as_it_would_be() {
    let (scenario, workload) = (scenario("float", ""), poisson(&[(200, 40.0), (200, 8.0)]));
    let model = Model::random(&spec(), Shape::shared(&[16], Activation::Relu), Seed(2)).unwrap();
    let alone =
        simulate(&scenario, &workload, Scheduler::from_model(&model.clone().into(), &scenario).unwrap(), Seed(1));
    let mut learner = Contrarian(model, Vec::new());
    assert_eq!(branch_episode(&scenario, &workload, &mut learner, 1.0, Seed(1)).unwrap().outcome, alone);
    assert!(learner.1.iter().any(|&reward| reward != 0.0));
}
