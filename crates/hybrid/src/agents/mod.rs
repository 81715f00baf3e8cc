//! Learned schedulers: what they observe, the environments that they train in, and how they run.

mod branching;
mod episodes;
mod fleet_choices;
mod outlook;
mod paper;
mod planning;
mod planning_environment;
mod relative;
mod routing;
mod routing_environment;

pub use branching::{BranchedEpisode, branch_episode};
pub use episodes::Episodes;
pub use planning_environment::PlanningEnvironment;
pub use routing::Recipe;
pub use routing_environment::RoutingEnvironment;
