//! The size of a Deployment's pod.

use tidescale_cloud::Arch;
use tidescale_files::InputError;
use tidescale_kernel::Span;

use super::node::Node;
use super::quantity::{megabytes, millicores};

/// A pod's start-up in the built-in price books.
const USUAL_BOOT_SECONDS: u32 = 30;
const LONGEST_DELAY_SECONDS: u32 = 86_400;
const ASSUMED_MEMORY_MB: f64 = 512.0;
const ARCH_LABELS: [&str; 2] = ["kubernetes.io/arch", "beta.kubernetes.io/arch"];

pub(super) struct Pod<'a> {
    /// Those that run for all of its life.
    pub containers: Vec<Container<'a>>,
    pub cpu_request: f64,
    pub cpu_limit: f64,
    pub memory_mb: f64,
    pub boot_time: Option<Span>,
    pub arch: Option<Arch>,
}

pub(super) struct Container<'a> {
    pub node: Node<'a>,
    pub name: &'a str,
    /// Both in thousandths of a vCPU.
    pub cpu_request: Option<u64>,
    cpu_limit: Option<u64>,
    memory_mb: Option<f64>,
    delay_seconds: u32,
}

impl<'a> Pod<'a> {
    /// A pod that requests no CPU gets `assumed_vcpus`, or else is refused.
    pub fn read(spec: &Node<'a>, assumed_vcpus: Option<f64>, notes: &mut Vec<String>) -> Result<Self, InputError> {
        if let Some(own) = spec.get("resources")?.filter(|own| own.value.as_object().is_none_or(|it| !it.is_empty())) {
            return Err(own.error("resources of the whole pod are not read", "give them for each container"));
        }
        let containers = lasting_containers(spec)?;
        let total = |of: fn(&Container) -> Option<u64>| containers.iter().filter_map(of).sum::<u64>() as f64 / 1e3;
        let mut cpu_request = total(|container| container.cpu_request);
        let requests_cpu = cpu_request > 0.0;
        if !requests_cpu {
            let cause = "no container requests CPU, so nothing says what a pod costs";
            let refusal = spec.required("containers")?.error(cause, "add `resources.requests.cpu`");
            cpu_request = assumed_vcpus.ok_or(refusal)?;
            notes.push(format!("The pod requests no CPU. It is taken to have {cpu_request} vCPUs."));
        }
        let cpu_limit = total(|container| container.cpu_limit.or(container.cpu_request)).max(cpu_request);
        if containers.len() > 1 {
            notes.push(format!(
                "The pod's {} containers are added up, as the HPA does, and requests may use the CPU of all.",
                containers.len()
            ));
        }
        notes.extend(containers.iter().filter(|_| requests_cpu).filter_map(Container::note_on_cpu));
        let mut memory_mb: f64 = containers.iter().filter_map(|container| container.memory_mb).sum();
        if memory_mb == 0.0 {
            memory_mb = ASSUMED_MEMORY_MB;
            notes.push(format!("The pod requests no memory. It is taken to need {memory_mb} MB."));
        } else {
            let silent = containers.iter().filter(|container| container.memory_mb.is_none());
            notes
                .extend(silent.map(|it| format!("The container {} requests no memory, and counts for none.", it.name)));
        }
        let delay = containers.iter().map(|container| container.delay_seconds).max().unwrap_or(0);
        let boot_time = (delay > USUAL_BOOT_SECONDS).then(|| Span::from_secs(delay.into()));
        if boot_time.is_some() {
            notes.push(format!("A pod is taken to start in {delay} s, the initial delay of its probe."));
        }
        Ok(Self { containers, cpu_request, cpu_limit, memory_mb, boot_time, arch: arch_of(spec, notes)? })
    }
}

fn lasting_containers<'a>(spec: &Node<'a>) -> Result<Vec<Container<'a>>, InputError> {
    let mut nodes = spec.list_at("containers")?;
    for early in spec.list_at("initContainers")? {
        // This marks a sidecar that starts first.
        if early.text_at(&["restartPolicy"])? == Some("Always") {
            nodes.push(early);
        }
    }
    nodes.into_iter().map(Container::read).collect()
}

