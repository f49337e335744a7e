// Loaded into an agent's Node processes, so that a .env file cannot replace the trial's variables even with `override`.
const pinned = new Set(process.env.ENDSTATE_PINNED?.split(",").filter(Boolean));

if (pinned.size > 0) {
  const given = { ...process.env };
  process.env = new Proxy(process.env, {
    set(env, name: string, value) {
      // It may add options to the address that it was given.
      const extendsIt = given[name] && String(value).startsWith(given[name]);
      if (!pinned.has(name) || extendsIt) env[name] = value;
      return true;
    },
  });
}
