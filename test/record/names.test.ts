import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Anonymizer } from "../../src/sandbox/personal.ts";
import { testLong } from "../support/needs.ts";
import { read, record, shop } from "./support.ts";

function hidden(text, name = "Quillon Varga") {
  const anonymizer = new Anonymizer();
  anonymizer.learn("customers", { name, status: "open" });
  anonymizer.learn("", text);
  return anonymizer.text(text);
}

test.each([
  ["hi its quillon, mr varga's son", "hi its Alder, mr Briar's son"],
  ["Refund jose o’neill, or JOSÉ.", "Refund Alder Briar, or Alder.", "José O'Neill"],
  ["Ask Zoé Brülé", "Ask Alder Briar", "Zoe Brule"],
  ["我是王小明请退款", "我是Alder请退款", "王小明"],
  ["Will says the baker will come", "Alder says the baker will come", "Will Baker"],
  ["Send it to Maria van Oort instead.", "Send it to Cedar van Dale instead."],
  ["My wife Oksana ordered it.\n\nThanks,\nTadeusz", "My wife Cedar ordered it.\n\nThanks,\nDale"],
  ["hello, my name is ngozi eze.", "hello, my name is Cedar Dale."],
])("a name in %j is replaced", (text, after, name) => expect(hidden(text, name)).toBe(after));

test.each([
  "Hi Support, the Blue Lamp in order ORD-7 goes to New York on Monday. Thanks, Please hurry.",
  "Thanks. Cancel it.",
  "Use the code Ben-10 or Sam_7.",
])("%j has no name", (text) => expect(hidden(text)).toBe(text));

test("an id that holds a name still names its row", () => {
  const anonymizer = new Anonymizer(["mia_li_3668"]);
  anonymizer.learn("customers", { name: "Mia Varga" });
  expect(anonymizer.text("Mia here, as mia_li_3668")).toBe("Alder here, as mia_li_3668");
  expect(anonymizer.text("Cancel my varga-12")).toBe(
    `Cancel my ${anonymizer.replace("orders", { id: "varga-12" }).id}`,
  );
});

testLong("a draft has no name in its words, its id or its file's name", async () => {
  const messages = [
    { role: "user", content: "this is quillon, writing for Priya Raman" },
    { role: "tool", content: JSON.stringify({ customer: { name: "Quillon Varga" } }) },
  ];
  const cwd = shop("", { files: { "past.jsonl": JSON.stringify({ id: "quillon-varga-7", messages }) } });
  await record(cwd, ["--conversations", "past.jsonl"]);
  const [name] = readdirSync(join(cwd, "tasks/_drafts"));
  expect(name + read(cwd, `tasks/_drafts/${name}`)).not.toMatch(/quillon|varga|priya|raman/i);
});
