// A folder of src/ imports only from the rows above its own. docs/architecture.md says what each is for.
const rows = [
  ["base"],
  ["state", "files"],
  ["world"],
  ["grade", "sandbox", "model"],
  ["actors"],
  ["gate"],
  ["trial"],
  ["run"],
  ["metrics", "worlds"],
  ["formats", "builtin"],
  ["suite"],
  ["report", "serve", "audit"],
  ["jobs"],
  ["cli", "testing"],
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
    {
      name: "every-folder-has-a-row",
      severity: "error",
      from: { path: "^src/[^/]+/", pathNot: `^src/(${rows.flat().join("|")})/` },
      to: {},
    },
    {
      name: "worlds-use-the-public-api-alone",
      severity: "error",
      from: { path: "^src/worlds/" },
      to: { path: "^src/", pathNot: "^src/(worlds/|world/index\\.ts$)" },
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
