//! Which table, sequence and column is which across a migration. A dump has only names, so this comes from the
//! numbers that PostgreSQL gives them.

use serde::{Deserialize, Serialize};

/// The relations of one database at one time.
#[derive(Clone, Debug, Default)]
pub struct Identities {
    /// Numbers mean nothing in another database.
    pub database: u32,
    pub relations: Vec<Relation>,
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub number: u32,
    pub name: String,
    pub columns: Vec<(i16, String)>,
}

/// The renames of one or more migrations, in order. What was not renamed goes by its name, so a table that was
/// dropped and made again is still the same one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Renames(Vec<Vec<Renamed>>);

/// A relation whose name changed, or one of whose columns' did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Renamed {
    from: String,
    to: String,
    columns: Vec<(String, String)>,
}

impl Renames {
    pub fn between(before: &Identities, after: &Identities) -> Self {
        let renamed = |was: &Relation| {
            let now = after.relations.iter().find(|now| now.number == was.number)?;
            let columns = was.columns.iter().filter_map(|(number, name)| {
                let (_, new_name) = now.columns.iter().find(|(other, _)| other == number)?;
                (new_name != name).then(|| (name.clone(), new_name.clone()))
            });
            let renamed =
                Renamed { from: was.name.clone(), to: now.name.clone(), columns: columns.collect() };
            (renamed.from != renamed.to || !renamed.columns.is_empty()).then_some(renamed)
        };
        let relations = before.relations.iter().filter(|_| before.database == after.database);
        Self(vec![relations.filter_map(renamed).collect()])
    }

    pub fn reversed(&self) -> Self {
        let reverse = |Renamed { from, to, columns }: &Renamed| Renamed {
            from: to.clone(),
            to: from.clone(),
            columns: columns.iter().map(|(from, to)| (to.clone(), from.clone())).collect(),
        };
        Self(self.0.iter().rev().map(|step| step.iter().map(reverse).collect()).collect())
    }

    pub fn then(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self
    }

    /// The later name of a table or a sequence. `None` if another has taken its name.
    pub fn relation<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.0.iter().try_fold(name, |name, step| follow(name, relation_names(step)))
    }

    pub fn column<'a>(&'a self, table: &'a str, column: &'a str) -> Option<&'a str> {
        let names = self.0.iter().try_fold((table, column), |(table, column), step| {
            let renamed = step.iter().filter(|it| it.from == table).flat_map(|it| &it.columns);
            Some((
                follow(table, relation_names(step))?,
                follow(column, renamed.map(|(from, to)| (from, to)))?,
            ))
        });
        names.map(|(_, column)| column)
    }
}

fn relation_names(step: &[Renamed]) -> impl Iterator<Item = (&String, &String)> + Clone {
    step.iter().map(|renamed| (&renamed.from, &renamed.to))
}

fn follow<'a>(
    name: &'a str,
    mut renames: impl Iterator<Item = (&'a String, &'a String)> + Clone,
) -> Option<&'a str> {
    match renames.clone().find(|(from, _)| *from == name) {
        Some((_, to)) => Some(to),
        None => renames.all(|(_, to)| to != name).then_some(name),
    }
}
