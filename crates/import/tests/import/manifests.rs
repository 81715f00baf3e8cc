//! Kubernetes manifests, alone and with spans.

use tidescale_control::ScalerSettings;
use tidescale_kernel::Span;

use crate::{assert_notes, imported, refusal, replayed};

const WEB: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec: { template: { spec: { containers: [{ name: web, resources: { requests: { cpu: 500m, memory: 1Gi } } }] } } }
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: { name: web }
spec: { scaleTargetRef: { kind: Deployment, name: web }, minReplicas: 2, maxReplicas: 9 }
";
const CART: &str = "
kind: Deployment
metadata: { name: cart-service }
spec: { replicas: 3, template: { spec: { containers: [{ name: cart }] } } }
---
kind: StatefulSet
metadata: { name: redis }
";

#[test]
fn each_deployment_is_a_service_on_its_own_pods() {
    let found = imported(&[WEB, CART]);
    let pools = &found.plan.pools;
    assert_eq!((pools["web"].vcpus, pools["web"].memory_mb), (Some(0.5), Some(1024.0)));
    assert!(matches!(&pools["web"].scaler, Some(ScalerSettings::Hpa(hpa)) if (hpa.min, hpa.max) == (2, 9)));
    assert!(matches!(&pools["cart-service"].scaler, Some(ScalerSettings::Fixed(fixed)) if fixed.count == 3));
    for assumed in ["StatefulSet/redis", "cart-service: The pod requests no CPU", "Manifests have no times"] {
        assert_notes(&found, assumed);
    }
}

#[test]
fn spans_give_the_times_and_manifests_the_pools() {
    let spans = "trace,span,parent,service,start_ms,end_ms\na,1,,web,0,50\na,2,1,CartService,10,30\na,3,2,db,12,15";
    let plan = imported(&[WEB, spans, CART]).plan;
    let pools: Vec<&String> = plan.services.values().flat_map(|service| &service.pools).collect();
    assert_eq!(pools, ["web", "cart-service", "room"]);
    assert_eq!(plan.services["web"].cpu_time, Some(Span::from_millis(3)));
    assert_eq!(replayed(&plan, 1_000.0).requests.dropped, 0);
    assert!(refusal(&[CART, &spans.replace("CartService", "basket")]).contains("no Deployment is named as a service"));
}
