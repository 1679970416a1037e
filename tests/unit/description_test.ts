import { assert } from "../lab/assert.ts";
import {
  isAppliance,
  isFactoryName,
  parseDescription,
  switchName,
} from "../../fabric/topology/description.ts";

Deno.test("an adapter's description gives its host, domain and device, however they are joined", () => {
  for (
    const [text, ...expected] of [
      ["gpu-07 mlx5_0", "gpu-07", undefined, "mlx5_0"],
      [" gpu-07.a.org  HCA-1 ", "gpu-07", "a.org", "HCA-1"],
      ["gpu-07/mlx5_0", "gpu-07", undefined, "mlx5_0"],
      ["gpu-07-mlx5_0", "gpu-07", undefined, "mlx5_0"],
      ["gpu-07_mlx5_ib3", "gpu-07", undefined, "mlx5_ib3"],
      ["gpu-07.a.org:ibp12s0", "gpu-07", "a.org", "ibp12s0"],
      ["gpu-07-ib0 mlx5_0", "gpu-07-ib0", undefined, "mlx5_0"],
      ["10.0.0.7 mlx5_0", "10.0.0.7", undefined, "mlx5_0"],
      ["sun mlx5_0", "sun", undefined, "mlx5_0"],
      ["gpu-07", "gpu-07", undefined, ""],
    ]
  ) {
    const { host, domain, device } = parseDescription(text);
    assert.deepEqual([host, domain, device], expected, text);
  }
});

Deno.test("a factory name or an appliance has no host", () => {
  const factory = ["", "mlx5_ib0", "localhost-mlx5_0", "localhost.localdomain HCA-1", "MT4123 ConnectX6"];
  const appliances = ["Voltaire 4036E IO gateway-1", "MF0;gw-1:SX6036G/GW"];
  const all = [...factory, ...appliances];
  assert.deepEqual(all.filter(isFactoryName), factory);
  assert.deepEqual(all.filter(isAppliance), appliances);
  assert.deepEqual(all.filter((text) => parseDescription(text).host), []);
});

Deno.test("a switch's description gives its chassis, slot, kind of board and chip", () => {
  for (
    const [text, ...expected] of [
      ["MF0;leaf-1:MQM8700/U1", "leaf-1", undefined, undefined, 1, "leaf-1"],
      ["MF0;core:CS7500/L01/U2", "core", "L01", "line", 2, "core/L01/U2"],
      ["MF0;core:IS5100/S03:B1/U1", "core", "S03", "spine", 1, "core/S03"],
      ["row3/S01", "row3", "S01", undefined, undefined, "row3/S01"],
      ["ISR9288 sFB-12", "ISR9288 sFB-12", undefined, "spine", undefined, "ISR9288 sFB-12"],
    ]
  ) {
    const { chassis, slot, board, chip } = parseDescription(text);
    assert.deepEqual([chassis, slot, board, chip, switchName(text)], expected, text);
  }
});
