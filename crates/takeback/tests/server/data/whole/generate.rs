//! A random database, as SQL.

use fastrand::Rng;

const SUFFIXES: &[&str] = &["", " x", "é页", ";", "'", "\"\"", ".(a)", "\\", ":owner", " FROM stdin;"];

/// Each type, with values that are hard to dump correctly.
const TYPES: &[(&str, &[&str])] = &[
    ("text", &["''", r"E'\\.'", r"E'\n\\.\n'", r"E'a\tb\r'", r"'\N'", "'页😀é'", "repeat('wide', 30000)"]),
    ("int8", &["0", "9223372036854775807", "-9007199254740993"]),
    ("numeric", &["'NaN'", "1.500", "1e-40", "123456789012345678901234567890"]),
    ("float8", &["'-0'", "'Infinity'", "0.1::float8 + 0.2", "5e-324"]),
    ("bytea", &["''", r"'\x00ff0a5c2e0a'"]),
    ("jsonb", &["'null'", r#"'{"n": 9007199254740993, "s": "\n"}'"#]),
    ("json", &[r#"'{"a": 1,  "a": 2}'"#]),
    ("timestamptz", &["'-infinity'", "'0044-03-15 12:00 BC'", "'2024-03-04 05:06:07.123456+09'"]),
    ("interval", &["'-1 year 2 days -00:00:03'", "'25 hours'"]),
    ("int[]", &["'{}'", "'[0:1]={1,NULL}'", "'{{1},{2}}'"]),
    ("int4range", &["'empty'", "'(,5]'"]),
    ("bool", &["true", "false"]),
];

/// `share` is the chance that each of the known hard cases is part of it.
pub fn database(rng: &mut Rng, share: f64) -> String {
    let features = include_str!("features.sql").split("\n\n").skip(1);
    let mut parts: Vec<String> = features.filter(|_| rng.f64() < share).map(Into::into).collect();
    parts.extend((0..rng.usize(2..6)).map(|_| table(rng)));
    rng.shuffle(&mut parts);
    let mut sql = "CREATE SCHEMA lib; ALTER DATABASE app SET search_path = public, lib; SET search_path = public, lib;\n".to_owned();
    for (number, part) in parts.iter().enumerate() {
        let named = part.replace('@', &format!("{number}{}", rng.choice(SUFFIXES).unwrap()));
        sql.extend(
            named
                .chars()
                .map(|letter| if letter == '#' { rng.u8(2..=40).to_string() } else { letter.into() }),
        );
        sql.push('\n');
    }
    sql
}

fn table(rng: &mut Rng) -> String {
    let name = format!("{}.\"random@\"", rng.choice(["public", "lib"]).unwrap());
    let types: Vec<_> = (0..rng.usize(1..8)).map(|_| rng.choice(TYPES).unwrap()).collect();
    let columns: Vec<_> =
        types.iter().enumerate().map(|(at, (kind, _))| format!("\"c{at}@\" {kind}")).collect();
    let mut sql = format!("CREATE TABLE {name} ({}, id serial PRIMARY KEY);\n", columns.join(", "));
    for _ in 0..rng.usize(..12) {
        let values: Vec<_> = types
            .iter()
            .map(|(_, values)| if rng.u8(..5) == 0 { "NULL" } else { rng.choice(*values).unwrap() })
            .collect();
        sql += &format!("INSERT INTO {name} VALUES ({});\n", values.join(", "));
    }
    let changes = [
        format!("ALTER TABLE {name} DROP \"c0@\";"),
        format!("ALTER TABLE {name} ADD late int NOT NULL DEFAULT #;"),
        format!("ALTER TABLE {name} ADD next int REFERENCES {name}; UPDATE {name} SET next = 1;"),
        format!("DELETE FROM {name} WHERE id > #;"),
        format!("CREATE MATERIALIZED VIEW \"copy@\" AS TABLE {name};"),
    ];
    sql.extend(changes.into_iter().filter(|_| rng.bool()));
    sql
}
