import type { Statement } from "./statements.ts";

export interface PythonFunction {
  readonly name: string;
  readonly offset: number;
  readonly decorated: boolean;
  readonly body: readonly Statement[];
}

/** What stands at the top level of a module, in order. An `async def` or a class counts as a plain statement. */
export function topLevelOf(statements: readonly Statement[]): (PythonFunction | Statement)[] {
  const items: (PythonFunction | Statement)[] = [];
  let body: Statement[] = [];
  let decorated = false;
  for (const statement of statements) {
    if (statement.indent > 0) {
      body.push(statement);
      continue;
    }
    body = [];
    const name = /^def ([^ (]+) ?\(/.exec(statement.code)?.[1];
    items.push(name === undefined ? statement : { name, offset: statement.offset, decorated, body });
    decorated = statement.code.startsWith("@");
  }
  return items;
}
