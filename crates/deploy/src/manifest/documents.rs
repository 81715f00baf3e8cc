//! From text to the Kubernetes objects in it.

use serde_json::Value;
use tidescale_files::InputError;

use super::node::Node;

const MOST_MEBIBYTES: usize = 4;
/// What aliases may add to a file, in values.
const MOST_REPEATED: usize = 100_000;
/// The text of all values, those that aliases repeat included.
const MOST_TEXT_BYTES: usize = 16 << 20;

pub(super) struct Object<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    /// Its key is `kind/name`.
    pub node: Node<'a>,
}

#[doc(hidden)]
pub fn parse_yaml(text: &str) -> Result<Vec<Value>, InputError> {
    if text.len() > MOST_MEBIBYTES << 20 {
        let cause = format!("it is larger than the limit of {MOST_MEBIBYTES} MiB for manifests");
        return Err(InputError::new(cause, "save only the Deployment and its HPA"));
    }
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_total_scalar_bytes: MOST_TEXT_BYTES },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_REPEATED },
        // Kubernetes reads 010 as eight, and YAML 1.2 as ten. As text it is refused where it matters.
        leading_zero_numbers_as_strings: true,
        strict_booleans: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|source| {
        let mend = if text.contains("{{") {
            "if it is a template, render it first, as with `helm template`"
        } else {
            "mend it, or save it anew with `kubectl get deployment,hpa NAME -o yaml`"
        };
        let cause = source.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let error = InputError::new(format!("it cannot be read as YAML: {cause}"), mend);
        match source.location() {
            Some(location) => error.at_line(location.line()),
            None => error,
        }
    })
}

/// The objects of all documents, with lists unpacked.
pub(super) fn objects(documents: &[Value]) -> Result<Vec<Object<'_>>, InputError> {
    let mut objects = Vec::new();
    for (number, value) in (1..).zip(documents).filter(|(_, value)| !value.is_null()) {
        collect(Node { value, key: format!("document {number}") }, None, &mut objects)?;
    }
    Ok(objects)
}

/// The items of a `DeploymentList` need not name their kind, so `implied` does.
fn collect<'a>(node: Node<'a>, implied: Option<&'a str>, objects: &mut Vec<Object<'a>>) -> Result<(), InputError> {
    if let Some(items) = node.value.as_array() {
        let mut items = items.iter().enumerate();
        return items
            .try_for_each(|(at, value)| collect(Node { value, key: format!("{}[{at}]", node.key) }, None, objects));
    }
    let kind = if node.value.is_object() { node.text_at(&["kind"])?.or(implied) } else { None };
    let Some(kind) = kind else {
        return Err(node.error("it has no `kind`, so it is no Kubernetes object", "add that, or remove the document"));
    };
    if let Some(of_items) = kind.strip_suffix("List").filter(|_| node.value.get("items").is_some()) {
        let implied = Some(of_items).filter(|kind| !kind.is_empty());
        return node.list_at("items")?.into_iter().try_for_each(|item| collect(item, implied, objects));
    }
    // Other kinds are not ours to check.
    let of_metadata = |key: &str| node.value.get("metadata")?.get(key)?.as_str().filter(|text| !text.is_empty());
    let (name, namespace) = (of_metadata("name").unwrap_or_default(), of_metadata("namespace"));
    let key = format!("{}/{}", kind.escape_debug(), name.escape_debug());
    objects.push(Object { kind, name, namespace, node: Node { value: node.value, key } });
    Ok(())
}
