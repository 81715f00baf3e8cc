//! A bad graph is refused by name.

use tidescale_engine::Plan;

use super::services;

#[test]
fn each_fault_is_named() {
    let chain = |length: usize, key: &str, end: &str| {
        let step =
            |place: usize| format!("s{place} = {{ service = 'a', {key} }}\n").replace('#', &format!("s{}", place + 1));
        format!("s = {{ next = 's0' }}\n{}s{length} = {{ {end} }}", (0..length).map(step).collect::<String>())
    };
    for (steps, key, expected) in [
        ("s = { service = 'a', again = 1 }".to_owned(), "steps.s.again", "this loop can never end"),
        ("s.next = 't'\nt.next = { s = 0.3, t = 0.7 }".to_owned(), "steps.s", "through `s`, `t` can never end"),
        ("s.calls = ['t']\nt.parallel = ['a', 's']".to_owned(), "steps.s", "it runs within itself"),
        ("s.calls = ['a', 'ghost']".to_owned(), "steps.s.calls[1]", "no step or service named `ghost`"),
        ("s.service = 'ghost'".to_owned(), "steps.s.service", "no service named `ghost`"),
        ("s.choice = { a = 0.7, s2 = 0.7 }\ns2 = {}".to_owned(), "steps.s.choice", "add up to 1.400"),
        ("s = { calls = ['a'], parallel = ['a'] }".to_owned(), "steps.s.parallel", "has `calls` too"),
        ("s = { service = 'a', times = 10001 }".to_owned(), "steps.s.times", "10000"),
        (
            "s = { calls = ['t'], times = 1000 }\nt = { service = 'a', times = 1000 }".to_owned(),
            "flows.f",
            "`t` most often",
        ),
        ("s = { service = 'a', again = 0.9999999 }".to_owned(), "flows.f", "the limit is 100,000"),
        ("s.run_time = '1s'".to_owned(), "steps.s.run_time", "has no `service`"),
        (chain(5_001, "next = '#'", ""), "steps", "the limit is 5000"),
        (chain(70, "calls = ['#']", ""), "steps.s5", "more than 64 deep"),
        (chain(300, "next = '#'", "next = { s0 = 0.5 }"), "steps.s0", "its loop has 301 steps"),
    ] {
        let plan = services("a", "run_time = '1s'", "type = 'lambda'") + "[flows.f]\nsteps = ['s']\n[steps]\n" + &steps;
        let message = Plan::from_toml(&plan).unwrap_err().to_string();
        assert!(message.contains(&format!("`{key}`")) && message.contains(expected), "{message}");
    }
}
