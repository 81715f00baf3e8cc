//! Each mistake in a file gets a message that names its place and its cause.

use tidescale_files::InputError;
use tidescale_placement::{Solution, System};

use crate::{JSON, RESULT, TOML, edited};

/// Each case is what to replace, with what, and a part of the message.
#[track_caller]
fn assert_refusals<T>(text: &str, read: impl Fn(&str) -> Result<T, InputError>, cases: &[(&str, &str, &str)]) {
    for (old, new, expected) in cases {
        let message = read(&edited(text, old, new)).err().map(|error| error.to_string()).unwrap_or_default();
        assert!(message.contains(expected), "{new} gave: {message}");
    }
}

#[test]
fn mistakes_in_toml() {
    let cases = [
        (
            "[components.label]",
            "[components.label]\nnext.detect = 1",
            "`components.label.next`: the components form a cycle: detect -> label -> detect",
        ),
        ("label = 0.5", "lable = 0.5", "`components.detect.next`: there is no component named `lable`"),
        ("label = 0.5", "label = 0.9", "`components.detect.next`: the probabilities of leaving `detect` sum to 1.15"),
        ("probability = 0.6", "probability = 60", "split[0].exit_probability`: 60.0 is out of range"),
        ("demand = \"300ms\"", "", "`components.label.on.vm`: `demand` is missing"),
        ("\"300ms\"", "0.3", "`components.label.on.vm.demand`"),
        ("on.jetson", "on.jetsen", "`components.detect.on`: there is no resource named `jetsen`"),
        ("max_instances = 2", "max_instance = 2", "did you mean `max_instances`?"),
        ("max_instances = 2", "max_instances = 0", "`resources.pi.max_instances`: 0 is out of range"),
        ("hour = 0.5", "hour = nan", "`resources.pi.price_per_hour`: NaN is out of range"),
        (", cold_start = \"1s\"", "", "`components.store.on.lambda.cold_start`: function `lambda` needs"),
        (
            "[\"detect\", \"label\"]",
            "[\"label\", \"store\"]",
            "`paths.labelling.components`: no edge leads from `label`",
        ),
        ("[\"vm\", \"lambda\"]", "[\"pi\"]", "`networks.fast.layers`: there is no layer named `pi`"),
        ("format_version = 1", "format_version = 2\nnew_key = 1", "reads format 1, not 2"),
    ];
    assert_refusals(TOML, System::from_toml, &cases);
}

#[test]
fn mistakes_in_space4ai_s_json() {
    let cases = [
        (
            "LocalConstraints",
            "LobalConstraints",
            "`LobalConstraints`: unknown key\n  help: did you mean `LocalConstraints`?",
        ),
        ("\"demand\": 0.4", "\"demnad\": 0.4", "`Performance.detect.head.pi.demnad`: unknown key"),
        ("\"head\": {\"pi\"", "\"head\": {\"vm\"", "`Performance.detect.head`: the demand on `pi` is missing"),
        (
            "QTedge",
            "CoreBasedPredictor",
            "`Performance.detect.detect.jetson.model`: the model `CoreBasedPredictor` needs a pickled",
        ),
        (
            "\"resource\": \"jetson\"",
            "\"resource\": \"x\"",
            "`CompatibilityMatrix.detect.detect[0].resource`: there is no resource",
        ),
        ("[0.5, 0.25]", "[1.5, 0.25]", "`DirectedAcyclicGraph.detect.transition_probability[0]`: 1.5 is out of range"),
        ("[0.5, 0.25]", "[0.5]", "1 probabilities for 2 successors"),
        ("[\"tail\"]", "[\"head\"]", "`Components.detect.split`: the partitions do not form one chain"),
        ("{\"detect\": {\"local", "{\"detekt\": {\"local", "`LocalConstraints`: there is no component named `detekt`"),
        ("\"Lambda\": 2", "\"Lambda\": \"2\"", "`Lambda`: this is no number"),
        ("\"Time\": 1", "\"Time\": 1,", "this is not JSON: trailing comma"),
    ];
    assert_refusals(JSON, System::from_space4ai, &cases);
}

#[test]
fn mistakes_in_a_solution() {
    let system = System::from_toml(TOML).unwrap();
    let cases = [
        ("\"split\"", "\"spilt\"", "`placement.detect`: there is no deployment named `spilt`"),
        ("\"head\"", "\"neck\"", "there is no partition named `neck`"),
        ("\"pi\"", "\"pie\"", "`placement.detect.partitions.head.resource`: there is no resource"),
        ("\"instances\": 2", "\"instances\": 1.5", "head.instances`: 1.5 is out of range"),
    ];
    assert_refusals(RESULT, |text| Solution::from_json(&system, text), &cases);
}

#[test]
fn a_system_past_the_size_limit_is_refused() {
    let components: String = (0..501).map(|index| format!("components.c{index}.on.vm.demand = '1s'\n")).collect();
    let error = System::from_toml(&(components + "resources.vm = { tier = 'cloud', price_per_hour = 1 }")).unwrap_err();
    assert!(error.to_string().contains("501 components, and the limit is 500"));
}
