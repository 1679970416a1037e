/** What `--plan` adds to the settings of a check. */
export interface PlanSettings {
  readonly plans?: readonly unknown[];
}