impl<'a> Container<'a> {
    fn read(node: Node<'a>) -> Result<Self, InputError> {
        check_resources(&node)?;
        let amount = |side: &str, resource: &str| node.at(&["resources", side, resource]);
        let cpu = |side: &str| amount(side, "cpu")?.as_ref().map(millicores).transpose();
        let memory = |side: &str| amount(side, "memory")?.as_ref().map(megabytes).transpose();
        // A limit of zero is none, and a missing request is the limit.
        let cpu_limit = cpu("limits")?.filter(|&limit| limit > 0);
        let cpu_request = cpu("requests")?.or(cpu_limit);
        if cpu_request.zip(cpu_limit).is_some_and(|(request, limit)| request > limit) {
            return Err(node.required("resources")?.error("the CPU request is above the limit", "lower the request"));
        }
        let memory_mb = memory("requests")?.or(memory("limits")?);
        let mut delay_seconds = 0;
        for probe in ["readinessProbe", "startupProbe"] {
            if let Some(delay) = node.at(&[probe, "initialDelaySeconds"])? {
                delay_seconds = delay_seconds.max(delay.whole(0..=LONGEST_DELAY_SECONDS)?);
            }
        }
        Ok(Self { name: node.required("name")?.text()?, cpu_request, cpu_limit, memory_mb, delay_seconds, node })
    }

    fn note_on_cpu(&self) -> Option<String> {
        let name = self.name;
        match (self.cpu_request, self.cpu_limit) {
            (None, _) => Some(format!("The container {name} requests no CPU, and counts for none.")),
            (_, None) => Some(format!(
                "The container {name} has no CPU limit. It is taken to get only its request, though a node with room \
                 gives it more."
            )),
            _ => None,
        }
    }
}

fn check_resources(container: &Node) -> Result<(), InputError> {
    for key in ["resource", "requests", "limits"] {
        if let Some(misplaced) = container.get(key)? {
            return Err(misplaced.error("a container has no such key", "put `requests` and `limits` under `resources`"));
        }
    }
    let Some(resources) = container.get("resources")? else { return Ok(()) };
    resources.only(&["requests", "limits", "claims"])?;
    for amounts in [resources.get("requests")?, resources.get("limits")?].into_iter().flatten() {
        let is_extended = |key: &str| key.contains('/') || key.starts_with("hugepages-");
        amounts.only_with(&["cpu", "memory", "ephemeral-storage"], is_extended)?;
    }
    Ok(())
}

fn arch_of(spec: &Node, notes: &mut Vec<String>) -> Result<Option<Arch>, InputError> {
    for label in ARCH_LABELS {
        if let Some(name) = spec.at(&["nodeSelector", label])? {
            return arch_named(&name).map(Some);
        }
    }
    let required = spec.at(&["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"])?;
    let terms = required.map(|required| required.list_at("nodeSelectorTerms")).transpose()?.unwrap_or_default();
    // Any one term will do for a node, so all must agree.
    let pinned = terms.iter().map(arch_of_term).collect::<Result<Vec<_>, _>>()?;
    let arch = pinned.first().copied().flatten().filter(|&first| pinned.iter().all(|&other| other == Some(first)));
    if arch.is_none() {
        notes.push("Nothing ties the pods to one kind of processor, so they are priced on x86.".to_owned());
    }
    Ok(arch)
}

fn arch_of_term(term: &Node) -> Result<Option<Arch>, InputError> {
    for expression in term.list_at("matchExpressions")? {
        if expression.text_at(&["key"])?.is_some_and(|key| ARCH_LABELS.contains(&key))
            && expression.text_at(&["operator"])? == Some("In")
            && let [only] = &expression.list_at("values")?[..]
        {
            return arch_named(only).map(Some);
        }
    }
    Ok(None)
}

fn arch_named(name: &Node) -> Result<Arch, InputError> {
    match name.text()? {
        "amd64" => Ok(Arch::X86),
        "arm64" => Ok(Arch::Arm),
        _ => Err(name.is_not("a processor that has a price", "write amd64 or arm64")),
    }
}
