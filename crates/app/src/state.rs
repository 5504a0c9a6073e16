//! Where the crates above keep their own state in memory, on the engine or on an app.

use std::any::{Any, TypeId};

use elsa::sync::FrozenMap;

/// Holds one value of each type, made when it is first asked for.
#[derive(Default)]
pub(crate) struct States(FrozenMap<TypeId, Box<dyn Any + Send + Sync>>);

impl States {
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> &T {
        let id = TypeId::of::<T>();
        let value = self.0.get(&id).unwrap_or_else(|| self.0.insert(id, Box::new(T::default())));
        value.downcast_ref().expect("it is kept under its own type")
    }
}
