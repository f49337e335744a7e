// @module-tag long
import { expect, test } from "vitest";
import { rankPassages } from "../../src/suites/companies/search/rank.ts";
import { describeWithShared, shared } from "../support/needs.ts";
import { loadThinkingBox } from "../support/thinkingbox.ts";
import { questions } from "./search-questions.ts";

describeWithShared("policy search on the benchmark's knowledge bases", () => {
  test("puts the right passage in its first three for at least 95 of 100 questions", async () => {
    const { tasks } = await loadThinkingBox(shared("thinkingbox-data"));
    const ranks = Object.entries(questions).flatMap(([name, asked]) => {
      const { knowledge } = tasks.find(({ world }) => world.name === name).world;
      return asked.map(([question, source, index]) => {
        const right = knowledge.filter((passage) => passage.source === source)[index];
        expect(right, source).toBeDefined();
        return { question, rank: rankPassages(knowledge, question).findIndex(({ passage }) => passage === right) + 1 };
      });
    });
    const missed = ranks.filter(({ rank }) => rank < 1 || rank > 3);
    expect(ranks).toHaveLength(100);
    expect(missed.length, JSON.stringify(missed)).toBeLessThanOrEqual(5);
  });
});
