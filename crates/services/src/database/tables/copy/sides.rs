//! The preview's database and the published app's, and a table that both have.

use takeback_app::{AppHandle, PublishedCopyRows};
use takeback_error::Result;
use takeback_proto::text::shorten;
use takeback_workspace::database::sign_ins::SIGN_IN_TABLES;

use super::error::CopyError;
use crate::database::tables::{
    catalog::Table,
    error::TableError,
    open_table::{Connection, OpenTable},
    types::TableName,
};

/// A copied row would make the published app skip a migration that it never ran.
const MIGRATION_LISTS: [(&str, &str); 3] =
    [("migrations", "applied"), ("drizzle", "__drizzle_migrations"), ("public", "_prisma_migrations")];

pub struct Sides {
    pub preview: Connection,
    pub published: Connection,
}

/// One table, with the same columns and key on both sides.
pub struct Pair {
    pub preview: OpenTable,
    pub published: OpenTable,
}

pub fn is_never_copied(schema: &str, table: &str) -> bool {
    MIGRATION_LISTS.contains(&(schema, table)) || (schema == "public" && SIGN_IN_TABLES.contains(&table))
}

impl Sides {
    pub async fn open(app: &AppHandle) -> Result<Self> {
        let copy = app.read(|tables, id| tables.published_copy_of(id)).await?;
        let copy = copy.filter(|it| !it.deleted && it.data.has_database).ok_or(CopyError::NotPublished)?;
        let published = app.server().app(&copy.id).await?;
        let (preview, published) = tokio::try_join!(Connection::open(app), Connection::open(&published))?;
        // Values are compared as text, so both sides must write a time in the same way.
        for side in [&preview, &published] {
            side.execute("SET TimeZone = 'UTC'").await?;
        }
        Ok(Self { preview, published })
    }

    pub async fn pair(&self, name: &TableName) -> Result<Pair> {
        let table = shorten(&name.table, 100);
        if is_never_copied(name.schema.as_deref().unwrap_or("public"), &name.table) {
            return Err(CopyError::NeverCopied(table).into());
        }
        let preview = self.preview.table(name).await?;
        let published = self.published.table(name).await.map_err(|error| match error.downcast_ref() {
            Some(TableError::NoSuchTable(_)) => CopyError::TableMissing(table).into(),
            _ => error,
        })?;
        check_same_shape(&preview.table, &published.table)?;
        Ok(Pair { preview, published })
    }
}

fn check_same_shape(preview: &Table, published: &Table) -> Result<(), CopyError> {
    let table = preview.name.clone();
    for ours in &preview.columns {
        let column = ours.name.clone();
        let Ok(theirs) = published.column(&column) else {
            return Err(CopyError::ColumnMissing { table, column });
        };
        if ours.r#type != theirs.r#type
            || preview.generated.contains(&column) != published.generated.contains(&column)
        {
            return Err(CopyError::ColumnDiffers { table, column });
        }
    }
    if let Some(extra) = published.columns.iter().find(|it| preview.column(&it.name).is_err()) {
        return Err(CopyError::ColumnExtra { table, column: extra.name.clone() });
    }
    if preview.key == published.key { Ok(()) } else { Err(CopyError::KeyDiffers(table)) }
}
