import { tablesUnder } from "../compat/index.ts";
import { searchArticles } from "./articles.ts";
import type { Differences, Fields } from "./differences.ts";
import { getItem, getItems, getTables } from "./read.ts";
import { helpdeskTables } from "./tables.ts";
import { createItem, deleteItem, updateItem } from "./write.ts";

/** The ticketing system that every benchmark world carries: tables and tools to spread into the world's own. */
export function helpdesk<Extra extends Fields = Record<never, never>>(differences: Differences<Extra>) {
  const tables = helpdeskTables(differences);
  return {
    tables,
    tools: {
      zendesk_create_item: createItem(differences),
      zendesk_update_item: updateItem(differences),
      zendesk_delete_item: deleteItem,
      zendesk_get_item: getItem,
      zendesk_get_items: getItems(differences),
      zendesk_get_tables: getTables,
      zendesk_search_articles: searchArticles,
    },
    /** The tables' places in the benchmark, given the folder that holds `zendesk`. */
    officialTables: (folder: string) => {
      const officialTable = tablesUnder(folder);
      return Object.fromEntries(Object.keys(tables).map((name) => [name, officialTable("zendesk", name)]));
    },
  };
}
