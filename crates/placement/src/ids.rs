//! Ids of a system's parts. Each kind is numbered from 0 across the whole system, and an id means
//! something only in the system that gave it.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub(crate) fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Its position in the system's list of its kind.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// Names a component. Every component comes after its predecessors, so the first is an entry.
    ComponentId,
    /// Names a deployment.
    DeploymentId,
    /// Names a partition.
    PartitionId,
    /// Names a resource.
    ResourceId,
    /// Names a layer.
    LayerId,
    /// Names a path that has a bound on its response time.
    PathId,
}
