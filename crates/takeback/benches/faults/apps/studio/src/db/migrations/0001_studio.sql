create table users (id serial primary key, email text not null unique, password text not null, role text not null default 'member');
create table sessions (token text primary key, user_id integer not null, expires timestamptz not null);
create table classes (id serial primary key, title text not null, day text not null);
create table bookings (user_id integer not null, class_id integer not null, primary key (user_id, class_id));

insert into users (email, password, role) values
  ('owner@example.com', 'bc63714925e1e6c0:bb9cad125a3f694b66023557dcd8761c8700ffcbcfa180fdba2371dd6875d115', 'admin'),
  ('mira@example.com', '32a7628e3563e373:b682ea695333fc5ea266a2c5ce735cd5830ec17923f8f8e27a41e062acec1423', 'member');
insert into classes (title, day) values ('Morning yoga', 'Monday'), ('Pilates', 'Wednesday'), ('Tai chi', 'Saturday');
insert into bookings values (2, 2);
