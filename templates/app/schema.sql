create table orders (
  id serial primary key,
  email text not null,
  total_cents integer not null,
  status text not null default 'paid' check (status in ('paid', 'refunded'))
);
