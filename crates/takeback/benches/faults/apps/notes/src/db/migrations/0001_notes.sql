create table users (id serial primary key, email text not null unique, password text not null, token text not null);
create table notes (
  id serial primary key,
  owner_id integer not null,
  title text not null,
  body text not null default '',
  pinned boolean not null default false
);

insert into users (email, password, token) values
  ('noor@example.com', 'ba7a5e5a08af717e:cf76b8c6331b01ab527b12424f78cf8063706b4d5bca39bc402e2b33b4e80785', gen_random_uuid());
insert into notes (owner_id, title, body) values (1, 'Gift ideas', 'A scarf for Sam.'), (1, 'Garden plan', 'Beans by the fence.');
