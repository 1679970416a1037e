/** The exporter's HTTP side. */
import { IbtoolError, InputError, reasonOf } from "../../base/errors.ts";
import { parseInteger } from "../../base/text.ts";
import { EXPOSITION_TYPE } from "../../fabric/render/prometheus/exposition.ts";
import { SharedBodies } from "./shared_bodies.ts";

export interface ListenAddress {
  readonly hostname: string;
  readonly port: number;
}

export const DEFAULT_ADDRESS: ListenAddress = { hostname: "127.0.0.1", port: 9315 };

/** `PORT` on loopback, `HOST`, `HOST:PORT`, `[IPV6]:PORT`, or `:PORT` on every interface, as in Prometheus. */
export function parseListenAddress(text: string): ListenAddress {
  const typed = /^\d+$/.test(text.trim()) ? `${DEFAULT_ADDRESS.hostname}:${text.trim()}` : text.trim();
  const [whole, ipv6, host, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*))(?::(.*))?$/i.exec(typed) ?? [];
  if (!whole) {
    throw new InputError(`--listen takes an address such as 127.0.0.1:9315 or [::1]:9315, not "${text}"`);
  }
  return {
    hostname: ipv6 ?? (host || "0.0.0.0"),
    port: port === undefined ? DEFAULT_ADDRESS.port : parseInteger(port, "the port to listen on", 0, 0xffff),
  };
}

function urlOf({ hostname, port }: ListenAddress): string {
  return `http://${hostname.includes(":") ? `[${hostname}]` : hostname}:${port}/metrics`;
}

/** Serves until the process ends. Returns the address of the metrics. */
export function serveMetrics(
  address: ListenAddress,
  collect: () => Promise<Uint8Array<ArrayBuffer>>,
  warn: (message: string) => void,
): { url: string; finished: Promise<void> } {
  const bodies = new SharedBodies();
  const respond = async (
    { url, method }: Request,
    from: Deno.ServeHandlerInfo<Deno.NetAddr>,
  ): Promise<Response> => {
    const path = URL.canParse(url) ? new URL(url).pathname : url;
    if (method !== "GET" && method !== "HEAD") {
      return new Response("Only GET is allowed.\n", { status: 405, headers: { allow: "GET, HEAD" } });
    }
    if (path !== "/metrics") {
      return new Response("The metrics are at /metrics.\n", { status: path === "/" ? 200 : 404 });
    }
    // The runtime compresses unless told not to, which on loopback only costs time.
    const isLocal = /^(127\.|::1$)/.test(from.remoteAddr.hostname);
    return new Response(method === "GET" ? bodies.stream(await collect()) : null, {
      headers: {
        "content-type": EXPOSITION_TYPE,
        "cache-control": isLocal ? "no-store, no-transform" : "no-store",
      },
    });
  };
  const onError = (error: unknown): Response => {
    warn(`a scrape failed: ${reasonOf(error)}`);
    return new Response(`${reasonOf(error)}\n`, { status: 500 });
  };
  try {
    let { port } = address;
    const onListen = (bound: Deno.NetAddr): void => {
      port = bound.port;
    };
    const { finished } = Deno.serve({ ...address, onError, onListen }, respond);
    return { url: urlOf({ ...address, port }), finished };
  } catch (error) {
    throw new IbtoolError(
      `cannot listen at ${urlOf(address)}: ${reasonOf(error)}; choose another with --listen`,
    );
  }
}
