create table loans (
  id int auto_increment primary key,
  card varchar(12) not null,
  title varchar(200) not null,
  due date not null,
  renewals tinyint not null default 0,
  updated_at timestamp not null default current_timestamp on update current_timestamp
);

create table chat_messages (
  id bigint auto_increment primary key,
  chat char(36) not null,
  message json not null,
  index (chat)
);
