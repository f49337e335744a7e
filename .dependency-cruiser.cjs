// A folder of src/ imports only from the rows above its own. docs/architecture.md says what each is for.
const rows = [
  ["base"],
  ["state"],
  ["world"],
  ["task"],
  ["grade", "db", "model"],
  ["sandbox", "actors"],
  ["gate"],
  ["episode"],
  ["run"],
  ["metrics"],
  ["report", "serve", "audit"],
  ["suites"],
  ["testing"],
  ["cli"],
];

const downward = rows.flatMap((row, position) =>
  row.map((folder) => ({
    name: `${folder}-imports-from-rows-above`,
    severity: "error",
    from: { path: `^src/${folder}/` },
    to: { path: "^src/", pathNot: `^src/(${[folder, ...rows.slice(0, position).flat()].join("|")})/` },
  })),
);

module.exports = {
  forbidden: [
    ...downward,
    { name: "no-cycle-even-of-types", severity: "error", from: {}, to: { circular: true } },
    {
      name: "every-folder-has-a-row",
      severity: "error",
      from: { path: "^src/[^/]+/", pathNot: `^src/(${rows.flat().join("|")})/` },
      to: {},
    },
    {
      name: "companies-use-the-public-api-alone",
      severity: "error",
      from: { path: "^src/suites/companies/" },
      to: { path: "^src/", pathNot: "^src/(suites/companies/|task/authoring\\.ts$)" },
    },
    {
      name: "state-and-grading-do-no-io",
      severity: "error",
      from: { path: "^src/(state|grade)/" },
      to: { dependencyTypes: ["core"], pathNot: "^(node:)?crypto$" },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
