// Preloaded into each Node process of an agent. Every client ends in a socket, so that is where requests are caught.
const { appendFileSync, existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
const children: typeof import("node:child_process") = require("node:child_process");
const { subscribe }: typeof import("node:diagnostics_channel") = require("node:diagnostics_channel");
const { delimiter }: typeof import("node:path") = require("node:path");
const net: typeof import("node:net") = require("node:net");
const tls: typeof import("node:tls") = require("node:tls");

type Guard = import("./variables.ts", { with: { "resolution-mode": "import" }}).Guard;
type Options = { host?: string; port?: number | string; path?: string; _agentKey?: string };

const PACKAGE_MANAGER = /(^|[\\/])(npm|npx|yarn|pnpm|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/;

/** Replaces a method with `around`, which is given the original, bound, and the arguments. */
function wrap<This>(
  owner: object,
  name: string,
  around: (original: (...args: unknown[]) => unknown, args: unknown[], self: This) => unknown,
): void {
  const original = Reflect.get(owner, name);
  Reflect.set(owner, name, function (this: This, ...args: unknown[]) {
    return around(original.bind(this), args, this);
  });
}

function redirectConnections({ rules, otherwise }: Guard): void {
  const patterns = rules.map(([source, port]) => [new RegExp(source), port] as const);
  const addressOf = (host = "localhost", port: unknown) => `${host.replace(/^\[|\]$|\.$/g, "").toLowerCase()}:${port}`;
  // On an unusual port, only the client knows that it speaks HTTP. fetch and undici say so here, and http by its key.
  const known = new Set<string>();
  subscribe("undici:client:beforeConnect", (message) => {
    const { hostname, port } = (message as { connectParams: URL }).connectParams;
    known.add(addressOf(hostname, port));
  });
  wrap(net.Socket.prototype, "connect", (connect, args) => {
    const given: unknown[] = Array.isArray(args[0]) ? args[0] : args;
    const [first, second] = given;
    const options = (
      typeof first === "object" ? first : { port: first, host: typeof second === "string" ? second : "" }
    ) as Options | null;
    if (!options || options.path || !Number(options.port)) return connect(...args);
    const address = addressOf(options.host || undefined, options.port);
    const isHttp = options._agentKey !== undefined || known.has(address);
    const port = patterns.find(([pattern]) => pattern.test(address))?.[1] ?? (isHttp ? otherwise : 0);
    if (port === 0) return connect(...args);
    const listeners = given.filter((arg) => typeof arg === "function");
    return connect({ ...options, host: "127.0.0.1", port, family: 4, localAddress: undefined }, ...listeners);
  });
}

/** NODE_EXTRA_CA_CERTS would slow each start, and a client that brings its own roots ignores it. */
function trustCertificate({ certificate }: Guard): void {
  const pem = readFileSync(certificate);
  const { NODE_EXTRA_CA_CERTS: extra = "" } = process.env;
  const theirs = existsSync(extra) && readFileSync(extra);
  wrap(tls, "createSecureContext", (create, args) => {
    const made = create(...args) as import("node:tls").SecureContext;
    made.context.addCACert(pem);
    // Node 20 forgets its extra roots once a context gets another.
    if (theirs && !(args[0] as { ca?: unknown } | undefined)?.ca) made.context.addCACert(theirs);
    return made;
  });
}

/** MCP clients, for one, start a server with an environment of their own. */
function guardChildren({ inherited }: Guard): void {
  const ours = inherited.flatMap((name) => (process.env[name] === undefined ? [] : [[name, process.env[name]]]));
  const guarded = (env: NodeJS.ProcessEnv) => {
    const both = (name: string, separator: string) => {
      const [hook = "", theirs = ""] = [process.env[name], env[name]];
      return { [name]: theirs.includes(hook) ? theirs : [hook, theirs].filter(Boolean).join(separator) };
    };
    return { ...Object.fromEntries(ours), ...env, ...both("NODE_OPTIONS", " "), ...both("PYTHONPATH", delimiter) };
  };
  const hasEnv = (arg: unknown): arg is { env: NodeJS.ProcessEnv } => Boolean((arg as { env?: unknown } | null)?.env);
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    wrap(children, name, (run, args) =>
      run(...args.map((arg) => (hasEnv(arg) ? { ...arg, env: guarded(arg.env) } : arg))),
    );
  }
  wrap(children.ChildProcess.prototype, "spawn", (spawn, args) => {
    const options = args[0] as { envPairs?: string[] };
    const env = Object.fromEntries((options.envPairs ?? []).map((pair) => pair.split(/(?<=.)=(.*)/s)));
    options.envPairs = Object.entries(guarded(env)).map(([name, value]) => `${name}=${value}`);
    return spawn(...args);
  });
}

function prove({ proof }: Guard): void {
  const note = (line: string) => appendFileSync(proof, `${line}\n`);
  // It may go on to start a program of any kind.
  if (!PACKAGE_MANAGER.test(process.argv[1] ?? "")) note(`loaded${process.env.ENDSTATE_WORKER ?? ""}`);
  wrap<import("node:net").Server>(net.Server.prototype, "listen", (listen, args, server) => {
    server.once("listening", () =>
      note(`listens ${(server.address() as import("node:net").AddressInfo | null)?.port}`),
    );
    return listen(...args);
  });
}

if (process.env.ENDSTATE_GUARD) {
  const guard: Guard = JSON.parse(process.env.ENDSTATE_GUARD);
  for (const install of [redirectConnections, trustCertificate, guardChildren, prove]) install(guard);
}
