//! Moving sequences past the ids that are written by hand, so that the app's next row does not collide with one.

use takeback_error::Result;
use takeback_workspace::postgres;

use super::{catalog::Sequence, input::Input, open_table::OpenTable, refusal::refused};

/// Call it before writing the rows, since some of them may take their id from the sequence.
pub async fn move_past(open: &OpenTable, input: &Input) -> Result<()> {
    for sequence in &open.table.sequences {
        let Some(restart) = first_free(sequence, input) else { continue };
        let Sequence { sql_name, increment, .. } = sequence;
        // Unlike `setval`, ALTER is rolled back with the transaction. This one only makes `nextval` wait until then.
        open.execute(&format!("ALTER SEQUENCE {sql_name} INCREMENT BY {increment}")).await?;
        let ahead = if *increment > 0 { "<" } else { ">" };
        let query = format!("SELECT last_value {ahead} {restart} FROM {sql_name}");
        let is_behind = open.client().query_typed_one(&query, &[]).await.map_err(refused)?;
        if is_behind.try_get(0).map_err(postgres)? {
            open.execute(&format!("ALTER SEQUENCE {sql_name} RESTART WITH {restart}")).await?;
        }
    }
    Ok(())
}

/// The value after the furthest id in the input. An id at or past the sequence's end is left out.
fn first_free(sequence: &Sequence, input: &Input) -> Option<i64> {
    let position = input.position(&sequence.column)?;
    let ids = input.rows.iter().filter_map(|row| row.values[position].text()?.parse::<i64>().ok());
    let next = ids.filter_map(|id| id.checked_add(sequence.increment));
    let next = next.filter(|id| (sequence.min..=sequence.max).contains(id));
    if sequence.increment > 0 { next.max() } else { next.min() }
}
