create table products (id int primary key, name text not null, stock int not null check (stock >= 0));
create table orders (
  id serial primary key,
  code text not null default gen_random_uuid(),
  placed timestamptz not null default now()
);
create table lines (id serial primary key, order_id int not null references orders, product_id int not null references products);

insert into products values (1, 'Teapot', 5), (2, 'Stove', 0);
