//! The ranges of a platform's settings.

use tidescale_files::InputError;

use crate::platform::{SizePrices, Sizes, Tier};
use crate::validation::{PRICE, SIZE, count, number, time};
use crate::{Cloud, Platform};

const MOST_VM_TYPES: usize = 2_000;
const MOST_SIZES: usize = 500;

pub(crate) fn check(cloud: &Cloud) -> Result<(), InputError> {
    let platform = &cloud.platform;
    number("commitment_discount", platform.commitment_discount, 0.0..=0.99)?;
    prices(platform)?;
    functions(platform)?;
    number("flows.instance_mb_per_second", platform.flows.instance_mb_per_second.unwrap_or(1.0), SIZE)?;
    number("flows.function_mb_per_second", platform.flows.function_mb_per_second.unwrap_or(1.0), SIZE)?;
    let vms = &platform.vms;
    number("vms.disk_gb", vms.disk_gb, 0.0..=1e6)?;
    number("vms.scale_in_below", vms.scale_in_below.unwrap_or_default(), 0.0..=1.0)?;
    time("vms.drain_time", vms.drain_time)?;
    time("vms.metrics_delay", vms.metrics_delay)?;
    let types = platform.vm_types.len();
    InputError::unless(types <= MOST_VM_TYPES, "vm_types", format!("a list of {types} types"), "at most 2,000")?;
    for (name, machine) in &platform.vm_types {
        let key = |field: &str| format!("vm_types.{name}.{field}");
        number(&key("vcpus"), machine.vcpus.into(), 1.0..=4_096.0)?;
        number(&key("memory_mb"), machine.memory_mb.unwrap_or(1.0), SIZE)?;
        number(&key("usd_per_hour"), machine.usd_per_hour.0, PRICE)?;
        number(&key("baseline"), machine.baseline.unwrap_or_default(), 0.0..=1.0)?;
    }
    containers(cloud)
}

fn prices(platform: &Platform) -> Result<(), InputError> {
    for (key, price) in [
        ("address_usd_per_hour", platform.address_usd_per_hour),
        ("load_balancer.usd_per_gb", platform.load_balancer.usd_per_gb),
        ("load_balancer.usd_per_function_gb", platform.load_balancer.usd_per_function_gb),
        ("router.usd_per_hour", platform.router.usd_per_hour),
        ("router.usd_per_request", platform.router.usd_per_request),
        ("flows.usd_per_transition", platform.flows.usd_per_transition),
        ("flows.usd_per_gb_between_zones", platform.flows.usd_per_gb_between_zones),
        ("vms.disk_usd_per_gb_month", platform.vms.disk_usd_per_gb_month),
        ("vms.monitoring_usd_per_hour", platform.vms.monitoring_usd_per_hour),
        ("vms.surplus_usd_per_vcpu_hour", platform.vms.surplus_usd_per_vcpu_hour),
    ] {
        number(key, price.0, PRICE)?;
    }
    Ok(())
}

fn functions(platform: &Platform) -> Result<(), InputError> {
    let rules = &platform.functions;
    for (key, size) in [
        ("functions.mb_per_vcpu", rules.mb_per_vcpu),
        ("functions.most_payload_mb", rules.most_payload_mb),
        ("gateway.most_payload_mb", platform.gateway.most_payload_mb),
        ("load_balancer.most_function_payload_mb", platform.load_balancer.most_function_payload_mb),
    ] {
        number(key, size.unwrap_or(1.0), SIZE)?;
    }
    count("functions.calls_per_container_second", rules.calls_per_container_second.unwrap_or(1), 1)?;
    time("functions.retry_for", rules.retry_for.unwrap_or_default())?;
    number("functions.arm_price_share", rules.arm_price_share.unwrap_or(1.0), 0.01..=100.0)?;
    number("functions.free_requests", rules.free_requests, 0.0..=1e15)?;
    number("functions.free_gb_seconds", rules.free_gb_seconds, 0.0..=1e15)?;
    tiers("functions.tiers", &rules.tiers, rules.free_gb_seconds)?;
    tiers("functions.arm_tiers", &rules.arm_tiers, rules.free_gb_seconds)?;
    tiers("gateway.tiers", &platform.gateway.tiers, 0.0)
}

fn containers(cloud: &Cloud) -> Result<(), InputError> {
    if let Some(fargate) = &cloud.platform.fargate {
        size_prices("fargate.x86", &fargate.x86)?;
        size_prices("fargate.arm", &fargate.arm.clone().unwrap_or_default())?;
        time("fargate.boot_time", fargate.boot_time)?;
        sizes("fargate.sizes", &fargate.sizes)?;
    }
    if let Some(cluster) = &cloud.platform.kubernetes {
        number("kubernetes.packing", cluster.packing, 0.01..=1.0)?;
        number("kubernetes.cluster_usd_per_hour", cluster.cluster_usd_per_hour.0, PRICE)?;
        count("kubernetes.cluster_nodes", cluster.cluster_nodes, 1)?;
        time("kubernetes.boot_time", cluster.boot_time)?;
        if let Some(unknown) = cluster.nodes.iter().find(|name| cloud.machine_type(name).is_none()) {
            let known = cloud.machine_types().map(|(name, _)| name);
            return Err(InputError::unknown_name("VM type", unknown, known).at_key("kubernetes.nodes"));
        }
    }
    if let Some(run) = &cloud.platform.cloud_run {
        size_prices("cloud_run.serving", &run.serving)?;
        size_prices("cloud_run.idle", &run.idle)?;
        size_prices("cloud_run.by_instance", &run.by_instance)?;
        number("cloud_run.usd_per_request", run.usd_per_request.0, PRICE)?;
        number("cloud_run.target", run.target, 0.01..=1.0)?;
        number("cloud_run.longest_wait_in_starts", run.longest_wait_in_starts, 0.0..=1e3)?;
        count("cloud_run.concurrency", run.concurrency, 1)?;
        sizes("cloud_run.sizes", &run.sizes)?;
    }
    Ok(())
}

fn tiers(key: &str, tiers: &[Tier], mut least: f64) -> Result<(), InputError> {
    for (place, tier) in tiers.iter().enumerate() {
        number(&format!("{key}[{place}].from"), tier.from, least..=1e18)?;
        number(&format!("{key}[{place}].share"), tier.share, 0.0..=1.0)?;
        least = tier.from;
    }
    Ok(())
}

fn size_prices(key: &str, prices: &SizePrices) -> Result<(), InputError> {
    number(&format!("{key}.usd_per_vcpu_hour"), prices.usd_per_vcpu_hour.0, PRICE)?;
    number(&format!("{key}.usd_per_gb_hour"), prices.usd_per_gb_hour.0, PRICE)
}

fn sizes(key: &str, all: &[Sizes]) -> Result<(), InputError> {
    let listed: usize = all.iter().map(|sizes| sizes.gb.len()).sum();
    InputError::unless(listed <= MOST_SIZES, key, format!("a list of {listed} sizes"), "at most 500")?;
    for (place, sizes) in all.iter().enumerate() {
        number(&format!("{key}[{place}].vcpus"), sizes.vcpus, 1e-3..=4_096.0)?;
        for &gb in &sizes.gb {
            number(&format!("{key}[{place}].gb"), gb, 1e-3..=1e5)?;
        }
    }
    Ok(())
}
