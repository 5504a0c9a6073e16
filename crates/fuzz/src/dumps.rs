//! The SQL of a database's snapshot, or of the SQL box. The first byte is the size of the chunks that it comes in.

const DUMP: &str = r#"\restrict takeback
-- takeback: roles
SET standard_conforming_strings = off;
CREATE FUNCTION public.f() RETURNS text BEGIN ATOMIC SELECT E'\';' || $a$;$a$; END; /* a /* b */ */
ALTER TABLE public."a ""b" OWNER TO web;
COPY public."a ""b" (id, "te,xt") FROM stdin;
1	caf\303\251\n\x41\\
2	\N
\.

ALTER TABLE ONLY public.t
    ADD CONSTRAINT k FOREIGN KEY (a) REFERENCES public.u(id);
GRANT ALL ON SCHEMA public TO neon_superuser;
"#;

pub fn seeds() -> Vec<Vec<u8>> {
    vec![[&[7], DUMP.as_bytes()].concat()]
}

pub fn run(input: &[u8]) {
    let Some((&size, dump)) = input.split_first() else { return };
    let read = |size| takeback_workspace::read_dump(dump, size);
    assert_eq!(read(usize::from(size) + 1), read(usize::MAX), "where the chunks end makes no difference");
}
