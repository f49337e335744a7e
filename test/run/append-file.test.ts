import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { AppendFile } from "../../src/run/append-file.ts";
import { scratch } from "../support/cli.ts";

test("a long file is flushed before it is closed, and loses no line if that fails", async () => {
  const path = join(scratch(), "lines.jsonl");
  const file = new AppendFile(path);
  const handle = await open(path);
  await handle.close();
  const flush = vi.spyOn(Object.getPrototypeOf(handle), "datasync");
  onTestFinished(() => flush.mockRestore());
  const wasTried = new Promise((tried) =>
    flush.mockImplementation(async () => {
      tried();
      throw new Error("not supported");
    }),
  );
  const line = JSON.stringify("x".repeat(1_000_000));

  for (let count = 0; count < 9; count++) file.append(line);
  await wasTried;
  file.append("{}");
  file.close();

  const lengths = readFileSync(path, "utf8")
    .split("\n")
    .map(({ length }) => length);
  expect(lengths).toEqual([...Array(9).fill(line.length), 2, 0]);
});
