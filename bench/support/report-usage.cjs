// Preloaded into a measured process, which then reports its own CPU time and peak memory as it exits.
const file = process.env.BENCH_USAGE_FILE;
delete process.env.BENCH_USAGE_FILE;
if (file) process.on("exit", () => require("node:fs").writeFileSync(file, JSON.stringify(process.resourceUsage())));
