//! Dumps that the tests write themselves, in `pg_dump`'s words.

use std::collections::BTreeMap;

use takeback_history::{Chunked, Holds, Objects, Repository};

use crate::{text::encode, *};

fn with_objects(test: impl FnOnce(&Objects)) {
    let folder = tempfile::tempdir().unwrap();
    test(Repository::create(&folder.path().join("private"), Holds::Snapshots).unwrap().objects());
}

/// The SQL of one table, whose key is its second column.
fn sql_of(rows: &[(u32, Option<String>)], sequence: i64) -> String {
    let line = |(id, text): &(u32, Option<String>)| encode([text, &Some(id.to_string())]);
    let lines: String = rows.iter().map(|row| String::from_utf8(line(row)).unwrap() + "\n").collect();
    format!(
        "-- a comment\nCOPY public.\"T x\" (\"a b\", id) FROM stdin;\n{lines}\\.\n\n\
         SELECT pg_catalog.setval('public.\"it''s\"', {sequence}, true);\n\
         ALTER TABLE ONLY public.\"T x\"\n    ADD CONSTRAINT \"T x_pkey\" PRIMARY KEY (id);\n"
    )
}

fn stored(objects: &Objects, sql: &str) -> Dump {
    let mut pack = objects.writer();
    let mut dump = Dump::write(sql.as_bytes().chunks(1_000).map(|it| Ok(it.to_vec())), &mut pack).unwrap();
    dump.store(Vec::new(), &mut pack).unwrap();
    pack.finish().unwrap();
    dump
}

fn logged(verb: &str, id: u32, text: &Option<String>) -> Vec<Event> {
    let value = text.as_ref().map_or("null".into(), |text| format!("'{}'", text.replace('\'', "''")));
    let cells = if verb == "DELETE" { String::new() } else { format!(" \"a b\"[text]:{value}") };
    parse_event(7, &format!("table public.\"T x\": {verb}:{cells} id[integer]:{id}")).unwrap()
}

#[test]
fn a_patched_dump_is_the_one_that_a_fresh_dump_would_be() {
    with_objects(|objects| {
        let mut rng = fastrand::Rng::with_seed(16);
        let mut text = || {
            let letters =
                (0..rng.usize(..90)).map(|_| rng.choice("ab '\\\t\n\r页:[]".chars().collect::<Vec<_>>()));
            letters.collect::<Option<String>>().filter(|text| text.len() % 7 != 0)
        };
        let mut rows: Vec<_> = (0..1_500).map(|id| (id, text())).collect();
        let (mut dump, mut rng) = (stored(objects, &sql_of(&rows, 0)), fastrand::Rng::with_seed(17));
        for round in 1..=25 {
            let (before, mut events) = (BTreeMap::from_iter(rows.clone()), Vec::new());
            for _ in 0..rng.usize(1..12) {
                let (id, value) = (rng.u32(..1_700), text());
                let existed = rows.iter().position(|row| row.0 == id).map(|at| rows.remove(at)).is_some();
                let verb = if !existed { "INSERT" } else { rng.choice(["UPDATE", "DELETE"]).unwrap() };
                events.extend(logged(verb, id, &value));
                rows.extend((verb != "DELETE").then_some((id, value)));
            }
            let sequences = [Sequence { name: "public.\"it's\"".into(), value: round, is_called: true }];
            let mut pack = objects.writer();
            let mut patched = patch(objects, &dump, &events, &sequences, &mut pack).unwrap().unwrap();
            patched.store(Vec::new(), &mut pack).unwrap();
            pack.finish().unwrap();
            assert_eq!(patched.snapshot, stored(objects, &sql_of(&rows, round)).snapshot, "round {round}");

            let mut replayed = before;
            for change in diff(objects, &dump, &patched).unwrap().0.into_iter().flat_map(|table| table.rows) {
                let entry = |row: Row| (row[1].as_ref().unwrap().parse().unwrap(), row[0].clone());
                if let Some((id, value)) = change.old.map(entry) {
                    assert_eq!(replayed.remove(&id), Some(value));
                }
                replayed.extend(change.new.map(entry));
            }
            assert_eq!(replayed, BTreeMap::from_iter(rows.clone()), "round {round}");
            dump = patched;
        }
    });
}

