import { check } from "../check.ts";

export default check({
  name: "plan",
  applies: () => false,
  run: (_, findings) => findings.cannotRun("it is not written yet"),
});
