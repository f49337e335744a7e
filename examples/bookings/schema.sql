create table bookings (
  id serial primary key,
  guest text not null,
  day date not null,
  seats integer not null check (seats > 0),
  status text not null check (status in ('confirmed', 'cancelled'))
);
