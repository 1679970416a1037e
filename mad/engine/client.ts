import { InputError } from "../../base/errors.ts";
import { nextTurn } from "../../base/time.ts";
import type { OpenPort, PortGoneError, Transport, UmadAddress } from "../transport/transport.ts";
import { isSubnetManagement, type ManagementClass, Method } from "../wire/classes.ts";
import { MadError, type Outcome, unwrap } from "../wire/errors.ts";
import type { Attribute, Fields, Values } from "../wire/layout.ts";
import {
  changesDevice,
  classIdOf,
  GSI_QKEY,
  MAD_BYTES,
  methodOf,
  type Request,
  responseTo,
} from "../wire/packet.ts";
import { MAX_HOPS, type Route } from "../wire/route.ts";
import { DEFAULT_TIMEOUT_MS, Engine, type Settings, type Statistics } from "./engine.ts";
import { Pump } from "./pump.ts";
import type { Completion } from "./transaction.ts";
import type { Windows } from "./window.ts";

export interface ClientOptions extends Partial<Settings> {
  /** Refuse, unsent, every request that would change a device. */
  readonly readOnly?: boolean;
}

export type RequestOptions = Omit<Request, "attribute" | "route">;

export interface GetOptions<F extends Fields> extends RequestOptions {
  /** Fields that the request itself carries, such as the port whose counters are wanted. */
  readonly select?: Partial<Values<F>>;
}

/** A request from another node. */
export interface Inbound {
  readonly mad: Uint8Array;
  readonly from: UmadAddress;
  respond(data?: Uint8Array, status?: number): void;
}

const SMP_DATA_BYTES = 64;

/** Typed requests over one engine. Ask for everything at once: the client paces, retries and matches. */
export class MadClient implements Disposable {
  readonly settings: Settings;
  readonly isReadOnly: boolean;
  readonly #engine: Engine;
  readonly #pump: Pump;
  readonly #watched = new WeakSet<AbortSignal>();
  readonly #listeners = new Set<
    { classId: number; methods: readonly number[]; take(mad: Uint8Array, from: UmadAddress): void }
  >();
  #closed = false;

  /** The client owns the transport, and closes it. */
  constructor(readonly transport: Transport, { readOnly = false, ...settings }: ClientOptions = {}) {
    this.settings = {
      ...settings,
      timeoutMs: settings.timeoutMs || DEFAULT_TIMEOUT_MS,
      pkeyIndex: settings.pkeyIndex ?? 0,
    };
    this.isReadOnly = readOnly;
    this.#engine = new Engine(this.settings, transport.port);
    this.#pump = new Pump(this.#engine, transport);
  }

  get port(): OpenPort {
    return this.transport.port;
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  get statistics(): Readonly<Statistics> {
    return this.#engine.statistics;
  }

  get smpWindow(): Readonly<Pick<Windows, "limit" | "size" | "narrowest">> {
    return this.#engine.windows;
  }

  /** Why the local port can no longer be used, as after a driver reload. Only a new client can go on. */
  get portFailure(): PortGoneError | undefined {
    return this.#pump.failure;
  }

  /** Tells the client which node each route leads to, so that it keeps to that node's limit by any route. */
  knowNodes(nodeAt: (route: Route) => object | undefined): void {
    this.#engine.nodeAt = nodeAt;
  }

  /** Calls `observe` for each try that times out, until the result is disposed of. */
  onLoss(observe: (request: Request) => void): Disposable {
    const { lossObservers } = this.#engine;
    lossObservers.add(observe);
    return { [Symbol.dispose]: () => lossObservers.delete(observe) };
  }

  /** Lets time pass on the transport's clock, and meanwhile takes the packets of cancelled requests. */
  async pause(milliseconds: number): Promise<void> {
    const end = this.transport.now() + milliseconds;
    while (this.transport.now() < end && !this.#closed && !this.portFailure) {
      this.#pump.runOnce();
      await nextTurn();
    }
  }

  /** Reads an attribute. Rejects with a `MadError`. */
  async get<F extends Fields>(
    attribute: Attribute<F>,
    route: Route,
    options?: GetOptions<F>,
  ): Promise<Values<F>> {
    return unwrap(await this.tryGet(attribute, route, options));
  }

  /** Reads an attribute. A failure is a result. */
  tryGet<F extends Fields>(
    attribute: Attribute<F>,
    route: Route,
    options: GetOptions<F> = {},
  ): Promise<Outcome<Values<F>>> {
    const data = options.select ? attribute.encode(options.select) : options.data;
    return this.attempt(
      { ...options, attribute, route, data },
      (mad) => attribute.decode(mad, attribute.class.dataOffset),
    );
  }

  /** Writes an attribute, whose absent fields are sent as zeros, and returns what the node then holds. */
  async set<F extends Fields>(
    attribute: Attribute<F>,
    route: Route,
    value: Partial<Values<F>>,
    options: RequestOptions = {},
  ): Promise<Values<F>> {
    return await this.get(attribute, route, { ...options, method: Method.Set, select: value });
  }

  /** Sends any request, and returns a copy of the whole reply. Rejects with a `MadError`. */
  async request(request: Request): Promise<Uint8Array> {
    return unwrap(await this.attempt(request, (mad) => mad.slice()));
  }

  /** Sends any request, and returns the attribute undecoded, so that bits unknown to us survive. */
  async getBytes(request: Request): Promise<Uint8Array> {
    return unwrap(await this.tryGetBytes(request));
  }

  /** As {@link getBytes}, but a failure is a result. All the data is returned, even beyond the attribute's end. */
  tryGetBytes(request: Request): Promise<Outcome<Uint8Array>> {
    const { id, dataOffset } = request.attribute.class;
    const end = isSubnetManagement(id) ? dataOffset + SMP_DATA_BYTES : undefined;
    return this.attempt(request, (mad) => mad.slice(dataOffset, end));
  }

  /** Sends any request. `read` takes what it needs from the reply, which is valid only during the call. */
  attempt<T>(request: Request, read: (mad: Uint8Array) => T): Promise<Outcome<T>> {
    return new Promise((resolve, reject) =>
      this.submit(request, (result) => {
        try {
          resolve(
            result instanceof MadError ? { ok: false, error: result } : { ok: true, value: read(result) },
          );
        } catch (error) {
          reject(error);
        }
      })
    );
  }

  /** Runs requests together to completion in one blocking call. The whole replies come back in order. */
  requestAllSync(requests: readonly Request[]): Outcome<Uint8Array>[] {
    requests.forEach((request) => this.#check(request));
    const outcomes = new Array<Outcome<Uint8Array>>(requests.length);
    let left = requests.length;
    requests.forEach((request, index) =>
      this.#engine.submit(request, (result) => {
        outcomes[index] = result instanceof MadError
          ? { ok: false, error: result }
          : { ok: true, value: result.slice() };
        left--;
      })
    );
    this.#pump.runUntil(() => left === 0);
    return outcomes;
  }

