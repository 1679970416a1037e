import { check } from "../check.ts";

export default check({
  name: "optics",
  applies: () => false,
  run: (_, findings) => findings.cannotRun("it is not written yet"),
});
