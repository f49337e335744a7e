create table orders (id integer primary key, status text not null default 'paid');
insert into orders (id) values (1), (2);