#[test]
fn a_dump_that_was_cut_anywhere_reads_as_the_same_sql() {
    with_objects(|objects| {
        let sql = sql_of(&Vec::from_iter((0..3_000).map(|id| (id, Some("row".into())))), 3);
        let mut pack = objects.writer();
        let earlier_release = Chunked::write(sql.as_bytes(), &mut pack).unwrap().store(&mut pack).unwrap();
        pack.finish().unwrap();
        let dump = Dump::read(objects, Some(earlier_release)).unwrap();
        let chunks = Chunked::load(objects, dump.snapshot.unwrap()).unwrap().read(objects).unwrap();
        assert_eq!(chunks.map(Result::unwrap).collect::<Vec<_>>().concat(), sql.as_bytes());
        let table = dump.table("public.\"T x\"").unwrap();
        assert_eq!((table.rows(), &table.key[..], plain_name(&table.name)), (3_000, &[1][..], "T x".into()));
    });
}

#[test]
fn a_log_that_does_not_fit_the_dump_patches_nothing() {
    with_objects(|objects| {
        let dump = stored(objects, &sql_of(&[(1, None)], 1));
        for line in [
            r#"table public."T x": INSERT: "a b"[text]:null id[integer]:1"#,
            r#"table public."T x": UPDATE: "a b"[text]:null id[integer]:2"#,
            r#"table public."T x": INSERT: id[integer]:2"#,
            r#"table public."T x": DELETE: (no-tuple-data)"#,
            r#"table public.other, public."T x": TRUNCATE: restart_seqs"#,
            "table public.other: INSERT: id[integer]:2",
        ] {
            let events = parse_event(1, line).unwrap();
            assert!(patch(objects, &dump, &events, &[], &mut objects.writer()).unwrap().is_none(), "{line}");
        }
    });
}

#[test]
fn the_log_is_read_whatever_its_names_and_values_hold() {
    let line = "table s.t: UPDATE: old-key: id[integer]:1 new-tuple: id[integer]:5 a[boolean]:true b[bit]:B'10' \
                c[integer[]]:'{1,2}' d[\"we]:ird\"]:'it''s x[text]:' e[text]:unchanged-toast-datum f[numeric]:NaN";
    let log::Action::Update { old, new } = parse_event(1, line).unwrap().remove(0).action else { panic!() };
    let values: Vec<_> = old.values().chain(new.values()).map(|value| value.as_deref().unwrap()).collect();
    assert_eq!(values, ["1", "5", "t", "10", "{1,2}", "it's x[text]:", "NaN"]);
    assert_eq!(parse_event(1, "table s.t: INSERT: a[text]:'open"), None);
}

#[test]
fn a_name_that_another_has_taken_leads_nowhere() {
    let identities = |relations: &[(u32, &str, [&str; 2])]| {
        let relation = |&(number, name, [one, two]): &(u32, &str, [&str; 2])| Relation {
            number,
            name: name.into(),
            columns: vec![(1, one.into()), (2, two.into())],
        };
        Identities { database: 1, relations: relations.iter().map(relation).collect() }
    };
    let before = identities(&[(1, "a", ["x", "y"]), (2, "b", ["x", "y"]), (3, "c", ["x", "y"])]);
    let renames = Renames::between(&before, &identities(&[(1, "b", ["y", "x"]), (4, "c", ["x", "y"])]));
    assert_eq!(["a", "b", "c"].map(|name| renames.relation(name)), [Some("b"), None, Some("c")]);
    assert_eq!(renames.column("a", "x"), Some("y"));
    let there_and_back = renames.clone().then(renames.reversed());
    assert_eq!((there_and_back.relation("a"), there_and_back.column("a", "x")), (Some("a"), Some("x")));
}
