import Database from "libsql";

let database;

/** Lends a book as an application would, on a connection of its own. */
export function lendInSql(book) {
  database ??= new Database(process.env.DATABASE_URL);
  database.exec(`update books set status = 'out' where id = ${book}; insert into loans (book) values (${book})`);
}
