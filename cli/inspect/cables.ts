import { command } from "../core/command.ts";

export default command({ options: {}, run: () => 0 });