  /** The cheapest form, for sweeps: no promise and no copy. `done` must not throw. */
  submit(request: Request, done: Completion): void {
    this.#check(request);
    const { signal } = request;
    if (signal && !this.#watched.has(signal)) {
      this.#watched.add(signal);
      signal.addEventListener("abort", () => this.#engine.cancel((other) => other.signal === signal), {
        once: true,
      });
    }
    this.#engine.submit(request, done);
    this.#pump.wake();
  }

  /** Serves other nodes' requests with these methods, until the result is disposed of. */
  listen(
    managementClass: ManagementClass,
    methods: readonly number[],
    handle: (request: Inbound) => void,
  ): Disposable {
    this.transport.listen(managementClass, methods);
    const take = (mad: Uint8Array, from: UmadAddress): void => {
      // The kernel does not report the sender's Q_Key.
      const to = { ...from, qkey: isSubnetManagement(managementClass.id) ? 0 : GSI_QKEY };
      const respond = (data?: Uint8Array, status = 0): void =>
        this.transport.send(
          managementClass,
          responseTo(mad, managementClass.dataOffset, status, data),
          to,
          0,
        );
      handle({ mad, from, respond });
    };
    const listener = { classId: managementClass.id, methods, take };
    this.#listeners.add(listener);
    this.#pump.onRequest = ({ mad, from }) => {
      for (const { classId, methods, take } of this.#listeners) {
        if (classId === classIdOf(mad) && methods.includes(methodOf(mad))) take(mad.slice(), from);
      }
    };
    this.#pump.wake();
    return {
      [Symbol.dispose]: () => {
        this.#listeners.delete(listener);
        if (this.#listeners.size === 0) this.#pump.onRequest = undefined;
      },
    };
  }

  /** Cancels what is unfinished, and closes the port. */
  [Symbol.dispose](): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#pump.onRequest = undefined;
    this.#engine.cancel(() => true);
    this.transport[Symbol.dispose]();
  }

  #check(request: Request): void {
    const { attribute, route, data } = request;
    if (this.#closed) throw new MadError("cancelled", request, "the port is closed");
    if (this.isReadOnly && changesDevice(request)) {
      throw new MadError("not-sent", request, "it would change the device, and the session is read-only");
    }
    const isSmp = isSubnetManagement(attribute.class.id);
    if (route.kind === "directed" && (!isSmp || route.path.length > MAX_HOPS)) {
      throw new InputError(
        isSmp
          ? `a directed route has at most ${MAX_HOPS} hops`
          : `${attribute.name} needs a LID: a directed route carries only subnet management`,
      );
    }
    const room = isSmp ? SMP_DATA_BYTES : MAD_BYTES - attribute.class.dataOffset;
    if (data !== undefined && data.length > room) {
      throw new InputError(`${attribute.name} has room for ${room} bytes, not ${data.length}`);
    }
  }
}
