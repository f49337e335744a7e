import { EndstateError, messageOf } from "../base/errors.ts";
import { isRecord } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { showValue, suggest } from "../base/words.ts";
import type { Outside } from "./services.ts";

const ROUTE = /^(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE|\*) (\/[^\s?]*|\*)$/;

/** Throws at the first mistake in what a world says of the network. */
export function checkOutside({ name: world, services = {}, passThrough = [] }: Outside & { name: string }): void {
  const refuse = (problem: string, hint: string) => {
    throw new EndstateError("bad_world", `World "${world}": ${problem}.`, { hint });
  };
  const example = 'Write it like { payments: { url: "https://api.stripe.com", routes: { "POST /v1/refunds": {} } } }.';
  if (!isRecord(services as unknown)) refuse("`services` is not an object", example);
  const urls = new Set<string>();
  for (const [name, service] of Object.entries(services)) {
    const mistake = (problem: string, hint: string) => refuse(`the service "${name}" ${problem}`, hint);
    if (!/^[\w-]+$/.test(name)) mistake("cannot have that name", "Use letters, digits, _ and -.");
    checkOptions(`The service "${name}"`, service, ["url", "env", "routes", "reads", "credentials"]);
    if (!service?.url && !service?.env) mistake("has no `url` and no `env`", example);
    const { url, env, routes = {}, reads = [] } = service;
    if (url !== undefined && !(/^(http|smtp)s?:\/\/[^/]/.test(url) && URL.canParse(url))) {
      mistake(`has the url ${showValue(url)}`, "Start it with https://, http://, smtp:// or smtps://.");
    }
    if (url !== undefined && urls.has(new URL(url).href)) mistake("has the url of another", "Join the two.");
    if (url !== undefined) urls.add(new URL(url).href);
    if (env !== undefined && !(typeof env === "string" && /^\w+$/.test(env))) {
      mistake(`has the env ${showValue(env)}`, 'Give the name of one variable, such as "PAYMENTS_URL".');
    }
    for (const [route, answer] of Object.entries(routes)) {
      if (!ROUTE.test(route)) mistake(`has the route "${route}"`, 'Give a method and a path, as "POST /v1/refunds".');
      try {
        JSON.stringify(answer);
      } catch (error) {
        mistake(`cannot answer "${route}" as JSON: ${messageOf(error)}`, "Give JSON, text or a Response.");
      }
    }
    if (typeof reads === "function") continue;
    if (!Array.isArray(reads)) mistake("has `reads` that are no list", 'Write it like ["POST /v1/search"].');
    const stray = reads.find((read) => !Object.hasOwn(routes, read));
    if (stray !== undefined) mistake(`has no route "${stray}" to mark as a read`, suggest(stray, Object.keys(routes)));
  }
  const hosts = 'List hosts with no scheme or path, as in ["cdn.example.com", "*.example.com"].';
  if (!Array.isArray(passThrough)) refuse("`passThrough` is not a list", hosts);
  const stray = passThrough.find((host) => !/^[\w*.-]+(:\d+)?$/.test(host));
  if (stray !== undefined) refuse(`${showValue(stray)} in \`passThrough\` is not a host`, hosts);
}
