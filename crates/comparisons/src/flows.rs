//! Where the time of a flow goes, as `replay` and `advise` show it.

use serde_json::{Value, json};
use tidescale_engine::{CriticalStep, FlowOutcome, Layout};
use tidescale_kernel::Span;
use tidescale_report::format::{MISSING, percent, seconds, significant};
use tidescale_report::{Arrow, Diagram, DiagramNode, DisplayTable, Figure, Page};

/// A page shows the busiest flows, and a table the slowest steps.
const MOST_FLOWS: usize = 8;
const MOST_ROWS: usize = 15;
const MOST_BOXES: usize = 60;
/// A service that requests wait for this often is drawn as part of the critical path.
const USUALLY: f64 = 0.5;

/// The graph and the critical path of each flow.
pub fn add_flows(page: &mut Page, layout: &Layout, flows: &[FlowOutcome]) {
    let mut busiest: Vec<usize> = (0..flows.len()).filter(|&place| flows[place].requests.completed > 0).collect();
    busiest.sort_by_key(|&place| std::cmp::Reverse(flows[place].requests.arrived));
    if busiest.len() > MOST_FLOWS {
        page.paragraph(format!("These are the {MOST_FLOWS} busiest flows. The JSON has every critical path."));
    }
    for place in busiest.into_iter().take(MOST_FLOWS) {
        page.subsection(&flows[place].name);
        let diagram = diagram(layout, place, &flows[place]);
        if diagram.nodes.len() <= MOST_BOXES {
            let caption = "Each service with the time that it adds to a mean request. Red is the critical path: \
                           what most requests wait for. A solid arrow is a call that holds its caller, and a dashed \
                           one leads to the next step.";
            page.figure(Figure::from_svg(format!("flow-{}", flows[place].name), diagram.to_svg(), caption));
        }
        page.table(&critical_table(&flows[place]));
    }
}

/// The steps that add most to the mean response time.
pub fn critical_table(flow: &FlowOutcome) -> DisplayTable {
    let corner = format!("critical path of {}", flow.name);
    let mut table = DisplayTable::new([&corner, "calls", "own time", "transfer", "waiting", "share"]);
    let mut steps: Vec<&CriticalStep> = flow.critical_path.iter().collect();
    steps.sort_by_key(|step| std::cmp::Reverse(step.time()));
    let whole = total_seconds(&steps, CriticalStep::time);
    let mut add = |name: String, steps: &[&CriticalStep]| {
        let time = |part: fn(&CriticalStep) -> Span| match total_seconds(steps, part) {
            0.0 => MISSING.to_owned(),
            time => seconds(time),
        };
        table.row([
            name,
            significant(steps.iter().map(|step| step.calls).sum(), 3),
            time(|step| step.call),
            time(|step| step.transfer),
            time(|step| step.delay),
            percent(total_seconds(steps, CriticalStep::time) / whole),
        ]);
    };
    let (shown, others) = steps.split_at(if steps.len() > MOST_ROWS + 1 { MOST_ROWS } else { steps.len() });
    for step in shown {
        add(step.name.clone(), &[step]);
    }
    if !others.is_empty() {
        add(format!("{} other steps", others.len()), others);
    }
    table
}

/// The same for programs, with every step.
pub fn critical_json(layout: &Layout, flow: &FlowOutcome) -> Value {
    let step = |step: &CriticalStep| {
        json!({
            "step": step.name,
            "service": step.service.map(|place| &layout.demands[place].name),
            "calls": step.calls,
            "call_s": step.call.as_secs_f64(),
            "transfer_s": step.transfer.as_secs_f64(),
            "wait_s": step.delay.as_secs_f64(),
        })
    };
    flow.critical_path.iter().map(step).collect()
}

fn diagram(layout: &Layout, place: usize, flow: &FlowOutcome) -> Diagram {
    let steps: Vec<&CriticalStep> = flow.critical_path.iter().collect();
    let whole = total_seconds(&steps, CriticalStep::time);
    let request = DiagramNode { name: "a request".to_owned(), detail: seconds(whole), shade: 0.0, is_marked: true };
    let mut diagram = Diagram { title: format!("The flow {}", flow.name), nodes: vec![request], arrows: Vec::new() };
    let mut services = vec![None];
    for edge in layout.flows.iter().flat_map(|flows| flows.edges(place)) {
        let [from, to] = [edge.from, Some(edge.to)].map(|service| {
            let service = service.map(|service| service.0 as usize);
            services.iter().position(|&known| known == service).unwrap_or_else(|| {
                services.push(service);
                services.len() - 1
            })
        });
        diagram.arrows.push(Arrow { from, to, is_dashed: !edge.is_synchronous && from != 0 });
    }
    for service in services.into_iter().flatten() {
        let own: Vec<&CriticalStep> = steps.iter().copied().filter(|step| step.service == Some(service)).collect();
        let time = total_seconds(&own, CriticalStep::time);
        diagram.nodes.push(DiagramNode {
            name: layout.demands[service].name.clone(),
            detail: format!("{}, {}", seconds(time), percent(time / whole)),
            shade: (time / whole).sqrt(),
            is_marked: own.iter().map(|step| step.calls).sum::<f64>() >= USUALLY,
        });
    }
    diagram
}

fn total_seconds(steps: &[&CriticalStep], part: fn(&CriticalStep) -> Span) -> f64 {
    steps.iter().map(|step| part(step).as_secs_f64()).sum()
}
