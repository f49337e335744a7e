import { own } from "../../base/json.ts";
import type { Row } from "../../state/rows.ts";
import { findRoute, READING } from "../../world/services.ts";
import type { World } from "../../world/world.ts";

export interface WritingRoute {
  readonly name: string;
  readonly method: string;
  /** A path that it answers. */
  readonly path: string;
  readonly hasParameter: boolean;
  /** Whether it answers a request, as far as that gives its method and path. */
  takes(request: Row): boolean;
}

export function writingRoutes({ services }: World, serviceName: string): WritingRoute[] {
  const service = own(services, serviceName) ?? {};
  const reads = Array.isArray(service.reads) ? service.reads : [];
  return Object.keys(service.routes ?? {}).flatMap((name) => {
    const [verb = "", pattern = ""] = name.split(" ");
    if (READING.includes(verb) || reads.includes(name)) return [];
    const [method, path] = [verb === "*" ? "POST" : verb, pattern.replace(/:\w+|\*/g, "other")];
    const textOr = (value: unknown, otherwise: string) => (typeof value === "string" ? value : otherwise);
    const takes = (request: Row) =>
      findRoute(service, textOr(request.method, method), textOr(request.path, path))?.name === name;
    return { name, method, path, hasParameter: path !== pattern, takes };
  });
}
