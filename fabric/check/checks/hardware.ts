import { check } from "../check.ts";

export default check({
  name: "hardware",
  applies: () => false,
  run: (_, findings) => findings.cannotRun("it is not written yet"),
});
