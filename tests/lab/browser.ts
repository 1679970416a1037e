/** Headless Chromium on local files, driven as a user would: with keys, the mouse and a screen of some size. */
import { Scratch, until } from "./process.ts";

const FLAGS = [
  ...["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
  ...["--disable-background-networking", "--disable-component-update", "--remote-debugging-port=0"],
  // Chromium will not start as root with its sandbox.
  ...Deno.uid() === 0 ? ["--no-sandbox"] : [],
];
const KEY_CODES: Record<string, number> = { Tab: 9, Enter: 13, Escape: 27 };

/** What a probe can use: `all(selector)`, `texts(selector)`, and `shown(selector)` for those that are displayed. */
const HELPERS = `
  const all = (selector) => [...document.querySelectorAll(selector)];
  const shown = (selector) => all(selector).filter((element) =>
    element.checkVisibility() && !element.closest(".selected .overview"));
  const texts = (selector) => shown(selector).map((element) => element.textContent.trim());`;

type Reply = { result?: unknown; error?: { message: string } };

export class Browser implements AsyncDisposable {
  /** What the pages' scripts threw. */
  readonly errors: string[] = [];
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #pages = 0;

  static async start(): Promise<Browser> {
    const scratch = new Scratch();
    const args = [...FLAGS, `--user-data-dir=${scratch.path}`, "about:blank"];
    const child = new Deno.Command("chromium", { args, stdout: "null", stderr: "null" }).spawn();
    let address: string | undefined;
    await until("Chromium", async () => {
      const port = parseInt(await Deno.readTextFile(`${scratch.path}/DevToolsActivePort`).catch(() => ""));
      const targets = port ? await (await fetch(`http://127.0.0.1:${port}/json`)).json() : [];
      address = targets.find(({ type }: { type: string }) => type === "page")?.webSocketDebuggerUrl;
      return address !== undefined;
    });
    const socket = new WebSocket(address!);
    await new Promise((resolve) => socket.onopen = resolve);
    const browser = new Browser(scratch, child, socket);
    await browser.send("Runtime.enable");
    await browser.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    return browser;
  }

  private constructor(
    readonly scratch: Scratch,
    readonly child: Deno.ChildProcess,
    readonly socket: WebSocket,
  ) {
    socket.onmessage = ({ data }) => {
      const { id, method, params, ...reply } = JSON.parse(data);
      if (method === "Runtime.exceptionThrown") {
        this.errors.push(params.exceptionDetails.exception.description);
      }
      this.#waiting.get(id)?.(reply);
    };
  }

  /** One call of the DevTools protocol. */
  async send<T>(method: string, params: object = {}): Promise<T> {
    const id = this.#waiting.size + 1;
    const reply = new Promise<Reply>((resolve) => this.#waiting.set(id, resolve));
    this.socket.send(JSON.stringify({ id, method, params }));
    const { result, error } = await reply;
    if (error) throw new Error(`${method}: ${error.message}`);
    return result as T;
  }

  async open(
    html: string,
    { width = 1280, height = 800, hash = "", features = [] as object[] } = {},
  ): Promise<void> {
    const url = `file://${this.scratch.write(`page-${++this.#pages}.html`, html)}${hash}`;
    await this.send("Emulation.setDeviceMetricsOverride", {
      width,
      height,
      deviceScaleFactor: 1,
      mobile: false,
    });
    await this.send("Emulation.setEmulatedMedia", { media: "", features });
    await this.send("Page.navigate", { url });
    const isLoaded = `location.href === "${url}" && document.readyState === "complete"`;
    await until("the page", () => this.probe<boolean>(`() => ${isLoaded}`));
  }

  /** Runs a function in the page, once what went before has been drawn. Throws if the page's script has thrown. */
  async probe<T>(probe: { toString(): string }, ...args: unknown[]): Promise<T> {
    const expression = `(async () => { ${HELPERS}
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      return (${probe})(...${JSON.stringify(args)}); })()`;
    const { result, exceptionDetails } = await this.send<
      { result: { value: T; description: string }; exceptionDetails?: object }
    >("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    if (exceptionDetails) this.errors.push(result.description);
    if (this.errors.length) throw new Error(`in the browser: ${this.errors.splice(0).join("\n")}`);
    return result.value;
  }

  /** Clicks the middle of the first element that matches and holds the text. */
  async click(selector: string, text = ""): Promise<void> {
    const point = await this.probe<object>(
      `(selector, text) => {
        const element = shown(selector).find(({ textContent }) => textContent.includes(text));
        element.scrollIntoView({ block: "nearest", inline: "nearest" });
        const { x, y, width, height } = element.getClientRects()[0];
        return { x: x + width / 2, y: y + height / 2 };
      }`,
      selector,
      text,
    );
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", { type, button: "left", clickCount: 1, ...point });
    }
  }

  /** Drags the mouse from the start of one element's text to the end of another's. */
  async drag(from: string, to: string): Promise<void> {
    const [start, end] = await this.probe<object[]>(
      `(from, to) => {
        const [first, last] = [shown(from)[0].getClientRects()[0], shown(to).at(-1).getBoundingClientRect()];
        return [{ x: first.left + 1, y: first.top + 8 }, { x: last.right - 1, y: last.bottom - 8 }];
      }`,
      from,
      to,
    );
    const steps = [["mousePressed", start], ["mouseMoved", end], ["mouseReleased", end]] as const;
    for (const [type, point] of steps) {
      await this.send("Input.dispatchMouseEvent", {
        type,
        button: "left",
        buttons: 1,
        clickCount: 1,
        ...point,
      });
    }
  }

  /** The number of pages that printing gives, on A4. */
  async printedPages(): Promise<number> {
    const { data } = await this.send<{ data: string }>("Page.printToPDF", {
      paperWidth: 8.27,
      paperHeight: 11.69,
    });
    return atob(data).match(/\/Type\s*\/Page\b/g)!.length;
  }

  async press(key: "Tab" | "Enter" | "Escape"): Promise<void> {
    const event = { key, windowsVirtualKeyCode: KEY_CODES[key], text: key === "Enter" ? "\r" : undefined };
    for (const type of ["keyDown", "keyUp"]) await this.send("Input.dispatchKeyEvent", { type, ...event });
  }

  /** Replaces the text of a field. */
  async type(selector: string, text: string): Promise<void> {
    await this.probe(
      `(selector) => { const [field] = all(selector); field.focus(); field.select(); }`,
      selector,
    );
    await this.send("Input.insertText", { text });
  }

  /** Puts the page in the state in which it is printed, on A4. */
  async startPrinting(): Promise<void> {
    await this.probe(`() => dispatchEvent(new Event("beforeprint"))`);
    await this.send("Emulation.setDeviceMetricsOverride", {
      width: 703,
      height: 1030,
      deviceScaleFactor: 1,
      mobile: false,
    });
    await this.send("Emulation.setEmulatedMedia", { media: "print" });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const closed = new Promise((resolve) => this.socket.onclose = resolve);
    this.socket.send(JSON.stringify({ id: 0, method: "Browser.close" }));
    await Promise.all([closed, this.child.status]);
    // Its helper processes may write to the profile for a moment longer.
    const remove = (): Promise<boolean> =>
      Deno.remove(this.scratch.path, { recursive: true }).then(() => true, () => false);
    await until("Chromium's profile to go", remove);
  }
}
