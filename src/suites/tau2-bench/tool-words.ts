import type { ToolListing } from "../../world/tool.ts";
import type { Block } from "../python/module.ts";
import { type Field, inPydanticOrder, readField, SchemaBuilder } from "../python/pydantic.ts";

/** The tools of a domain's toolkit, as an agent is sent them: each method under `@is_tool`, by its signature and docstring. */
export function listingsIn(module: Block): ToolListing[] {
  return module.body.flatMap(({ body }) =>
    body.filter((_, at) => body[at - 1]?.code.startsWith("@is_tool")).map(listingOf),
  );
}

function listingOf(method: Block): ToolListing {
  const { description, parameters } = readDocstring(method.docstring ?? "");
  const fields: Field[] = [];
  method.read((parser) => {
    while (parser.next() !== "(");
    parser.each(")", () => {
      const field = readField(parser, method);
      if (field.name !== "self") fields.push({ ...field, description: parameters.get(field.name) });
    });
  });
  const builder = new SchemaBuilder();
  const schema = { ...builder.ofFields(fields), title: "parameters" };
  const $defs = Object.fromEntries(builder.definitions);
  const inputSchema = inPydanticOrder({ ...schema, ...(builder.definitions.size > 0 && { $defs }) });
  return { name: method.name ?? "", description, inputSchema };
}

/** Reads a docstring in Google's style. Its first line is set apart from the rest, even in the middle of a sentence. */
function readDocstring(docstring: string) {
  const [about = "", ...sections] = docstring.split(/^(?=(?:Args|Returns|Raises):[ \t]*$)/m);
  const [first = "", ...rest] = about.split("\n");
  const listed = sections.find((section) => section.startsWith("Args:")) ?? "";
  const parameters = listed
    .split(/^ {4}(?=\S)/m)
    .slice(1)
    .map((item) => {
      const [, name = "", text = ""] = /^(\w+): ?([\s\S]*)/.exec(item) ?? [];
      return [name, text.trim().replace(/\n +/g, "\n")] as const;
    });
  return { description: [first, rest.join("\n").trim()].filter(Boolean).join("\n\n"), parameters: new Map(parameters) };
}
