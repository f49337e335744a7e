import { unescape as percentDecoded } from "node:querystring";
import { canonicalJson, isRecord, type Json, type JsonObject } from "../base/json.ts";
import type { Called } from "./call.ts";

/** A request to a service. It has no headers, so no credential can be kept with it. */
export type ServiceRequest = {
  readonly method: string;
  /** What follows the service's `url`, without the query. */
  readonly path: string;
  readonly query: JsonObject;
  /** JSON, a form's fields, or else text. */
  readonly body: Json;
};

/** A row of `$requests`: a writing request, with the status that it was answered with. */
export type RequestRow = ServiceRequest & { readonly id: number; readonly service: string; readonly status: number };

/** What a route's function is given. */
export interface RouteContext extends Omit<ServiceRequest, "body"> {
  /** The parts of the path that the route names, as in `/charges/:id`. */
  readonly params: Readonly<Record<string, string>>;
  /** The fields of the body. A body that is no object is in `text`. */
  readonly body: JsonObject;
  readonly text: string;
  /** This trial's earlier writing requests to the service. */
  readonly requests: readonly RequestRow[];
}

/** JSON or text is answered with 200. A `Response` has its own status and headers. */
export type Route = Json | Response | ((request: RouteContext) => unknown);

/** An outside service, which a stand-in answers for. */
export interface Service {
  /**
   * Requests to this address are caught, however the agent was told it. The paths of `routes` start after it.
   * `smtp://host:port` names a mail server on an unusual port.
   */
  readonly url?: string;
  /** This variable is set to the stand-in's own address. */
  readonly env?: string;
  /** By method and path, such as `"GET /v1/charges/:id"`. `*` stands for any method, or for the rest of a path. */
  readonly routes?: Readonly<Record<string, Route>>;
  /** The routes that only read, whatever their method, or a test of the request. */
  readonly reads?: readonly string[] | ((request: ServiceRequest) => boolean);
  /** More variables to give a dummy credential, or the dummy values themselves. */
  readonly credentials?: readonly string[] | Readonly<Record<string, string>>;
}

/** What a world says of the network. */
export interface Outside {
  /** The services that the agent calls, by name. With any, a request to an undeclared host is refused. */
  readonly services?: Readonly<Record<string, Service>>;
  /** Hosts that may really be reached, such as `cdn.example.com` or `*.example.com`. */
  readonly passThrough?: readonly string[];
}

export const hasServices = ({ services = {} }: Outside): boolean => Object.keys(services).length > 0;

// In a transcript, a request or a mail is a call. No tool can have these names.
export const MAIL_TOOL = "send:email";
export const requestTool = (service: string): string => `request:${service}`;
export const serviceOf = (tool: string): string | undefined => /^request:(.+)$/.exec(tool)?.[1];
export const isOutgoing = (tool: string): boolean => tool === MAIL_TOOL || serviceOf(tool) !== undefined;

/** The same text for a call and its repeat. A retry that draws a new idempotency key is still a repeat. */
export function callIdentity(tool: string, args: unknown): string {
  return canonicalJson([tool, isOutgoing(tool) && isRecord(args) ? { ...args, idempotencyKey: null } : (args ?? {})]);
}

/** A request to a host that is not declared. */
export interface RefusedRequest {
  readonly method: string;
  readonly url: URL;
}

/** A model's whole answer. Without a status, the provider could not be reached, and `text` says why. */
export interface ModelAnswer {
  readonly status?: number;
  readonly text: string;
}

/** The trial that stand-ins are pointed at. */
export interface Traffic {
  call(tool: string, args: JsonObject): Promise<Pick<Called, "result" | "fault">>;
  refused(request: RefusedRequest): void;
  /** Waits until the call may be made, and gives the way to report its answer. */
  modelCall?(url: URL, body: string): Promise<(answer: ModelAnswer) => Promise<void>>;
}

/** The listeners that stand between one agent's processes and the network. */
export interface StandIns {
  /** To be laid over the environment of the agent's process. */
  readonly variables: Readonly<Record<string, string>>;
  /** A request to a service, a mail or a model call is under way. */
  readonly busy: boolean;
  /** Points them at a trial, or at none. */
  serve(traffic: Traffic | undefined): void;
  /** Whether a process, or the one that listens on `port`, has loaded the hook that catches its requests. */
  isHooked(port?: number): boolean;
  close(): Promise<void>;
}

/** The route that answers a request. One that spells out more of the path comes first. */
export function findRoute({ routes = {} }: Service, method: string, path: string) {
  const segments = segmentsOf(path);
  const found = Object.entries(routes).flatMap(([name, route]) => {
    const [verb, pattern = ""] = name.split(" ");
    if (verb !== "*" && verb !== method && !(verb === "GET" && method === "HEAD")) return [];
    const parts = segmentsOf(pattern);
    const params = paramsIn(parts, segments);
    const spelt = parts.filter((part) => !/^[:*]/.test(part)).length;
    return params
      ? { name, route, params, rank: 4 * spelt + (pattern.endsWith("*") ? 0 : 2) + +(verb === method) }
      : [];
  });
  return found.sort((a, b) => b.rank - a.rank)[0];
}

const segmentsOf = (path: string) => path.split("/").filter(Boolean);

function paramsIn(parts: readonly string[], segments: readonly string[]): Record<string, string> | undefined {
  if (parts.at(-1) === "*" ? segments.length < parts.length - 1 : segments.length !== parts.length) return undefined;
  const params: Record<string, string> = {};
  for (const [at, part] of parts.entries()) {
    const segment = percentDecoded(segments[at] ?? "");
    // Twilio's paths end as in /Messages/:id.json.
    const [, name, suffix = ""] = /^:(\w+)(.*)$/.exec(part) ?? [];
    if (name !== undefined && segment.endsWith(suffix)) params[name] = segment.slice(0, segment.length - suffix.length);
    else if (part !== "*" && percentDecoded(part) !== segment) return undefined;
  }
  return params;
}

export const READING = ["GET", "HEAD", "OPTIONS"];

export function isRead(service: Service, request: ServiceRequest): boolean {
  if (READING.includes(request.method)) return true;
  const { reads = [] } = service;
  if (typeof reads === "function") return reads(request) === true;
  return reads.includes(findRoute(service, request.method, request.path)?.name ?? "");
}

export const isMailServer = ({ url = "" }: Service): boolean => /^smtps?:/.test(url);
