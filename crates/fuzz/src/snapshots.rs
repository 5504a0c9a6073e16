//! The root of a snapshot: a list of files, or of the chunks of a dump.

use std::collections::BTreeMap;

use takeback_history::{Chunked, Entry, EntryKind, PackWriter, Snapshot, blobs_of};
use takeback_proto::{RelPath, Sha};

pub fn seeds() -> Vec<Vec<u8>> {
    let (_folder, repository) = super::repository();
    let mut pack = repository.objects().writer();
    let roots = write_examples(&mut pack);
    pack.finish().unwrap();
    roots.map(|root| repository.objects().read_blob(root).unwrap()).into()
}

pub fn run(root: &[u8]) {
    let (_folder, repository) = super::repository();
    let objects = repository.objects();
    let mut pack = objects.writer();
    write_examples(&mut pack);
    let root = pack.write_blob(root).unwrap();
    pack.finish().unwrap();

    blobs_of(objects, root).ok();
    takeback_workspace::describe_snapshot(objects, root);
    if let Ok(chunks) = Chunked::load(objects, root).and_then(|stream| stream.read(objects)) {
        chunks.for_each(drop);
    }
    if let Ok(snapshot) = Snapshot::load(objects, Some(root)) {
        let mut files = BTreeMap::<RelPath, Entry>::new();
        snapshot.lay_over(&mut files);
        let is_inside_a_file =
            |path: &RelPath| path.ancestors().any(|above| files.get(above).is_some_and(|it| !it.is_folder()));
        assert!(!files.keys().any(is_inside_a_file));
    }
}

fn write_examples(pack: &mut PackWriter) -> [Sha; 2] {
    let file = Entry { kind: EntryKind::File, sha: pack.write_blob(b"KEY=1\n").unwrap() };
    let paths = [(".env", Some(file)), ("a/b", Some(file)), ("gone", None)];
    let files = Snapshot { paths: paths.map(|(path, entry)| (RelPath::new(path).unwrap(), entry)).into() };
    let mut dump = Chunked::write(&b"CREATE TABLE t ();"[..], pack).unwrap();
    dump.note = br#"{"summary":"1 table","shape":{"t":{"kind":"a table","filled":true}}}"#.into();
    [files.store(pack).unwrap().unwrap(), dump.store(pack).unwrap()]
}
