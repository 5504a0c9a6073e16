//! Browser storage, as a preview sends it. The input is two snapshots, with a line break between them.

const BEFORE: &str = r#"{"local":{"todos":"[{\"text\":\"Milk\",\"v\":1}]","note:7":"\ud83d"},"session":{"draft":"a"},"databases":[{"name":"db","version":1,"stores":[{"name":"s","rows":[[1,{"at":{"$":"Date","v":"2026"},"f":{"$":"File","v":[1,2,"a"]},"in":{"list":[null,true]}}]]}]}]}"#;
const AFTER: &str =
    r#"{"local":{"todos":"{\"version\":2,\"2026-01-01\":[1]}"},"session":null,"databases":[]}"#;

pub fn seeds() -> Vec<Vec<u8>> {
    vec![format!("{BEFORE}\n{AFTER}").into(), format!("{AFTER}\n{BEFORE}").into()]
}

pub fn run(input: &[u8]) {
    if let Some((before, after)) = str::from_utf8(input).ok().and_then(|text| text.split_once('\n')) {
        takeback_workspace::compare_browser_snapshots(before, after);
    }
}
