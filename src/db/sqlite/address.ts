import type { AddressKind } from "../address.ts";

export const sqliteAddresses: AddressKind = {
  pattern: /^(jdbc:)?sqlite3?(\+\w+)?:(?!\/*:memory:)|^(?!https?:)\S.*\.(db3?|sqlite3?)(\?.*)?$/i,
};
