create table products (id int primary key, name text not null, price int not null, stock int not null check (stock >= 0));
create table orders (
  id serial primary key,
  product_id int not null references products,
  quantity int not null,
  paid int not null,
  status text not null default 'paid'
);
create table refunds (
  id serial primary key,
  order_id int not null references orders,
  amount int not null,
  created_at timestamptz not null default now()
);
create index on refunds (order_id);

insert into products values (1, 'Teapot', 40, 5), (2, 'Stove', 600, 2);
insert into orders (product_id, quantity, paid) values (1, 2, 80), (2, 1, 600);
