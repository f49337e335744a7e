import { join } from "node:path";
import { expect, test } from "vitest";
import { saveFile } from "../../src/base/files/write.ts";
import { scratch } from "../support/cli.ts";

test("a file is said to exist only if it does, and not when its folder's name is taken", () => {
  const taken = join(scratch({ tasks: "" }), "tasks");
  const saving = (file) => () => saveFile(file, "", "Name another.", { flag: "wx" });
  expect(saving(taken)).toThrow("tasks already exists.");
  expect(saving(join(taken, "new.yaml"))).toThrow(/^Cannot write .*new\.yaml/);
});
